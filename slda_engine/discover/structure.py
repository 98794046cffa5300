"""Tells whether texts gather by subject at all. The sentences of speeches do not.

Their graph can still be cut, but its parts are held together by chance words. The sampler alone
then finds more coherent topics, and sooner.
"""

import numpy as np

from slda_engine.clustering import cluster, membership
from slda_engine.discover.graph import Evidence, Graph
from slda_engine.discover.scorer import Scorer
from slda_engine.geometry import softmax, unit

_LEAST_TOPICS = 15  # A few broad subjects fade too, when they are cut into many parts.
_LEAST_DOCUMENTS, _SAMPLE = 1000, 2000
_LEAST_WORDS = 6  # in the median document: with fewer, the sampler has too little to go by
_PARTS, _DIMENSIONS, _ROUNDS = 20, 30, 3
# The mean top belief. Speeches' sentences have about 0.2, tweets 0.3 and questions over 0.4.
_LEAST_SURENESS = 0.23


def lacks_clusters(evidence: Evidence, n_topics: int) -> bool:
    """Whether a rough cut fades once each document is placed by its words and its neighbours.

    Never for documents with vectors or hints, or that are too few or too short to tell.
    """
    sizes = np.diff(evidence.counts.indptr)
    if n_topics < _LEAST_TOPICS or evidence.has_vectors or (evidence.hints >= 0).any():
        return False
    if len(sizes) < _LEAST_DOCUMENTS or np.median(sizes) < _LEAST_WORDS:
        return False
    random = np.random.default_rng(0)  # All seeds take the same way.
    sample = evidence.take(random.permutation(len(sizes))[:_SAMPLE])
    graph = Graph(sample, _PARTS)
    parts = cluster(unit(graph.points(_DIMENSIONS, random)), _PARTS, random)
    beliefs = membership(parts, _PARTS).toarray()
    scorer = Scorer(sample, beliefs)
    for _ in range(_ROUNDS):
        scorer.learn(beliefs)
        beliefs = softmax(scorer.scores(sample, beliefs))
        beliefs = (beliefs + graph.close @ beliefs) / 2
    return bool(beliefs.max(axis=1).mean() < _LEAST_SURENESS)
