"""Finds a subject that is most of a corpus, and the small subjects beside it.

Cuts of the graph prefer topics of like size, so they divide such a subject and lump the others
together. Here small pieces of the graph are merged by their likeness alone, whatever their size.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse

from slda_engine.clustering import Clusters, cluster, membership
from slda_engine.discover.graph import Evidence, Graph
from slda_engine.geometry import Points, unit, weighted_words
from slda_engine.parameters import Floats

_PIECES, _DOCUMENTS_PER_PIECE = 30, 8
_SPARE_DIMENSIONS = 10
_LEAST_DOCUMENTS, _LEAST_SHARE = 6, 0.015  # of a small subject
# A dominant subject's share of the documents. Any corpus has a few strays, so some must be left.
_SHARES = (0.5, 0.9)
_LEAST_LEAD = 2.5  # its size over that of the next
# Its parts must share their words: by this cosine, and by so many times that to other subjects.
# A section of the news does not, and cannot be told from several sections beside a few stories.
_LEAST_LIKENESS, _LEAST_CONTRAST = 0.2, 3.0
_LEAST_PART = 0.15  # of the group that it joins: a smaller one says little about that group
_PURE = 0.75  # of a topic that is a subject's own, and of the subject that such topics hold
_FAINT = 0.1  # a cosine, added before two are compared, since below it their ratio is noise
_OWN_WEIGHT = 0.2  # of a document's likeness to itself, which steadies a piece of unlike ones


class Dominance(NamedTuple):
    subjects: Clusters  # for each document
    by_count: dict[int, Clusters]  # the documents' groups, at each number that the merging passed

    def is_lost_in(self, topics: Clusters) -> bool:
        """Whether some subject is largely in topics that are mostly of others."""
        members = membership(topics, int(topics.max()) + 1)
        shared = (membership(self.subjects, int(self.subjects.max()) + 1).T @ members).toarray()
        in_own = (shared * (shared >= _PURE * shared.sum(axis=0))).sum(axis=1)
        return bool((in_own < _PURE * shared.sum(axis=1)).any())


class _Step(NamedTuple):
    groups: Clusters  # for each piece
    coming: float  # the cosine, by words, of the two groups that merge next
    stands_out: bool  # whether the largest group is one subject, and unlike the others


def is_lopsided(topics: Clusters) -> bool:
    """Whether one topic is as large as a dominant subject."""
    *_, second, first = np.sort(np.bincount(topics, minlength=2))
    return bool(first >= max(_SHARES[0] * len(topics), _LEAST_LEAD * second))


def find_dominance(evidence: Evidence, graph: Graph, seed: int) -> Dominance | None:
    """None unless one subject plainly dominates."""
    n_pieces = min(_PIECES, evidence.counts.shape[0] // _DOCUMENTS_PER_PIECE)
    if n_pieces < 4:
        return None
    pieces = _pieces(graph, n_pieces, np.random.default_rng(seed))
    sizes = np.bincount(pieces).astype(np.float64)
    products = [_products(weighted_words(evidence.counts), pieces)]
    if evidence.has_vectors:
        products.append(_products(unit(evidence.vectors), pieces))
    steps = list(_merged(products, sizes))
    # The subjects are whole where the next merge is much poorer than the last.
    drops = {
        n: (last.coming + _FAINT) / (step.coming + _FAINT)
        for n, (last, step) in enumerate(pairwise(steps), 1)
        if step.stands_out and is_lopsided(step.groups[pieces])
    }
    if not drops:
        return None
    subjects = steps[max(drops, key=drops.__getitem__)].groups
    by_count = {int(step.groups.max()) + 1: step.groups[pieces] for step in steps}
    return Dominance(subjects[pieces], by_count)


def _pieces(graph: Graph, n_pieces: int, random: np.random.Generator) -> Clusters:
    """By the closest neighbours, since a small subject has too few documents to be all the rest."""
    points = graph.points(n_pieces + _SPARE_DIMENSIONS, random, n_steps=1)
    pieces = cluster(graph.narrowed().spectral(points, n_pieces), n_pieces, random)
    return np.unique(pieces, return_inverse=True)[1]


def _products(rows: Points | csr_array, pieces: Clusters) -> Floats:
    """Pieces x pieces: the summed cosines of their documents, with little of each one's own."""
    members = membership(pieces, int(pieces.max()) + 1)
    sums = members.T @ rows
    products = (sums @ sums.T).toarray() if issparse(sums) else sums @ sums.T
    own = members.T @ (rows * rows).sum(axis=1)
    return np.asarray(products - (1 - _OWN_WEIGHT) * np.diag(own), np.float64)


def _cosines(products: Floats, sizes: Floats) -> Floats:
    """Between the pieces' means, corrected for the noise that makes small pieces look unlike."""
    means = products / (np.outer(sizes, sizes) - (1 - _OWN_WEIGHT) * np.diag(sizes))
    lengths = np.sqrt(np.maximum(np.diag(means), 1e-6))
    return np.asarray(means / np.outer(lengths, lengths))


def _merged(products: list[Floats], sizes: Floats) -> Iterator[_Step]:
    """Merges the two most alike groups, again and again. `products` has the words' first."""
    groups, weakest = np.arange(len(sizes)), np.ones(len(sizes))
    least = max(_LEAST_DOCUMENTS, _LEAST_SHARE * sizes.sum())
    while groups.any():
        members = np.eye(groups.max() + 1)[groups]
        totals = sizes @ members
        views = [_cosines(members.T @ view @ members, totals) for view in products]
        likeness = np.sum(views, axis=0)
        np.fill_diagonal(likeness, -np.inf)
        if totals.min() < least:  # too small to be a subject, so it joins the nearest
            a, b = totals.argmin(), likeness[totals.argmin()].argmax()
        else:
            a, b = np.unravel_index(likeness.argmax(), likeness.shape)
            top = totals.argmax()
            outward = np.average(np.delete(views[0][top], top), weights=np.delete(totals, top))
            is_distinct = weakest[top] >= max(_LEAST_LIKENESS, _LEAST_CONTRAST * outward)
            has_others = totals[top] <= _SHARES[1] * totals.sum()
            yield _Step(groups, float(views[0][a, b]), bool(is_distinct and has_others))
        small, large = sorted((a, b), key=totals.__getitem__)
        if totals[small] >= _LEAST_PART * totals[large]:
            weakest[large] = min(weakest[large], views[0][a, b])
        weakest = np.delete(weakest, small)
        groups = np.unique(np.where(groups == small, large, groups), return_inverse=True)[1]
