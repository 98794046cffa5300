"""Finds the passages that are on no subject, before topics are sought among the others."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.bags import Bags
from slda_engine.clustering import Clusters, centres_of, cluster
from slda_engine.discover.graph import Evidence
from slda_engine.geometry import Points, principal_components, unit
from slda_engine.parameters import Floats, Mask
from slda_engine.progress import Tick

_ASIDES = 0.55  # their prominence, as a share of the mean
_DIFFUSE = 0.85  # a cluster's cohesion, as a share of the median
_NEEDED = 0.3  # A cluster is a subject if this share of its texts would say nothing without it.
# Clusters are small, so that no subject is lost with one.
_CLUSTERS_PER_TOPIC, _CLUSTERS, _PASSAGES_PER_CLUSTER = 3, (50, 200), 20
_DIMENSIONS = (128, 80)  # before and after the words are mixed in
_WHITENING = 0.5  # Tone and setting vary most, and would otherwise decide the clusters.
_WORD_PRIOR = 3  # in passages: a rare word's direction is shrunk
_NEIGHBOURS, _ROWS_AT_ONCE = 11, 500


def prominence_of(sizes: NDArray[np.integer], texts: Clusters) -> Floats:
    """Each passage's number of words, as a share of that of its text's longest."""
    longest = np.ones(texts.max(initial=0) + 1)
    np.maximum.at(longest, texts, sizes)
    return np.asarray(sizes / longest[texts])


def words_of_asides(bags: Bags, n_words: int, prominence: Floats) -> Mask:
    """Those that are hardly ever in a passage that carries its text, such as "advise"."""
    sums = np.bincount(bags.words, prominence[bags.owners()], n_words) + _WORD_PRIOR
    means = sums / (np.bincount(bags.words, minlength=n_words) + _WORD_PRIOR)
    return np.asarray(means < _ASIDES * prominence.mean())


def find_spike(
    evidence: Evidence, texts: Clusters, prominence: Floats, n_topics: int, seed: int, tick: Tick
) -> Mask:
    """The passages of clusters that are only ever an aside, or that have little in common."""
    points = _sharpened(evidence.vectors, evidence.counts)
    wanted = int(np.clip(_CLUSTERS_PER_TOPIC * n_topics, *_CLUSTERS))
    n_clusters = max(min(wanted, len(points) // _PASSAGES_PER_CLUSTER), 1)
    smoothed = unit(points + _of_neighbours(points, tick))
    clusters = cluster(smoothed, n_clusters, np.random.default_rng(seed))
    cohesion = np.linalg.norm(centres_of(points, clusters, n_clusters), axis=1)[clusters]
    standing = centres_of(prominence[:, None].astype("f"), clusters, n_clusters)[clusters, 0]
    is_spike: Mask = standing < _ASIDES * prominence.mean()
    for diffuse in np.unique(clusters[cohesion < _DIFFUSE * np.median(cohesion)]):
        is_member = clusters == diffuse
        others = np.bincount(texts, ~is_spike & ~is_member)
        if np.mean(others[texts[is_member]] == 0) < _NEEDED:
            is_spike |= is_member
    return is_spike


def _sharpened(points: Points, counts: csr_array) -> Points:
    """Each moves toward its words, and most toward one like "price" that decides its passages."""
    points = principal_components(points, _DIMENSIONS[0])
    points = unit(points / (points.std(axis=0) + 1e-6) ** _WHITENING)
    has_words = counts.sign()
    words = has_words.T @ points / (has_words.sum(axis=0) + _WORD_PRIOR)[:, None]
    points += unit(has_words @ (words * (words**2).sum(axis=1, keepdims=True)))
    return unit(principal_components(points, _DIMENSIONS[1]))


def _of_neighbours(points: Points, tick: Tick) -> Points:
    means, n_near = [], min(_NEIGHBOURS, 1 + len(points) // (2 * _PASSAGES_PER_CLUSTER))
    for start in range(0, len(points), _ROWS_AT_ONCE):
        tick()
        distances = -points[start : start + _ROWS_AT_ONCE] @ points.T
        means.append(points[np.argpartition(distances, n_near - 1)[:, :n_near]].mean(axis=1))
    return np.concatenate(means)
