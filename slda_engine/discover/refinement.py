"""From a cut of the graph to beliefs, by weighing each document's words, vector and neighbours."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import softmax

from slda_engine.clustering import Clusters, membership
from slda_engine.discover.dominance import is_lopsided
from slda_engine.discover.graph import Evidence, Graph
from slda_engine.geometry import Points
from slda_engine.lda.inference.prior import SLAB_ODDS
from slda_engine.progress import Tick

Beliefs = NDArray[np.float32]  # documents x topics; rows sum to 1

# Words and dimensions are far from independent, so their log likelihoods count only in part.
_WORD_WEIGHT = 1.5  # over the root of the document's length
_VECTOR_WEIGHTS = (0.03, 0.15)  # the more documents a topic has, the surer its mean vector
_SIZES_FOR_VECTOR_WEIGHTS = (200, 1500)
_SHRINKAGE = 0.3  # of the vectors' covariance toward a sphere: small corpora cannot estimate it
_HINT_WEIGHT = 2.0  # in nats: a seed word or a base model guides, and strong evidence overrules it
_CELLS_AT_ONCE = 2**20  # of words x topics, which bounds the memory
# In the first rounds words may redraw the topics, if these have documents enough to count words by.
_DOCUMENTS_PER_FREE_ROUND, _MOST_FREE_ROUNDS = 70, 15
# Then neighbours count too, and the borders settle where the graph is thin.
_LEAST_SETTLING_ROUNDS, _LEAST_ROUNDS = 3, 12
# In nats, for a topic that all of a document's neighbours have. Neighbours that were found by words
# alone repeat much of what its words say.
_NEIGHBOUR_WEIGHT, _NEIGHBOUR_WEIGHT_BY_WORDS = 8.0, 3.0
# A penalty for size offsets a large topic's pull on its neighbours. Without it, topics of a few
# dozen documents are absorbed. Among larger ones it would only split a subject that is truly large.
_MEAN_TOPIC_SIZES, _SIZE_PENALTIES = (50, 150), (0.3, 0.0)


def size_penalty_of(topics: Clusters) -> float:
    """The cost of joining a topic, for each share of the corpus that it already has."""
    n_used = len(np.unique(topics))
    penalty = np.interp(len(topics) / n_used, _MEAN_TOPIC_SIZES, _SIZE_PENALTIES)
    return 0.0 if is_lopsided(topics) else n_used * float(penalty)


def priors_of(topics: Clusters, n_topics: int) -> Points:
    """In nats. Topics count as equally likely, unless the others would eat into a dominant one."""
    shares = (np.bincount(topics, minlength=n_topics) + 1) / len(topics)
    return np.asarray(np.log(shares) * is_lopsided(topics), np.float32)


def refine(
    evidence: Evidence, graph: Graph, topics: Clusters, n_topics: int, tick: Tick
) -> Beliefs:
    beliefs: Beliefs = membership(topics, n_topics).toarray()
    n_used = int(beliefs.any(axis=0).sum())
    labelled = np.flatnonzero(evidence.labels >= 0)
    known = beliefs[labelled]
    n_free = min(len(topics) // (n_used * _DOCUMENTS_PER_FREE_ROUND), _MOST_FREE_ROUNDS)
    n_free *= not is_lopsided(topics)
    size_penalty, priors = size_penalty_of(topics), priors_of(topics, n_topics)
    weight = _NEIGHBOUR_WEIGHT if evidence.has_vectors else _NEIGHBOUR_WEIGHT_BY_WORDS
    for done in range(max(n_free + _LEAST_SETTLING_ROUNDS, _LEAST_ROUNDS)):
        tick()
        scores = Scorer(evidence, beliefs).scores(evidence, beliefs) + priors
        if done < n_free:
            beliefs = softmax(scores, axis=1)
            beliefs[labelled] = known
            beliefs = (beliefs + graph.close @ beliefs) / 2
        else:
            scores += weight * (graph.close @ beliefs - size_penalty * beliefs.mean(axis=0))
            beliefs = (beliefs + softmax(scores, axis=1)) / 2  # or neighbours would swap for ever
        beliefs[labelled] = known
    return beliefs


class Scorer:
    """Each topic as its documents' words and mean vector."""

    def __init__(self, evidence: Evidence, beliefs: Beliefs) -> None:
        self._counts = evidence.counts.T @ beliefs  # V x K
        self._odds = SLAB_ODDS / (self._counts.sum(axis=0) + 1)
        frequencies = self._counts.sum(axis=1) + 1e-3
        self._rarity = frequencies.sum() / frequencies
        self._directions, self._bias = _discriminant(evidence.vectors, beliefs)
        self._bias[~beliefs.any(axis=0)] = -np.inf

    def scores(self, evidence: Evidence, own: Beliefs | None = None) -> Points:
        """Documents x topics, in nats. A document's part `own` in the topics' words is left out."""
        counts, n_topics = evidence.counts, len(self._bias)
        scores = evidence.vectors @ self._directions + self._bias
        scores += _HINT_WEIGHT * membership(evidence.hints, n_topics).toarray()
        weights = _WORD_WEIGHT / np.sqrt(np.maximum(counts.sum(axis=1), 1))
        step = 1 + _CELLS_AT_ONCE * len(scores) // (n_topics * max(counts.nnz, 1))
        for first in range(0, len(scores), step):
            rows = slice(first, first + step)
            gains = self._word_gains(counts[rows], None if own is None else own[rows])
            scores[rows] += weights[rows, None] * gains
        return np.asarray(scores)

    def _word_gains(self, counts: csr_array, own: Beliefs | None) -> Points:
        """The log likelihood under slab and spike together, over that under the spike alone."""
        found = self._counts[counts.indices]
        if own is not None:
            found -= counts.data[:, None] * np.repeat(own, np.diff(counts.indptr), axis=0)
        gains = np.log1p(np.maximum(found, 0) * self._odds * self._rarity[counts.indices, None])
        entries = counts.data, np.arange(counts.nnz), counts.indptr
        return np.asarray(csr_array(entries, (counts.shape[0], counts.nnz)) @ gains)


def _discriminant(vectors: Points, beliefs: Beliefs) -> tuple[Points, Points]:
    """Linear discriminant analysis: dimensions x topics, and a bias for each topic."""
    centre, sizes = vectors.mean(axis=0), beliefs.sum(axis=0) + 1e-3
    centred = vectors - centre
    means = beliefs.T @ centred / sizes[:, None]
    within = (centred.T @ centred - (means.T * sizes) @ means) / len(vectors)
    sphere = np.eye(len(within)) * (np.trace(within) / max(len(within), 1) + 1e-6)
    directions = np.linalg.solve(within + _SHRINKAGE * (sphere - within), means.T)
    weight = np.interp(sizes.mean(), _SIZES_FOR_VECTOR_WEIGHTS, _VECTOR_WEIGHTS)
    directions = (weight * directions).astype(np.float32)
    return directions, -((means / 2 + centre) * directions.T).sum(axis=1)
