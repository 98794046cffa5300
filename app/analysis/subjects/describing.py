"""Subjects' names, words and quotes. They are read from the rows, and never stored."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from app.analysis.quotes import READ_CHARS, Span, best_passages
from app.analysis.subjects.search import distinct, learn_words, openings
from app.analysis.subjects.sides import Side
from app.codebook.naming.names import OPENING_CHARS, name_topics
from app.codebook.naming.ranking import MIN_DOCUMENTS
from app.core.documents import Content
from app.text.pipeline import TextPipeline

_MEMBERS_READ, _MEMBERS_QUOTED = 100, 20
_OLD_READ = 600
_OLD_PARTS = 4  # so that the old rows outweigh other subjects, as what a name must differ from
_N_WORDS = 10
_WEAKEST_WORD = 0.04  # of the strongest
_UNSEEN = 0.01  # the share of texts that may have a word which a sample lacks
_PHRASES_SHARE = 0.4


class Description(NamedTuple):
    name: str = "(no words)"
    words: tuple[str, ...] = ()
    quotes: tuple[tuple[int, Span], ...] = ()  # each a serial, and a place in its text


@dataclass(frozen=True)
class Descriptions:
    subjects: list[Description]

    @property
    def nbytes(self) -> int:
        return 2_000 * (1 + len(self.subjects))


def describe(subjects: list[Side], old: Side) -> Descriptions:
    """Each subject has its distinct texts, the most typical first."""
    if not subjects:
        return Descriptions([])
    members = [Side(side.tagging, side.rows[:_MEMBERS_READ]) for side in subjects]
    texts = [list(openings(side, READ_CHARS)) for side in members]
    others = list(openings(distinct(old, most=_OLD_READ), READ_CHARS))
    # In so few texts, a subject's own sentence would pass for boilerplate.
    learned = learn_words(
        lambda: (text for some in (*texts, others) for text in some),
        old.tagging.model.trained.pipeline.settings,
        strip_boilerplate=False,
    )
    if learned is None:
        return Descriptions([Description() for _ in subjects])
    pipeline = learned.pipeline
    elsewhere = _uses(pipeline, others)
    uses = [_uses(pipeline, own) for own in texts]
    telling = [_telling_words(own, elsewhere) for own in uses]
    names = _names(pipeline, texts, others, telling, vstack([*uses, elsewhere], format="csr"))
    described = []
    for side, own, used, weights, name in zip(members, texts, uses, telling, names, strict=True):
        words = _without_repeats(pipeline, list(weights), used.sum(axis=0))
        contents = dict(zip(side.serials[:_MEMBERS_QUOTED].tolist(), own, strict=False))
        quotes = best_passages(pipeline, weights, name, dict.fromkeys(contents, 1.0), contents)
        described.append(Description(name, tuple(words), tuple(quotes)))
    return Descriptions(described)


def _uses(pipeline: TextPipeline, texts: list[Content]) -> csr_array:
    """Texts x words: 1 if it has the word."""
    return pipeline.count(texts).bags.to_matrix(len(pipeline.words)).sign()


def _telling_words(uses: csr_array, elsewhere: csr_array) -> dict[int, float]:
    """With their weights, the heaviest first: common in the subject, and rare outside it."""
    shares = uses.mean(axis=0) * (uses.sum(axis=0) >= MIN_DOCUMENTS)
    lifts = (shares + _UNSEEN) / (elsewhere.mean(axis=0) + _UNSEEN)
    weights = shares * np.log(np.maximum(lifts, 1)) ** 2
    best = np.argsort(-weights, kind="stable")[: 2 * _N_WORDS].tolist()
    return {w: float(weights[w]) for w in best if weights[w] > _WEAKEST_WORD * weights[best[0]]}


def _without_repeats(
    pipeline: TextPipeline, words: list[int], n_uses: NDArray[np.float32]
) -> list[str]:
    """As "Apple" repeats "Apple Pay", if that has many of its uses."""
    repeats = {
        part
        for word in pipeline.compounds.keys() & words
        for part in pipeline.compounds[word].parts
        if n_uses[word] >= _PHRASES_SHARE * n_uses[part]
    }
    return [pipeline.words[word] for word in words if word not in repeats][:_N_WORDS]


def _names(
    pipeline: TextPipeline,
    subjects: list[list[Content]],
    others: list[Content],
    telling: list[dict[int, float]],
    counts: csr_array,
) -> list[str]:
    """As for topics, whose words are those that say what is new."""
    groups = [*subjects, *(others[part::_OLD_PARTS] for part in range(_OLD_PARTS))]
    beta = np.zeros((len(groups), len(pipeline.words)), np.float32)
    for row, weights in zip(beta, telling, strict=False):
        row[list(weights)] = np.array(list(weights.values())) / sum(weights.values())
    samples = [[text[:OPENING_CHARS] for text in group] for group in groups]
    given = [*[None] * len(subjects), *map(str, range(_OLD_PARTS))]
    return name_topics(pipeline, csr_array(beta), counts, samples, given)[: len(subjects)]
