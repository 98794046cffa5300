"""From a few labelled documents to beliefs about them all.

Kernel ridge regression carries the labels to alike documents. It compares vectors that were
smoothed along the graph, so that one example speaks for its whole neighbourhood.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import hstack
from scipy.special import softmax

from slda_engine.clustering import Clusters, membership, ranks_within
from slda_engine.geometry import Points, truncated_svd, unit, weighted_words
from slda_engine.main_topics.evidence import Evidence
from slda_engine.main_topics.graph import Graph
from slda_engine.main_topics.refinement import Beliefs, Scorer

_WORD_DIMENSIONS, _WORDS_BESIDE_VECTORS = 200, 0.4
_SMOOTHING_STEPS = 10
_OWN_SHARE = 0.35  # of the likeness: the unsmoothed part, which draws borders inside a cluster
_KERNEL_SHARPNESS, _RIDGE = 1.5, 0.05
_MOST_EXAMPLES = 2000  # the regression takes cubic time. Further labels still hold their own rows
_NATS = 13.0  # for a regression score of 1
_EXPECTATION_WORTH = 2  # in examples of a topic: with more, they say what it is
# Then each document is scored again by what the others are believed to be.
_ROUNDS = 5
_CENTRE_WEIGHT, _NEIGHBOUR_WEIGHT, _WORD_WEIGHT = 15.0, 1.0, 0.4
# The variance of the topics' log sizes that chance explains, and the firmest pull against it.
_CHANCE_VARIANCE, _MOST_PULL = 0.3, 10.0
_BALANCING_STEPS = 10
# The evidence was counted more than once, so the scores are too sure. With words only, the served
# rule adds doubt of its own.
_TEMPERATURE, _TEMPERATURE_BY_WORDS = 3.0, 1.5


class _Regression(NamedTuple):
    weights: Points  # examples x topics
    is_right: NDArray[np.bool_]  # whether each example, left out, would get its label


class Teacher:
    """Reads no label until it is asked, so that one serves every fold of a cross-validation."""

    def __init__(self, evidence: Evidence, graph: Graph, seed: int) -> None:
        words = hstack([graph.word_rows, weighted_words(evidence.wording)], "csr", np.float32)
        points = truncated_svd(words, _WORD_DIMENSIONS, np.random.default_rng(seed))
        points -= points.mean(axis=0)
        self._own = unit(np.hstack([graph.vectors, _WORDS_BESIDE_VECTORS * points]))
        smoothed = self._own
        for _ in range(_SMOOTHING_STEPS):
            smoothed = (smoothed + graph.close @ smoothed) / 2
        self._smoothed, self._near = unit(smoothed), unit(self._own + graph.close @ self._own)
        self._temperature = _TEMPERATURE if evidence.has_vectors else _TEMPERATURE_BY_WORDS
        self._close, none = graph.close, np.full(len(points), -1)
        self._words = evidence._replace(vectors=points[:, :0], labels=none, hints=none)

    def beliefs(
        self,
        labels: Clusters,
        expected: Beliefs,
        tick: Callable[[], None],
        worth: float = _EXPECTATION_WORTH,
    ) -> Beliefs:
        """`expected` is what would be believed without labels, or all zero. Labels correct it.

        It counts for as much as `worth` examples of a topic.
        """
        is_known = labels >= 0
        known = membership(labels[is_known], expected.shape[1]).toarray()
        n_known = known.sum(axis=0)
        trust = worth / (worth + n_known)
        scores, follows_clusters = self._regress(labels, expected * trust)
        scores[:, n_known + expected.sum(axis=0) == 0] = -np.inf
        beliefs: Beliefs = softmax(scores, axis=1)
        beliefs[is_known] = known
        shares = (n_known + 1) / (n_known + 1).sum()
        pull = _pull_toward(shares, beliefs) if n_known.all() else 0.0
        for done in range(1 + _ROUNDS * follows_clusters):
            tick()
            support = self._support(beliefs) if done else 0
            latest = _balanced((scores + support)[~is_known], n_known, shares, pull)
            found = softmax(latest, axis=1)
            beliefs[~is_known] = (beliefs[~is_known] + found) / 2 if done else found
        beliefs[~is_known] = softmax(latest / (self._temperature if done else 1), axis=1)
        return beliefs

    def _regress(self, labels: Clusters, expected: Beliefs) -> tuple[Points, bool]:
        """Scores in nats, and whether alike documents tend to share a label.

        Labels such as a tone cut across subjects. If they clearly do, the graph is not used.
        """
        known = np.flatnonzero(labels >= 0)
        rows = known[np.argsort(ranks_within(labels[known]), kind="stable")[:_MOST_EXAMPLES]]
        own = self._own @ self._own[rows].T
        blended = _OWN_SHARE * own + (1 - _OWN_SHARE) * (self._smoothed @ self._smoothed[rows].T)
        by_own, by_both = (_fit(c[rows], labels[rows], expected[rows]) for c in (own, blended))
        wins = by_own.is_right.astype(int) - by_both.is_right
        follows_clusters = bool(wins.sum() <= np.sqrt(np.count_nonzero(wins)))  # a sign test
        cosines, fitted = (blended, by_both) if follows_clusters else (own, by_own)
        scores = _NATS * (expected + _kernel(cosines) @ fitted.weights)
        return scores.astype(np.float32), follows_clusters

    def _support(self, beliefs: Beliefs) -> Points:
        """In nats, from a topic's centre, a document's neighbours and a topic's words."""
        centres = beliefs.T @ self._near / (beliefs.sum(axis=0)[:, None] + 1e-6)
        return np.asarray(
            _CENTRE_WEIGHT * (self._near @ centres.T - (centres**2).sum(axis=1) / 2)
            + _NEIGHBOUR_WEIGHT * (self._close @ beliefs)
            + _WORD_WEIGHT * Scorer(self._words, beliefs).scores(self._words, beliefs)
        )


def _kernel(cosines: Points) -> Points:
    return np.asarray(np.exp(_KERNEL_SHARPNESS * (cosines - 1)))


def _fit(cosines: Points, labels: Clusters, expected: Beliefs) -> _Regression:
    wanted = membership(labels, expected.shape[1]).toarray()
    errors = wanted - expected
    if wanted.any(axis=0).all():  # far from any example, a label with many is no likelier
        errors -= errors.mean(axis=0)
    inverse = np.linalg.inv(_kernel(cosines) + _RIDGE * np.eye(len(labels), dtype=np.float32))
    weights = inverse @ errors
    left_out = wanted - weights / inverse.diagonal()[:, None]
    return _Regression(weights, left_out.argmax(axis=1) == labels)


def _pull_toward(shares: Points, beliefs: Beliefs) -> float:
    """Sizes near the labels' own shares differ by chance. Those far off truly differ."""
    variance = np.log(beliefs.sum(axis=0) / shares).var()
    return float(min((_CHANCE_VARIANCE / (variance + 1e-6)) ** 2, _MOST_PULL))


def _balanced(scores: Points, n_known: Points, shares: Points, pull: float) -> Points:
    """With topics' sizes drawn toward `shares`, by unbalanced Sinkhorn scaling."""
    odds, factors = softmax(scores.astype(np.float64), axis=1), np.ones(len(shares))
    wanted = shares * (len(scores) + n_known.sum())
    for _ in range(_BALANCING_STEPS if pull else 0):
        sizes = factors * ((1 / (odds @ factors)) @ odds) + n_known
        factors = (factors * wanted / sizes) ** (pull / (1 + pull))
    return scores + np.log(factors).astype(np.float32)
