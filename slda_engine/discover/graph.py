"""What is known of each document, the graph of alike ones, and views of it for k-means."""

from copy import copy
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array, hstack

from slda_engine.clustering import Clusters
from slda_engine.discover.neighbours import nearest
from slda_engine.geometry import (
    Points,
    orthonormal,
    principal_components,
    scaled_rows,
    truncated_svd,
    unit,
    weighted_words,
)
from slda_engine.products import Rows
from slda_engine.progress import Tick, no_tick
from slda_engine.threads import Pool

# Shares of the similarity. Wording tells "how long" from "why", which vectors and counts blur.
_SHARES_WITH_VECTORS = {"vectors": 0.7, "counts": 0.02, "wording": 0.28}
_SHARES_WITHOUT = {"vectors": 0.0, "counts": 0.7, "wording": 0.3}
# In a text of a few words, a rare word is more often an accident than its subject.
_WORDS_FOR_FULL_RARITY = (6, 18)
# Beside sentence vectors, words separate subjects that differ only in a name, such as two products.
_WORDS_BESIDE_VECTORS = 0.7
_NEIGHBOURS = (8, 25)  # a third of a mean topic, within these bounds
_CLOSE_NEIGHBOURS = 15  # as is customary for UMAP; further ones are often of another subject
_SMOOTHING_STEPS = 4  # evens out a topic's documents before it blurs topics into each other
_SPECTRAL_STEPS = (3, 10)  # rounds, and steps in each before rounding errors need clearing


class Evidence(NamedTuple):
    """Each field has a row for each document."""

    counts: csr_array  # words, less their filler
    vectors: Points  # with no columns if there is no encoder
    wording: csr_array  # further features, which only help to find alike documents; maybe none
    labels: Clusters  # the topic that it is known to have, or -1
    hints: Clusters  # the topic that a label, a seed word or a base model points to, or -1

    @classmethod
    def of(
        cls,
        counts: csr_array,
        vectors: Points | None,
        wording: csr_array | None = None,
        labels: Clusters | None = None,
    ) -> "Evidence":
        """For documents whose only hints are their labels, if they have any."""
        n_documents = counts.shape[0]
        vectors = np.zeros((n_documents, 0), np.float32) if vectors is None else vectors
        wording = csr_array((n_documents, 0), dtype=np.float32) if wording is None else wording
        labels = np.full(n_documents, -1) if labels is None else labels
        return cls(counts, vectors, wording, labels, labels)

    def take(self, rows: NDArray[np.intp]) -> "Evidence":
        """With its vectors at length 1, which is not done sooner to spare a copy of them all."""
        taken = Evidence._make(field[rows] for field in self)
        return taken._replace(vectors=unit(taken.vectors))

    @property
    def has_vectors(self) -> bool:
        return bool(self.vectors.shape[1])


class Graph:
    def __init__(
        self, evidence: Evidence, n_topics: int, pool: Pool | None = None, tick: Tick = no_tick
    ) -> None:
        pool = pool or Pool(1)  # That starts no thread, so it needs no closing.
        n_documents = evidence.counts.shape[0]
        n_wide = min(int(np.clip(n_documents / n_topics / 3, *_NEIGHBOURS)), n_documents // 2)
        n_close = min(_CLOSE_NEIGHBOURS, 2 * n_wide, n_documents // 2)
        rarity = np.interp(evidence.counts.nnz / n_documents, _WORDS_FOR_FULL_RARITY, (0, 1))
        # What likeness is measured on, each row at length 1.
        self.word_rows = weighted_words(evidence.counts, rarity)
        self.vectors = unit(evidence.vectors - evidence.vectors.mean(axis=0))
        near, is_alike = _nearest(
            self.word_rows, evidence.wording, self.vectors, max(n_wide, n_close), pool, tick
        )
        # Each row averages over a document's neighbours: many evenly, or the closest by rank.
        self.wide = _averaging(near[:, :n_wide], is_alike[:, :n_wide])
        by_rank = np.minimum(2 / np.arange(1, n_close + 1), 1)
        self.close = _averaging(near[:, :n_close], is_alike[:, :n_close] * by_rank)
        self._halfway = _halfway(self.wide)

    def points(
        self, n_dimensions: int, random: np.random.Generator, n_steps: int = _SMOOTHING_STEPS
    ) -> Points:
        """The documents' words and vectors, smoothed and reduced to a few dimensions."""
        points = unit(truncated_svd(self.word_rows, n_dimensions, random))
        if self.vectors.size:
            points = np.hstack([self.vectors, _WORDS_BESIDE_VECTORS * points])
        return principal_components(self.smoothed(points, n_steps), n_dimensions)

    def narrowed(self) -> Self:
        """The same graph, with only the closest neighbours as its wide ones."""
        narrow = copy(self)
        narrow.wide, narrow._halfway = self.close, _halfway(self.close)
        return narrow

    def smoothed(self, points: Points, n_steps: int = _SMOOTHING_STEPS) -> Points:
        """Each step moves every point halfway to the mean of its neighbours."""
        for _ in range(n_steps):
            points = self._halfway @ points
        return points

    def spectral(self, start: Points, n_dimensions: int) -> Points:
        """Nearly the leading eigenvectors: the directions that vary least between neighbours."""
        n_rounds, n_steps = _SPECTRAL_STEPS
        for _ in range(n_rounds):
            start = self.smoothed(start, n_steps)
            start = orthonormal(start - start.mean(axis=0))
        kept = start.T @ (2 * self.smoothed(start, 1) - start)
        directions = np.linalg.eigh(kept + kept.T).eigenvectors[:, ::-1]
        return unit(start @ directions[:, :n_dimensions])


def _nearest(
    word_rows: csr_array,
    wording: csr_array,
    vectors: Points,
    n_neighbours: int,
    pool: Pool,
    tick: Tick,
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Each document's neighbours, nearest first, and whether each has anything in common."""
    shares = dict(_SHARES_WITH_VECTORS if vectors.size else _SHARES_WITHOUT)
    if not wording.nnz:
        shares["counts"] += shares["wording"]
    parts = {"counts": word_rows, "wording": weighted_words(wording)}
    words = hstack([rows * shares[name] ** 0.5 for name, rows in parts.items()], "csr", np.float32)
    found, likeness = nearest(words, vectors * shares["vectors"] ** 0.5, n_neighbours, pool, tick)
    return found, likeness > 0


def _halfway(links: csr_array) -> Rows:
    return Rows.of((links + eye_array(links.shape[0], dtype=np.float32)) / 2)


def _averaging(near: NDArray[np.intp], weights: NDArray[np.generic]) -> csr_array:
    """Links go both ways. A document like no other is its own neighbour."""
    n_documents, width = near.shape
    ends = np.repeat(np.arange(n_documents), width), near.ravel()
    links = csr_array((weights.ravel().astype(np.float32), ends), (n_documents, n_documents))
    links = links + links.T
    alone = np.flatnonzero(links.sum(axis=1) == 0)
    links += csr_array((np.ones(len(alone), np.float32), (alone, alone)), links.shape)
    return scaled_rows(links, 1 / links.sum(axis=1))
