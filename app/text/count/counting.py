"""Counting each document's outcomes into a bag of words."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.text.arrays import Ints, Longs
from app.text.count.matching import SLOT_MASK
from app.text.stored import UNKNOWN
from slda_engine.service import Bags, kernel

_NO_PARTS = np.empty((0, 0), np.int32)
_NO_NEGATIONS = np.empty(0, np.int32)


class Counted(NamedTuple):
    """Bags of words. One may hold more than `n_known`, as a phrase's words count beside it."""

    bags: Bags
    n_tokens: Longs  # known and unknown tokens; not stop words or ignored spans
    n_known: Longs


def parts_table(n_words: int, parts: Mapping[int, Sequence[int]]) -> Ints:
    """Return a row for each word, listing the words that count beside it, padded with -1."""
    table = np.full((n_words, max(map(len, parts.values()), default=0)), -1, np.int32)
    for phrase, words in parts.items():
        table[phrase, : len(words)] = words
    return table


def count(
    outcomes: Ints, starts: Longs, parts: Ints = _NO_PARTS, negations: Ints = _NO_NEGATIONS
) -> Counted:
    """Count outcomes. `parts` is a `parts_table`, and `negations` has a word or -1 for each."""
    n_documents = len(starts) - 1
    n_tokens, n_known = np.zeros(n_documents, np.int64), np.zeros(n_documents, np.int64)
    pairs = np.empty(len(outcomes) * (1 + parts.shape[1]) + len(negations), np.int64)
    indptr = np.zeros(n_documents + 1, np.int64)
    _pair_with_documents(outcomes, starts, parts, negations, pairs, indptr, n_tokens, n_known)
    pairs = pairs[: indptr[-1]]
    pairs.sort()
    words, counts = np.empty(len(pairs), np.int32), np.zeros(len(pairs), np.float32)
    size = _count_runs(pairs, indptr, words, counts)
    return Counted(Bags(indptr, words[:size], counts[:size]), n_tokens, n_known)


@kernel
def _pair_with_documents(
    outcomes: Ints,
    starts: Longs,
    parts: Ints,
    negations: Ints,
    pairs: Longs,
    indptr: Longs,
    n_tokens: Longs,
    n_known: Longs,
) -> None:
    size = 0
    for document in range(len(starts) - 1):
        first, n_unknown = size, 0
        for i in range(starts[document], starts[document + 1]):
            pairs[size] = document << 32 | outcomes[i]
            size += outcomes[i] >= 0
            n_unknown += outcomes[i] == UNKNOWN
        n_known[document] = size - first
        n_tokens[document] = size - first + n_unknown
        for i in range(first, size if parts.shape[1] else first):
            for n in range(parts.shape[1]):
                part = parts[pairs[i] & SLOT_MASK, n]
                if part < 0:
                    break
                pairs[size], size = document << 32 | part, size + 1
        for i in range(starts[document], min(starts[document + 1], len(negations))):
            if negations[i] >= 0:
                pairs[size], size = document << 32 | negations[i], size + 1
        indptr[document + 1] = size


@kernel
def _count_runs(pairs: Longs, indptr: Longs, words: Ints, counts: NDArray[np.float32]) -> int:
    """Count each run of equal pairs, and move `indptr` to the places of the runs."""
    size, first = 0, 0
    for document in range(1, len(indptr)):
        for i in range(first, indptr[document]):
            size += i == first or pairs[i] != pairs[i - 1]
            words[size - 1] = pairs[i] & SLOT_MASK
            counts[size - 1] += 1
        first, indptr[document] = indptr[document], size
    return size
