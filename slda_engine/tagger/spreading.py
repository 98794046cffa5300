"""From a few labelled documents to beliefs about them all.

Kernel ridge regression carries the labels to alike documents. It compares vectors that were
smoothed along the graph, so that one example speaks for its whole neighbourhood. Labels such as a
tone cut across subjects, so plainer regressions take over as far as they explain the labels better.
"""

import numpy as np
from scipy.sparse import hstack
from scipy.special import softmax

from slda_engine.clustering import Clusters, membership, ranks_within
from slda_engine.discover.graph import Evidence, Graph
from slda_engine.discover.scorer import Beliefs, Scorer
from slda_engine.geometry import Points, truncated_svd, unit, weighted_words
from slda_engine.parameters import Floats
from slda_engine.progress import Tick

_WORD_DIMENSIONS, _WORDS_BESIDE_VECTORS = 200, 0.4
_SMOOTHING_STEPS = 10
_OWN_SHARE = 0.35  # of the likeness: the unsmoothed part, which draws borders inside a cluster
_KERNEL_SHARPNESS, _RIDGE = 1.5, 0.05
_RIDGES = (_RIDGE, 0.3, 1.5)  # the harder the labels are to predict, the larger suits them
_GRAPH_PRIOR = 0.5  # in nats for each label beyond two: many labels are mostly subjects
_WEIGHED_EXAMPLES = 600  # enough to tell which regression suits the labels
_LEAST_SHARE = 0.01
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


class LabelSpreader:
    """Only `beliefs` takes labels, so that one spreader serves every fold of a cross-validation."""

    def __init__(self, evidence: Evidence, graph: Graph, seed: int) -> None:
        words = hstack([graph.word_rows, weighted_words(evidence.wording)], "csr", np.float32)
        points = truncated_svd(words, _WORD_DIMENSIONS, np.random.default_rng(seed))
        points -= points.mean(axis=0)
        self._own = unit(np.hstack([graph.vectors, _WORDS_BESIDE_VECTORS * points]))
        self._plain = graph.vectors if evidence.has_vectors else self._own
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
        tick: Tick,
        worth: float = _EXPECTATION_WORTH,
        *,
        is_typical: bool = True,
    ) -> Beliefs:
        """`expected` is what would be believed without labels, or all zero. Labels correct it.

        It counts for as much as `worth` examples of a topic. If the labelled documents are
        typical of the others, a label with many is the likelier.
        """
        is_known = labels >= 0
        known = membership(labels[is_known], expected.shape[1]).toarray()
        n_known = known.sum(axis=0)
        trust = worth / (worth + n_known)
        scores, graph_share = self._regress(labels, expected * trust, is_typical)
        scores[:, n_known + expected.sum(axis=0) == 0] = -np.inf
        beliefs: Beliefs = softmax(scores, axis=1)
        beliefs[is_known] = known
        shares = (n_known + 1) / (n_known + 1).sum()
        pull = _pull_toward(shares, beliefs) if n_known.all() and graph_share == 1 else 0.0
        for done in range(1 + _ROUNDS * bool(graph_share)):
            tick()
            support = graph_share * self._support(beliefs) if done else 0
            latest = _balanced((scores + support)[~is_known], n_known, shares, pull)
            found = softmax(latest, axis=1)
            beliefs[~is_known] = (beliefs[~is_known] + found) / 2 if done else found
        beliefs[~is_known] = softmax(latest / self._temperature**graph_share, axis=1)
        return beliefs

    def _regress(
        self, labels: Clusters, expected: Beliefs, is_typical: bool
    ) -> tuple[Points, float]:
        """Scores in nats, and the probability that alike documents tend to share a label."""
        known = np.flatnonzero(labels >= 0)
        rows = known[np.argsort(ranks_within(labels[known]), kind="stable")[:_MOST_EXAMPLES]]
        own = self._own @ self._own[rows].T
        blended = _OWN_SHARE * own + (1 - _OWN_SHARE) * (self._smoothed @ self._smoothed[rows].T)
        kernels = [_kernel(blended), _kernel(own), self._plain @ self._plain[rows].T]
        some = rows[:_WEIGHED_EXAMPLES]
        shares = _regression_shares([kernel[some, : len(some)] for kernel in kernels], labels[some])
        errors = membership(labels[rows], expected.shape[1]).toarray() - expected[rows]
        # Far from any example, a text gets the usual label, unless some topic is free to take it.
        usual = errors.mean(axis=0) * (len(np.unique(labels[rows])) == expected.shape[1])
        scores = expected + is_typical * usual
        for (kernel, ridge), share in np.ndenumerate(shares):
            if share:
                noise = _RIDGES[ridge] * np.eye(len(rows), dtype=np.float32)
                weights = np.linalg.solve(kernels[kernel][rows] + noise, errors - usual)
                scores += float(share) * (kernels[kernel] @ weights)
        return _NATS * scores, float(shares[0, 0])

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


def _regression_shares(kernels: list[Points], labels: Clusters) -> Floats:
    """Kernels x ridges: each regression's share of the score, with the graph's first.

    A share is that regression's posterior probability as a Gaussian process, given the labels.
    """
    present, numbers = np.unique(labels, return_inverse=True)
    shares = np.zeros((len(kernels), len(_RIDGES)))
    shares[0, 0] = 1
    if not 1 < len(present) < len(labels):  # then nothing shows what a label's texts share
        return shares
    wanted = np.eye(len(present))[numbers]
    wanted -= wanted.mean(axis=0)
    for kernel, ridge in np.ndindex(shares.shape):
        covariance = 1 + kernels[kernel] + _RIDGES[ridge] * np.eye(len(labels))
        misfit = (wanted * np.linalg.solve(covariance, wanted)).sum()
        cost = len(labels) * np.log(misfit) + np.linalg.slogdet(covariance).logabsdet
        shares[kernel, ridge] = -(len(present) - 1) / 2 * cost
    shares[0] += _GRAPH_PRIOR * (len(present) - 2)
    shares = softmax(shares)
    shares[0] = np.eye(len(_RIDGES))[0] * shares[0].sum()  # the later steps expect that ridge
    shares *= shares >= _LEAST_SHARE
    return np.asarray(shares / shares.sum())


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
