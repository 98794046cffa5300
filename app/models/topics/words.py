"""Ranking a topic's words, and naming it after them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

# The weight that readers did best with in Sievert and Shirley's LDAvis study (2014).
RELEVANCE_WEIGHT = 0.6
NO_WORDS = "(no words)"
_NAME_WORDS = 3
_NAME_CHARS = 200


class RankedWords(NamedTuple):
    ids: NDArray[np.int32]
    probabilities: NDArray[np.float64]
    lifts: NDArray[np.float64]


class WordRanker:
    def __init__(self, beta: csr_array, word_counts: NDArray[np.float64]) -> None:
        self._beta = beta
        counts = np.maximum(word_counts, 1)  # a retraining keeps words that no longer occur
        self._shares = counts / counts.sum()

    def rank(self, topic: int, limit: int | None, weight: float = 1.0) -> RankedWords:
        """By weight * log(probability) + (1 - weight) * log(lift). The list is never padded."""
        row = slice(self._beta.indptr[topic], self._beta.indptr[topic + 1])
        ids, probabilities = self._beta.indices[row], self._beta.data[row].astype(np.float64)
        ids, probabilities = ids[probabilities > 0], probabilities[probabilities > 0]
        lifts = probabilities / self._shares[ids]
        relevance = weight * np.log(probabilities) + (1 - weight) * np.log(lifts)
        order = np.lexsort((ids, -relevance))[:limit]
        return RankedWords(ids[order], probabilities[order], lifts[order])


def default_names(ranker: WordRanker, words: list[str], n_topics: int) -> list[str]:
    """Each topic's three most distinctive words, or more where two names would be alike."""
    names: dict[str, None] = {}
    for topic in range(n_topics):
        ranked = [words[word] for word in ranker.rank(topic, 20, RELEVANCE_WEIGHT).ids]
        chosen = _without_repeats(ranked)
        sizes = range(_NAME_WORDS, _NAME_WORDS + 3)
        candidates = [" ".join(chosen[:size])[: _NAME_CHARS - 10] or NO_WORDS for size in sizes]
        unused = (name for name in candidates if name not in names)
        names[next(unused, f"{candidates[0]} ({topic})")] = None
    return list(names)


def _without_repeats(ranked: list[str]) -> list[str]:
    """Skips "card" after "credit card", and the other way round."""
    chosen: list[str] = []
    seen: set[str] = set()
    for word in ranked:
        parts = set(word.casefold().split())
        if parts and not parts & seen:
            chosen.append(word)
            seen |= parts
    return chosen
