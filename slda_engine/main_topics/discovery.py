"""A first main topic for each document, by cutting the graph."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from scipy.sparse import hstack

from slda_engine.clustering import (
    Clusters,
    cluster,
    membership,
)
from slda_engine.geometry import Points, principal_components, truncated_svd, unit
from slda_engine.main_topics.evidence import Evidence
from slda_engine.main_topics.graph import Graph
from slda_engine.threads import Pool

_SPARE_DIMENSIONS = 10  # beyond one for each topic, since some go to style and length
_MOST_DIMENSIONS = 128  # more cost time, and add mostly noise
# Beside sentence vectors, words part subjects that differ only in a name, such as two products.
_WORDS_BESIDE_VECTORS = 0.7
# One cut is arbitrary where topics touch, so several vote. Each view fails in its own way.
_VIEWS = ("layout", "spectral", "layout", "spectral", "layout", "spectral", "layout", "smoothed")
_TOPICS_CUT = 1000  # over all the cuts, which bounds the time where topics are many


def discover(
    evidence: Evidence,
    graph: Graph,
    free_topics: Clusters,
    seed: int,
    pool: Pool,
    tick: Callable[[], None],
) -> Clusters:
    """Topics that are hinted at gather around their hints, and `free_topics` take the rest."""
    random = np.random.default_rng(seed)
    hinted_topics = np.unique(evidence.hints[evidence.hints >= 0])
    n_topics = len(hinted_topics) + len(free_topics)
    n_dimensions = min(n_topics + _SPARE_DIMENSIONS, _MOST_DIMENSIONS)
    points = unit(truncated_svd(graph.word_rows, n_dimensions, random))
    if evidence.has_vectors:
        points = np.hstack([graph.vectors, _WORDS_BESIDE_VECTORS * points])
    points = principal_components(graph.smoothed(points), n_dimensions)
    tick()
    # The first cut that needs a view makes it, while other threads lay the graph out.
    views: dict[str, Callable[[], Points]] = {
        "smoothed": partial(unit, points),
        "spectral": cache(partial(graph.spectral, points, n_topics)),
    }
    fixed = None
    if len(hinted_topics):
        fixed = np.where(evidence.hints < 0, -1, np.searchsorted(hinted_topics, evidence.hints))

    def cut(number: int) -> Clusters:
        view, random = _VIEWS[number], np.random.default_rng([seed, number + 1])
        seen = graph.layout(points, random) if view == "layout" else views[view]()
        return cluster(seen, n_topics, random, fixed)

    cuts = pool.map(cut, range(min(len(_VIEWS), max(_TOPICS_CUT // n_topics, 1))), tick)
    if len(cuts) > 1:
        cuts = [cluster(_votes(cuts, n_topics, graph, random), n_topics, random, fixed)]
    return np.concatenate([hinted_topics, free_topics])[cuts[0]]


def _votes(
    cuts: list[Clusters], n_topics: int, graph: Graph, random: np.random.Generator
) -> Points:
    """Documents are near each other if the cuts often keep them together."""
    votes = hstack([membership(cut, n_topics) for cut in cuts], "csr")
    points = truncated_svd(votes, n_topics + n_topics // 4 + _SPARE_DIMENSIONS, random)
    return unit(graph.smoothed(points, 1))
