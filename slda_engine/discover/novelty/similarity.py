"""How alike the pooled documents are, and how many of the later ones are unlike the earlier."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from slda_engine.geometry import unit_sparse, weighted_words
from slda_engine.parameters import Indices

Scores = NDArray[np.float32]

_VECTOR_SHARE = 0.8
_WORDING_SHARE = 0.3  # of what the vectors leave
_RARITY_POWER = 0.5  # in a short text, a very rare word is more often an accident than its subject
_FLATTENING = 0.7  # keeps one phrase from standing for a subject that is worded in many ways
_COPY = 0.8  # a cosine between two texts' sets of words and word pairs

_NEIGHBOURS = (4, 10)  # a third of the later documents, within these bounds
_MOST_EARLIER = 0.2  # of an unfamiliar document's neighbours; without drift, at least half are


class Similarity:
    """It is not told which documents are new, so that a walk's test is fair."""

    def __init__(
        self, counts: csr_array, wording: csr_array | None, vectors: Scores | None
    ) -> None:
        self.n_documents = counts.shape[0]
        words = weighted_words(counts, _RARITY_POWER)
        if wording is not None:
            phrasing = weighted_words(wording, _RARITY_POWER) * _WORDING_SHARE**0.5
            words = hstack([words * (1 - _WORDING_SHARE) ** 0.5, phrasing], "csr", np.float32)
        self._vectors = np.zeros((self.n_documents, 0), np.float32)
        if vectors is not None and vectors.shape[1]:
            self._vectors = centred = np.subtract(vectors, vectors.mean(axis=0), dtype=np.float32)
            lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))
            centred *= (_VECTOR_SHARE**0.5 / np.maximum(lengths, 1e-30))[:, None]
            words *= (1 - _VECTOR_SHARE) ** 0.5
        self._words, self._by_word = words, words.T.tocsr()

    def likeness_to_all(self, rows: Indices) -> Scores:
        scores: Scores = (self._words[rows] @ self._by_word).toarray()
        if self._vectors.size:
            scores += self._vectors[rows] @ self._vectors.T
        return scores

    def likeness(self, rows: Indices, others: Indices) -> Scores:
        by_words = (self._words[rows] @ self._words[others].T).toarray()
        return np.asarray(by_words + self._vectors[rows] @ self._vectors[others].T)

    def towards(self, rows: Indices, weights: NDArray[np.floating] | None = None) -> Scores:
        """Every document's likeness to a weighted sum of `rows`."""
        weights = np.ones(len(rows), np.float32) if weights is None else weights.astype(np.float32)
        words = weights @ self._words[rows]
        flat = np.sign(words) * np.abs(words) ** _FLATTENING
        flat *= np.linalg.norm(words) / np.maximum(np.linalg.norm(flat), 1e-30)
        return np.asarray(self._words @ flat + self._vectors @ (weights @ self._vectors[rows]))

    def with_word(self, word: int) -> Indices:
        first, stop = self._by_word.indptr[word : word + 2]
        return np.asarray(self._by_word.indices[first:stop], np.intp)

    def originals(self, rows: Indices, earlier: Indices) -> Indices:
        """For each of `rows`, the first one before it that it nearly repeats, or else itself."""
        everyone = np.r_[earlier, rows]
        sets = unit_sparse(self._words[everyone].sign())
        is_alike = (sets[len(earlier) :] @ sets.T).toarray() >= _COPY
        np.fill_diagonal(is_alike[:, len(earlier) :], True)
        return np.asarray(everyone[is_alike.argmax(axis=1)])


def unfamiliar_share(counts: csr_array, is_later: NDArray[np.bool_], vectors: Scores) -> float:
    """The share of the later documents that have hardly any earlier ones among their neighbours."""
    earlier, later = np.flatnonzero(~is_later), np.flatnonzero(is_later)
    peers = later[: len(earlier)]  # more would crowd out the earlier ones anywhere
    n_neighbours = int(np.clip(len(peers) // 3, *_NEIGHBOURS))
    if len(peers) <= n_neighbours:
        return 0.0
    others = np.r_[earlier, peers]  # in a tie, an earlier one is nearer
    scores = Similarity(counts, None, vectors).likeness(later, others)
    scores[later[:, None] == others] = -np.inf
    nearest = np.argsort(-scores, kind="stable")[:, :n_neighbours]
    return float(((nearest < len(earlier)).mean(axis=1) <= _MOST_EARLIER).mean())
