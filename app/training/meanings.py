"""Each code's words and vector, from its name, description, seeds and examples."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.core.context import Context
from app.encoders.store import load_encoder
from app.models.schemas import ModelSettings
from app.training.dataset import Dataset
from slda_engine.service import membership, unit

_WORD = re.compile(r"[^\W\d_]+")
_BREAK = re.compile(r"[.,;()\n。，、；（）]")
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})")
# In "Service: general" the second word only says that no finer code fits.
_VAGUE = frozenset(
    """general overall misc miscellaneous other allgemein allgemeines sonstiges général générale
    autre autres divers otro otros geral outros generale altro algemeen overig""".split()  # noqa: SIM905
)
_NAME_COUNTS = 3  # times a word of its description
_EXAMPLES_WORTH = 2.0  # of many examples, where the name counts 1


class Meanings(NamedTuple):
    counts: csr_array  # codes x words
    vectors: NDArray[np.float32]  # zeros for a code that says nothing


def code_meanings(
    context: Context, dataset: Dataset, settings: ModelSettings, topics: NDArray[np.intp]
) -> Meanings:
    codes, seeds = dict(settings.coded_topics()), settings.seeded_topics()
    given = {topic: seed.name for topic, seed in seeds} | settings.labelled_topics()
    words = _telling_words([given[topic] for topic in topics])
    names = [" ".join(its) for its in words]
    descriptions = [_pieces(codes[t].description or "") if t in codes else [] for t in topics]
    for pieces, topic in zip(descriptions, topics, strict=True):
        pieces += [word for seeded, seed in seeds if seeded == topic for word in seed.words]
    examples = [codes[topic].examples if topic in codes else [] for topic in topics]

    def count(texts: list[str]) -> csr_array:
        return dataset.pipeline.count(texts).bags.to_matrix(len(dataset.pipeline.words))

    texts, adding = _flat([a + b for a, b in zip(descriptions, examples, strict=True)])
    counts = count(names)
    if texts:
        counts = csr_array(_NAME_COUNTS * counts + adding @ count(texts)).astype(counts.dtype)
    if dataset.encoded is None:
        return Meanings(counts, np.zeros((len(topics), 0), np.float32))
    encoder, shape = (
        load_encoder(context, dataset.encoded.id),
        (len(topics), dataset.encoded.id.dimensions),
    )

    def vector_of(lists: list[list[str]], uses: Counter[str] | None = None) -> NDArray[np.float32]:
        texts, adding = _flat(lists)
        if not texts:
            return np.zeros(shape, np.float32)
        weights = np.array([1 / uses[text] if uses else 1 for text in texts], np.float32)
        return unit(adding @ (weights[:, None] * unit(encoder.encode(texts))))

    # The words that few names have tell "room prices" from "room comfort".
    known = [
        [w for w in its if len(its) == 1 or dataset.pipeline.count([w]).n_tokens[0]]
        for its in words
    ]
    by_words = vector_of(known, Counter(word for its in known for word in its))
    worth = np.array([_EXAMPLES_WORTH * len(its) / (len(its) + 2) for its in examples])[:, None]
    named = unit(vector_of([[name] for name in names]) + by_words)
    vectors = named + vector_of(descriptions) + worth * vector_of(examples)
    return Meanings(counts, vectors.astype(np.float32))


def _telling_words(names: list[str]) -> list[list[str]]:
    """A name such as "B7" or "code 27" has none."""
    words = [_WORD.findall(_HUMP.sub(" ", name).lower()) for name in names]
    shared = set(words[0]).intersection(*words) if len(words) > 1 else set()
    return [
        [word for word in its if word not in _VAGUE] or its
        if any(len(word) > 1 or not word.isascii() for word in {*its} - shared)
        else []
        for its in words
    ]


def _pieces(description: str) -> list[str]:
    """A description lists cases, which its one vector would blur."""
    return [piece.strip() for piece in _BREAK.split(description) if _WORD.search(piece)]


def _flat(lists: list[list[str]]) -> tuple[list[str], csr_array]:
    """The texts that are not blank, and the matrix that adds up those of each list."""
    owners = [at for at, its in enumerate(lists) for text in its if text.strip()]
    texts = [text for its in lists for text in its if text.strip()]
    return texts, csr_array(membership(np.array(owners, np.intp), len(lists)).T)
