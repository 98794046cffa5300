"""Chooses each topic's quotes: short, typical of it, and unlike each other."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from app.analysis.topics.passages import READ_CHARS, Span, as_text, passages, quote
from app.analysis.topics.sample import read_openings, sample_tags
from app.core.documents import Content
from app.corpora.tables import Corpus
from app.models.trained import Trained
from app.tagging.tagging import Tagging
from app.text.pipeline import TextPipeline

_N_QUOTES = 3
_DOCUMENTS_READ = 3_000
_MIN_PER_TOPIC, _MAX_PER_TOPIC = 6, 40
_SAMPLED_PER_READ = 2  # the surer half of a sample is read
_EXTRA_WORDS = 3  # added to a passage's length, so that a bare "refund" does not win
_LATER_SENTENCE = 0.7  # it may lean on what came before
_HALVING_CHARS = 200
_WITH_THE_NAME = 1.6  # for one that has all the words of the topic's name
_CLUTTER = re.compile(r"[@<>|/\\_=*]|\d{5}")  # of addresses, quoted mail and account numbers
_PER_CLUTTER = 0.7
_OVERLAP_COST = 0.7


class _Passage(NamedTuple):
    serial: int
    span: Span
    letters: str
    words: frozenset[int]
    score: float


def topic_quotes(tagging: Tagging, topics: Iterable[int]) -> dict[int, list[str]]:
    """Only the quotes' places are cached, so a quote goes when its row is replaced or erased."""
    db, corpus = tagging.context.db, tagging.corpus
    key = ("quotes", tagging.tagging_id, corpus.n_erased, tagging.model.file_revision)
    places = tagging.context.cache.get(key, lambda: _choose_quotes(tagging))
    quotes = {topic: list[str]() for topic in topics}
    places = places[np.isin(places[:, 0], list(quotes))]
    with db.read() as session:
        version = session.scalar(select(Corpus.version).filter_by(id=corpus.id)) or 0
    contents = read_openings(db, corpus.id, places[:, 1], READ_CHARS, as_of=version)
    for topic, serial, start, end in places.tolist():
        if serial in contents:
            quotes[topic].append(quote(as_text(contents[serial]), (start, end)))
    return quotes


def _choose_quotes(tagging: Tagging) -> NDArray[np.int64]:
    """A row for each quote, best first in a topic: the topic, a serial, a start and an end."""
    table, trained, n_topics = (
        tagging.assignments,
        tagging.model.trained,
        len(tagging.model.codebook),
    )
    size = min(max(_DOCUMENTS_READ // n_topics, _MIN_PER_TOPIC), _MAX_PER_TOPIC)
    tags = tagging.tags.only(tagging.current[tagging.tags.rows])
    surest: list[dict[int, float]] = []
    for own in sample_tags(table, tags, n_topics, _SAMPLED_PER_READ * size):
        probabilities = tags.probabilities[own]
        best = np.argsort(-probabilities, kind="stable")[:size]
        serials = table.serials[tags.rows[own[best]]].tolist()
        surest.append(dict(zip(serials, probabilities[best].tolist(), strict=True)))
    wanted = (serial for some in surest for serial in some)
    contents = read_openings(tagging.context.db, tagging.corpus.id, wanted, READ_CHARS)
    chosen = [
        (topic, serial, *span)
        for topic, (documents, facts) in enumerate(zip(surest, trained.facts.topics, strict=True))
        for serial, span in best_passages(
            trained.pipeline, _word_weights(trained, topic), facts.default_name, documents, contents
        )
    ]
    return np.array(chosen, np.int64).reshape(-1, 4)


def best_passages(
    pipeline: TextPipeline,
    weights: dict[int, float],
    name: str,
    probabilities: dict[int, float],
    contents: dict[int, Content],
) -> list[tuple[int, Span]]:
    """Serials and places. `weights` are by word, and `probabilities` and `contents` by serial."""
    scored = _scored(pipeline, weights, name, probabilities, contents)
    return [(passage.serial, passage.span) for passage in _varied(list(scored))]


def _word_weights(trained: Trained, topic: int) -> dict[int, float]:
    beta = trained.parameters.beta
    own = slice(beta.indptr[topic], beta.indptr[topic + 1])
    return dict(zip(beta.indices[own].tolist(), np.sqrt(beta.data[own]).tolist(), strict=True))


def _scored(
    pipeline: TextPipeline,
    weights: dict[int, float],
    name: str,
    probabilities: dict[int, float],
    contents: dict[int, Content],
) -> Iterator[_Passage]:
    places: list[tuple[int, Span]] = []
    parts: list[Content] = []
    for serial in sorted(probabilities.keys() & contents.keys()):
        content = contents[serial]
        spans = passages(as_text(content))
        for start, end in spans if isinstance(content, str) else spans[:1]:
            places.append((serial, (start, end)))
            parts.append(content[start:end] if isinstance(content, str) else content)
    counted = pipeline.count([*parts, name])
    *bags, named = (
        frozenset(words.tolist())
        for words in np.split(counted.bags.words, counted.bags.indptr[1:-1])
    )
    for n, ((serial, span), words) in enumerate(zip(places, bags, strict=True)):
        text, length = as_text(parts[n]), max(len(words), counted.n_tokens[n]) + _EXTRA_WORDS
        score = (
            probabilities[serial]
            * sum(weights.get(word, 0) for word in words)
            / math.sqrt(length)
            / (1 + len(text) / _HALVING_CHARS)
            * _WITH_THE_NAME ** (len(words & named) / max(len(named), 1))
            * _PER_CLUTTER ** len(_CLUTTER.findall(text))
            * (_LATER_SENTENCE if span[0] else 1)
        )
        if words:
            yield _Passage(
                serial, span, "".join(filter(str.isalpha, text.casefold())), words, score
            )


def _varied(left: list[_Passage]) -> list[_Passage]:
    chosen: list[_Passage] = []

    def worth(passage: _Passage) -> float:
        overlaps = (len(passage.words & c.words) / len(passage.words | c.words) for c in chosen)
        return passage.score * (1 - _OVERLAP_COST * max(overlaps, default=0))

    while left and len(chosen) < _N_QUOTES:
        chosen.append(best := max(left, key=worth))
        left = [p for p in left if p.serial != best.serial and p.letters != best.letters]
    return chosen
