"""The compiled form of `posterior.settle`."""

import math

import numpy as np

from slda_engine.bags import Bags
from slda_engine.jit import kernel
from slda_engine.lda.vb.posterior import TINY, TOLERANCE, Estimate
from slda_engine.parameters import Floats


@kernel(fastmath=True)
def settle(
    model: Estimate, bags: Bags, slab: Floats, spike: Floats, evidence: Floats, max_passes: int
) -> None:
    """Update each document's counts in place, and leave each word's Z for them in `evidence`."""
    beta, n_topics = model.beta, len(model.alpha)
    a, s, pull = np.empty(n_topics), np.empty(n_topics), np.empty(n_topics)
    for d in range(len(slab)):
        for passes in range(1, max_passes + 1):
            spike_weight = _fill_weights(model.alpha, model.pi, slab[d], spike[d], a, s)
            pull[:] = spike_pull = 0.0
            for entry in range(bags.indptr[d], bags.indptr[d + 1]):
                word = bags.words[entry]
                z = spike_weight * model.background[word]
                for k in range(n_topics):
                    z += a[k] * beta[word, k]
                evidence[entry] = z + TINY
                ratio = bags.counts[entry] / evidence[entry]
                for k in range(n_topics):
                    pull[k] += ratio * beta[word, k]
                spike_pull += ratio * model.background[word]
            moving = 0
            for k in range(n_topics):
                a[k] *= pull[k]
                s[k] *= spike_pull
                moving += abs(a[k] - slab[d, k]) + abs(s[k] - spike[d, k]) >= TOLERANCE
            if not moving or passes == max_passes:
                break
            for k in range(n_topics):
                slab[d, k], spike[d, k] = a[k], s[k]


@kernel(fastmath=True)
def _fill_weights(
    alpha: Floats, pi: Floats, slab: Floats, spike: Floats, a: Floats, s: Floats
) -> float:
    """`Expectations.weights`, into `a` and `s`. Returns the sum of `s`."""
    scale = 1 / exp_digamma(alpha.sum() + slab.sum() + spike.sum())
    for k in range(len(alpha)):
        a[k], s[k] = scale * exp_digamma(alpha[k] + slab[k] + spike[k]), 0.0
    if pi[0] > 0:
        for k in range(len(alpha)):
            both = a[k] / exp_digamma(pi[0] + pi[1] + slab[k] + spike[k])
            a[k], s[k] = both * exp_digamma(pi[1] + slab[k]), both * exp_digamma(pi[0] + spike[k])
    return float(s.sum())


@kernel(fastmath=True)
def exp_digamma(x: float) -> float:
    """To about ten digits, by an asymptotic series that needs no logarithm."""
    factor = 1.0
    if x < 8:
        # digamma(x) = digamma(x + 8) - the sum of 1 / (x + i), here kept as one fraction.
        above, below = 0.0, 1.0
        for i in range(8):
            above, below = above * (x + i) + below, below * (x + i)
        factor = math.exp(-above / below)
        x += 8
    y = 1 / (x - 0.5)
    u = y * y
    series = 1 / 24 - u * (37 / 5760 - u * (10313 / 2903040 - u * (5509121 / 1393459200)))
    return factor * (x - 0.5 + y * series)
