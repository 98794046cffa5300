"""Ranking a topic's words."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

# The weight that readers did best with in Sievert and Shirley's LDAvis study (2014).
RELEVANCE_WEIGHT = 0.6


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
