"""k-means, and Ward's merging of clusters."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from slda_engine.geometry import Points

Clusters = NDArray[np.intp]  # each point's cluster, or -1 where that is allowed

_ROUNDS = 20  # few points move after that
_ROUGH_ROUNDS = 3  # for clusters that will be merged anyway
_SETTLED = 0.002  # the share of the points that may still be moving
_BATCHES = 8  # in which the spare centres are drawn
_MOST_SPARE = 200  # merging takes time in the cube of the number of clusters


def membership(clusters: Clusters, n_clusters: int) -> csr_array:
    """Points x clusters, with 1 where a point belongs."""
    return csr_array(_cells(clusters), (len(clusters), n_clusters))


def _cells(clusters: Clusters) -> tuple[Points, Clusters, NDArray[np.intp]]:
    is_member = clusters >= 0
    starts = np.cumulative_sum(is_member.astype(np.intp), include_initial=True)
    return np.ones(starts[-1], np.float32), clusters[is_member], starts


def ranks_within(clusters: Clusters) -> NDArray[np.intp]:
    """For each point, how many earlier ones are in its cluster."""
    order = np.argsort(clusters, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(clusters[order], clusters[order])
    return ranks


def centres_of(points: Points, clusters: Clusters, n_clusters: int) -> Points:
    members = csc_array(_cells(clusters), (n_clusters, len(clusters)))
    sizes = np.bincount(members.indices, minlength=n_clusters).astype(np.float32)
    return np.asarray(members @ points / np.maximum(sizes, 1)[:, None])


def cluster(
    points: Points, n_clusters: int, random: np.random.Generator, fixed: Clusters | None = None
) -> Clusters:
    """k-means, started from spare clusters that are merged: one start then does as well as many.

    A point stays in its cluster in `fixed`, unless that is -1. Those clusters are the first.
    """
    n_fixed = 0 if fixed is None else int(fixed.max()) + 1
    n_rough = min(n_clusters + min(2 * n_clusters, _MOST_SPARE), len(points))
    given = None if fixed is None else centres_of(points, fixed, n_fixed)
    centres = _far_centres(points, n_rough - n_fixed, random, given)
    rough = k_means(points, centres, _ROUGH_ROUNDS, fixed)
    centres, sizes = centres_of(points, rough, n_rough), np.bincount(rough, minlength=n_rough)
    distances = _squared_distances(centres, centres).astype(np.float64)
    merged = ward(distances, sizes + 1e-6, n_clusters, n_fixed)[rough]
    centres = centres_of(points, merged, n_clusters)
    if fixed is not None:
        centres = _paired(centres, points[fixed >= 0], fixed[fixed >= 0])
    return k_means(points, centres, fixed=fixed)


def _paired(centres: Points, points: Points, fixed: Clusters) -> Points:
    """The centres, with first those that the fixed points of each cluster are nearest to.

    A cluster with few fixed points may have been merged with unrelated ones.
    """
    distances = _squared_distances(points, centres)
    # A point's vote falls with its distance, so that an outlier cannot outvote the others.
    votes = 1 / (1 + distances / (np.median(distances.min(axis=1)) + 1e-9))
    partners = best_pairing(membership(fixed, fixed.max() + 1).T @ votes)
    return np.concatenate([centres[partners], np.delete(centres, partners, axis=0)])


def k_means(
    points: Points, centres: Points, n_rounds: int = _ROUNDS, fixed: Clusters | None = None
) -> Clusters:
    """A point stays in its cluster in `fixed`, unless that is -1."""
    clusters, extended = np.full(len(points), -1), _with_ones(points)
    for _ in range(n_rounds):
        nearest: Clusters = _closeness(extended, centres).argmax(axis=1)
        if fixed is not None:
            nearest = np.where(fixed < 0, nearest, fixed)
        if np.count_nonzero(nearest != clusters) <= _SETTLED * len(points):
            return nearest
        clusters, centres = nearest, centres_of(points, nearest, len(centres))
    return clusters


def _with_ones(points: Points) -> Points:
    return np.hstack([points, np.ones((len(points), 1), np.float32)])


def _closeness(extended: Points, centres: Points) -> Points:
    """Points x centres, in one product: half of a point's squared length less squared distance."""
    return extended @ np.hstack([centres, (centres**2).sum(axis=1, keepdims=True) / -2]).T


def _far_centres(
    points: Points, n_centres: int, random: np.random.Generator, given: Points | None
) -> Points:
    """As `spread_centres`, but many at a time, which will do for clusters that are merged later."""
    chosen = [points.mean(axis=0, keepdims=True) if given is None else given]
    gaps = np.full(len(points), np.inf, np.float32)
    for batch in np.array_split(np.arange(n_centres), max(min(n_centres, _BATCHES), 1)):
        gaps = np.minimum(gaps, _squared_distances(chosen[-1], points).min(axis=0))
        waits = random.standard_exponential(len(points)) / (gaps + 1e-9)
        chosen.append(points[np.argpartition(waits, len(batch) - 1)[: len(batch)]])
    return np.concatenate(chosen[given is None :])


def spread_centres(
    points: Points, n_centres: int, random: np.random.Generator, given: Points | None = None
) -> Points:
    """Greedy k-means++: `given`, then `n_centres` points that are far from the centres so far."""
    start = points.mean(axis=0, keepdims=True) if given is None else given
    gaps = _squared_distances(start, points).min(axis=0)
    lengths, chosen = (points**2).sum(axis=1), []
    n_candidates = 3 + int(np.log(max(n_centres, 1)))  # with one, an outlier is often chosen
    for _ in range(n_centres):
        odds = np.cumsum(gaps + 1e-9, dtype=np.float64)
        candidates = np.searchsorted(odds, random.random(n_candidates) * odds[-1])
        distances = lengths + lengths[candidates, None] - 2 * points[candidates] @ points.T
        covered = distances.clip(0, gaps)
        best = covered.sum(axis=1).argmin()
        chosen.append(candidates[best])
        gaps = covered[best]
    return points[chosen] if given is None else np.concatenate([given, points[chosen]])


def ward(
    distances: NDArray[np.floating], sizes: NDArray[np.floating], n_groups: int, n_pinned: int = 0
) -> Clusters:
    """Each cluster's group, from squared distances. The first `n_pinned` keep their numbers."""
    sizes = sizes.copy()
    costs = distances * np.outer(sizes, sizes) / np.add.outer(sizes, sizes)
    np.fill_diagonal(costs, np.inf)
    costs[:n_pinned, :n_pinned] = np.inf
    groups = np.arange(len(sizes))
    for _ in range(len(sizes) - n_groups):
        a, b = sorted(np.unravel_index(costs.argmin(), costs.shape))
        joined = (sizes + sizes[a]) * costs[a] + (sizes + sizes[b]) * costs[b] - sizes * costs[a, b]
        costs[a] = costs[:, a] = joined / (sizes + sizes[a] + sizes[b])  # Lance and Williams
        costs[b] = costs[:, b] = np.inf
        sizes[a] += sizes[b]
        groups[groups == b] = a
    return np.unique(groups, return_inverse=True)[1]


def _squared_distances(first: Points, second: Points) -> Points:
    lengths = np.add.outer((first**2).sum(axis=1), (second**2).sum(axis=1))
    return np.asarray(np.maximum(lengths - 2 * first @ second.T, 0))


def best_pairing(scores: NDArray[np.floating]) -> Clusters:
    """A different column for each row, so that the sum of their scores is the largest."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and serving never needs it

    return np.asarray(linear_sum_assignment(scores, maximize=True)[1])
