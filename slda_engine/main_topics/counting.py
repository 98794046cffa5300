"""A number of topics for an overview of a corpus, found without training.

Documents are linked to their nearest neighbours, and the graph is cut into ever more parts. Its
modularity (Newman and Girvan 2004) rises while cuts pass between subjects, and falls once they
pass through them.
"""

import numpy as np
from scipy.sparse import csr_array

from slda_engine.clustering import Clusters, cluster
from slda_engine.geometry import Points, truncated_svd, unit
from slda_engine.main_topics.evidence import Evidence
from slda_engine.main_topics.graph import Graph
from slda_engine.threads import Pool

_CANDIDATES = (2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 18, 20, 25, 30)  # more make no overview
_DOCUMENTS_PER_TOPIC = 10
_SPARE_DIMENSIONS = 10


def suggest_n_topics(counts: csr_array, vectors: Points | None, wording: csr_array | None) -> int:
    """Its time is quadratic in the documents, so give it a sample of a few thousand."""
    n_documents = counts.shape[0]
    candidates = [k for k in _CANDIDATES if k * _DOCUMENTS_PER_TOPIC <= n_documents]
    if len(candidates) < 2:
        return min(_CANDIDATES[0], n_documents)
    unknown, random = np.full(n_documents, -1), np.random.default_rng(0)
    evidence = Evidence(
        counts,
        np.zeros((n_documents, 0), np.float32) if vectors is None else unit(vectors),
        csr_array((n_documents, 0)) if wording is None else wording,
        unknown,
        unknown,
    )
    with Pool(1) as pool:
        graph = Graph(evidence, candidates[-1], pool, lambda: None)
    start = unit(truncated_svd(graph.word_rows, candidates[-1] + _SPARE_DIMENSIONS, random))
    points = graph.spectral(start, candidates[-1])
    scores = [_modularity(graph.wide, cluster(unit(points[:, :k]), k, random)) for k in candidates]
    return candidates[int(np.argmax(scores))]


def _modularity(links: csr_array, clusters: Clusters) -> float:
    """The share of links that stay within a cluster, less what chance would give."""
    pairs = links.tocoo()
    within = pairs.data[clusters[pairs.row] == clusters[pairs.col]].sum() / pairs.data.sum()
    return float(within - ((np.bincount(clusters) / len(clusters)) ** 2).sum())
