"""Splits a topic that is two while merging two that are one, which no single move can do.

Both are judged by the graph's modularity: the links inside topics, less a cost for their size.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.clustering import Clusters, membership
from slda_engine.main_topics.graph import Graph

_SPLIT_SIZES = (20, 1000)  # documents: fewer make no two topics, and more take cubic time
_TOPICS_PER_MOVE = 6  # bounds the moves, which seldom gain for that long


def regroup(
    graph: Graph, topics: Clusters, free: Clusters, crowding: float, tick: Callable[[], None]
) -> Clusters:
    """Only the topics in `free` change. `crowding` is the cost of size, as in `refinement`."""
    topics, links = topics.copy(), graph.close + graph.close.T
    links /= links.sum()
    degrees, n_topics = links.sum(axis=1), int(max(topics.max(), free.max(initial=0))) + 1
    splits: dict[int, tuple[float, NDArray[np.intp]]] = {}
    for _ in range(len(free) // _TOPICS_PER_MOVE):
        tick()
        for topic in set(free.tolist()) - splits.keys():
            splits[topic] = _best_split(links, degrees, np.flatnonzero(topics == topic), crowding)
        divided = max(sorted(splits), key=lambda topic: splits[topic][0])
        others = free[free != divided]
        members = membership(topics, n_topics)[:, others]
        sizes = members.T @ degrees
        gains = 2 * (members.T @ links @ members).toarray() - crowding * np.outer(sizes, sizes)
        np.fill_diagonal(gains, -np.inf)
        split_gain, part = splits[divided]
        if split_gain + gains.max() <= 0:
            break
        kept, freed = others[list(np.unravel_index(gains.argmax(), gains.shape))].tolist()
        topics[topics == freed] = kept
        topics[part] = freed
        for changed in (divided, kept, freed):
            del splits[changed]
    return topics


def _best_split(
    links: csr_array, degrees: NDArray[np.floating], members: NDArray[np.intp], crowding: float
) -> tuple[float, NDArray[np.intp]]:
    """The gain and one side of the best cut along the members' Fiedler vector."""
    if not _SPLIT_SIZES[0] <= len(members) <= _SPLIT_SIZES[1]:
        return -np.inf, members
    inside = links[members][:, members].toarray()
    roots = np.sqrt(inside.sum(axis=1) + 1e-9)
    order = np.argsort(np.linalg.eigh(inside / np.outer(roots, roots)).eigenvectors[:, -2] / roots)
    inside = inside[order][:, order]
    cut_links = np.cumsum(np.triu(inside, 1).sum(axis=1) - np.tril(inside, -1).sum(axis=1))
    sizes = np.cumsum(degrees[members[order]])
    gains = (crowding * sizes * (sizes[-1] - sizes) - 2 * cut_links)[:-1]
    return float(gains.max()), members[order[: gains.argmax() + 1]]
