"""A document's variational posterior in plain NumPy: its updates (Eqs 10-13) and bound (Eq 8).

The posterior follows from `slab` and `spike`, the expected counts of each kind for each topic.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln

from slda_engine.bags import Bags
from slda_engine.parameters import Floats

TOLERANCE = 0.01  # in tokens: a count that moves by less in a pass has settled, for any purpose
TINY = 1e-280  # keeps Z positive, and a count over Z finite


class Estimate(NamedTuple):
    """The model while it is trained."""

    beta: Floats  # V x K, dense; each column sums to 1
    background: Floats  # V
    alpha: Floats  # K
    pi: Floats  # (spike, slab)


class Expectations(NamedTuple):
    """The last axis of each array is the topics'."""

    log_theta: Floats
    log_slab: Floats  # E log lambda
    log_spike: Floats  # E log (1 - lambda)

    @classmethod
    def of(cls, model: Estimate, slab: Floats, spike: Floats) -> "Expectations":
        gamma = model.alpha + slab + spike
        log_theta = digamma(gamma) - digamma(gamma.sum(axis=-1, keepdims=True))
        if model.pi[0] == 0:
            return cls(log_theta, np.zeros_like(gamma), np.full_like(gamma, -np.inf))
        both = digamma(model.pi.sum() + slab + spike)
        log_slab, log_spike = digamma(model.pi[1] + slab), digamma(model.pi[0] + spike)
        return cls(log_theta, log_slab - both, log_spike - both)

    def weights(self) -> tuple[Floats, Floats]:
        """a and s: each topic's weight for a slab token, and for a spike token."""
        return np.exp(self.log_theta + self.log_slab), np.exp(self.log_theta + self.log_spike)


def settle(
    model: Estimate, bags: Bags, slab: Floats, spike: Floats, evidence: Floats, max_passes: int
) -> None:
    """Update each document's counts in place, and leave each word's Z for them in `evidence`."""
    for d in range(bags.n_documents):
        words, counts = bags.document(d)
        beta, eps = model.beta[words], model.background[words]
        for passes_left in reversed(range(max_passes)):
            a, s = Expectations.of(model, slab[d], spike[d]).weights()
            z = beta @ a + s.sum() * eps + TINY
            new_slab, new_spike = a * (counts / z @ beta), s * (counts / z @ eps)
            change = abs(new_slab - slab[d]) + abs(new_spike - spike[d])
            if change.max() < TOLERANCE or not passes_left:
                break
            slab[d], spike[d] = new_slab, new_spike
        evidence[bags.indptr[d] : bags.indptr[d + 1]] = z


def divergence(model: Estimate, slab: Floats, spike: Floats, logs: Expectations) -> Floats:
    """Each document's KL from its posterior of theta and lambda to their priors."""
    counts = slab + spike
    total: Floats = _dirichlet_divergence(model.alpha, counts, logs.log_theta)
    if model.pi[0] > 0:
        spike_prior, slab_prior = model.pi
        gain = _log_rise(model.pi.sum(), counts)
        gain -= _log_rise(slab_prior, slab) + _log_rise(spike_prior, spike)
        total += (gain + slab * logs.log_slab + spike * logs.log_spike).sum(axis=1)
    return total


def _dirichlet_divergence(prior: Floats, counts: Floats, expected_logs: Floats) -> Floats:
    terms = counts * expected_logs - _log_rise(prior, counts)
    total: Floats = _log_rise(prior.sum(), counts.sum(axis=1)) + terms.sum(axis=1)
    return total


def _log_rise(prior: Floats | float, counts: Floats) -> Floats:
    rise: Floats = gammaln(prior + counts) - gammaln(prior)
    return rise
