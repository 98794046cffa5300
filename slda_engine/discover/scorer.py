"""How well each topic explains a document, by its words, its vector and its hint."""

import numpy as np
from numpy.typing import NDArray

from slda_engine.discover.graph import Evidence
from slda_engine.geometry import Points
from slda_engine.jit import kernel
from slda_engine.lanes import LANES, filled, larger, load, log, padded, store
from slda_engine.lda.inference.prior import SLAB_ODDS
from slda_engine.products import Rows

Beliefs = NDArray[np.float32]  # documents x topics; rows sum to 1

# Words and dimensions are far from independent, so their log likelihoods count only in part.
_WORD_WEIGHT = 1.5  # over the root of the document's length
_VECTOR_WEIGHTS = (0.03, 0.15)  # the more documents a topic has, the surer its mean vector
_SIZES_FOR_VECTOR_WEIGHTS = (200, 1500)
_SHRINKAGE = 0.3  # of the vectors' covariance toward a sphere: small corpora cannot estimate it
_HINT_WEIGHT = 2.0  # in nats: a seed word or a base model guides, and strong evidence overrules it


class Scorer:
    """Each topic as its documents' words and mean vector."""

    def __init__(self, evidence: Evidence, beliefs: Beliefs) -> None:
        self._by_word = Rows.of(evidence.counts.T)
        frequencies = evidence.counts.sum(axis=0) + 1e-3
        self._rarity = (frequencies.sum() / frequencies).astype(np.float32)
        self._centre = evidence.vectors.mean(axis=0)
        self._centred = evidence.vectors - self._centre
        self._scatter = self._centred.T @ self._centred
        self.learn(beliefs)

    def learn(self, beliefs: Beliefs) -> None:
        """Take other beliefs about the same documents."""
        counts, sizes = self._by_word @ beliefs, np.einsum("ij->j", beliefs)
        self._counts = padded(counts)  # V x K
        self._odds = padded(SLAB_ODDS / (np.einsum("ij->j", counts)[None] + 1))
        self._directions, self._bias = self._discriminant(beliefs, sizes + 1e-3)
        self._bias[sizes == 0] = -np.inf

    def scores(self, evidence: Evidence, own: Beliefs | None = None) -> Points:
        """Documents x topics, in nats. A document's part `own` in the topics' words is left out."""
        gains = np.empty((len(evidence.hints), self._counts.shape[1]), np.float32)
        left_out = np.zeros_like(gains) if own is None else padded(own)
        _word_gains(
            Rows.of(evidence.counts), left_out, self._counts, self._odds, self._rarity, gains
        )
        scores: Points = gains[:, : len(self._bias)] + self._bias
        if evidence.has_vectors:
            scores += evidence.vectors @ self._directions
        hinted = np.flatnonzero(evidence.hints >= 0)
        scores[hinted, evidence.hints[hinted]] += _HINT_WEIGHT
        return scores

    def _discriminant(self, beliefs: Beliefs, sizes: Points) -> tuple[Points, Points]:
        """Linear discriminant analysis: dimensions x topics, and a bias for each topic."""
        means = beliefs.T @ self._centred / sizes[:, None]
        within = (self._scatter - (means.T * sizes) @ means) / len(beliefs)
        sphere = np.eye(len(within)) * (np.trace(within) / max(len(within), 1) + 1e-6)
        directions = np.linalg.solve(within + _SHRINKAGE * (sphere - within), means.T)
        weight = np.interp(sizes.mean(), _SIZES_FOR_VECTOR_WEIGHTS, _VECTOR_WEIGHTS)
        directions = (weight * directions).astype(np.float32)
        return directions, -((means / 2 + self._centre) * directions.T).sum(axis=1)


@kernel
def _word_gains(
    documents: Rows, own: Beliefs, in_topics: Points, odds: Points, rarity: Points, gains: Points
) -> None:
    """The log likelihood under slab and spike together, over that under the spike alone."""
    starts, words, counts, _ = documents
    for document in range(len(gains)):
        for k in range(0, gains.shape[1], LANES):
            gain, length = filled(0), 0.0
            for entry in range(starts[document], starts[document + 1]):
                word, count = words[entry], counts[entry]
                found = larger(load(in_topics, word, k) - count * load(own, document, k), filled(0))
                gain += count * log(1 + found * load(odds, 0, k) * rarity[word])
                length += count
            store(gains, document, k, gain * (_WORD_WEIGHT / np.sqrt(max(length, 1))))
