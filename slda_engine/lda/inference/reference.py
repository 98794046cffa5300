"""Inference in plain NumPy: the statement of the updates, and the oracle for the kernels."""

import numpy as np
from numpy.typing import NDArray

from slda_engine.bags import Bags
from slda_engine.lda.inference.tables import MOMENTUM_TOKENS, Posterior, Tables, plan_passes
from slda_engine.parameters import Floats


def infer(
    tables: Tables, bags: Bags, priors: Floats, start: int, stop: int, out: Posterior
) -> None:
    """Fill rows `start:stop` of `out`. `priors` has a row for each document, or one for all."""
    for d in range(start, stop):
        words, counts = bags.document(d)
        own = tables._replace(alpha=priors[min(d, len(priors) - 1)])
        answer = _infer_document(own, words, counts.astype(np.float64))
        out.theta[d], out.slab_rate[d], out.slab_share[d], out.log_likelihood[d] = answer


def _infer_document(
    tables: Tables, words: NDArray[np.int32], counts: Floats
) -> tuple[Floats, Floats, float, float]:
    beta, eps = _columns(tables, words), tables.background[words]
    one_token = np.minimum(counts, 1)[:, None]
    shares = np.zeros_like(beta)  # words x K: the chance that a token is slab under each topic
    slab, n_spike = np.zeros_like(tables.alpha), 0.0
    theta = tables.alpha / tables.alpha.sum()
    n_passes, is_accelerated = plan_passes(counts.sum(), tables.max_plain_passes)
    for _ in range(n_passes):
        earlier = theta
        theta, slab_rate, spike_rate = _posterior_means(tables, slab, n_spike)
        if counts.sum() >= MOMENTUM_TOKENS:
            momentum = (theta / earlier) ** (0.75 if is_accelerated else 0.5)
            slab_rate *= momentum / (theta @ momentum)
        # Each token is explained by the others, so it cannot vote for itself.
        others = tables.alpha + (slab - one_token * shares)
        mass = others.sum(axis=1)
        terms = others * slab_rate * beta
        spike_terms = mass * (theta @ spike_rate) * eps
        z = terms.sum(axis=1) + spike_terms
        shares = terms / z[:, None]
        slab, n_spike = (counts[:, None] * shares).sum(axis=0), counts @ (spike_terms / z)
    theta, slab_rate, _ = _posterior_means(tables, slab, n_spike)
    slab_share = slab.sum() / (slab.sum() + n_spike) if counts.any() else 0.0
    return theta, slab_rate, slab_share, float(counts @ np.log(z / mass))


def _posterior_means(tables: Tables, slab: Floats, n_spike: float) -> tuple[Floats, Floats, Floats]:
    """Of theta, lambda and 1 - lambda. Spike tokens say nothing of topics: they follow theta."""
    theta = (tables.alpha + slab) / (tables.alpha + slab).sum()
    eta_slab, eta_spike = tables.pi_slab + slab, tables.pi_spike + n_spike * theta
    return theta, eta_slab / (eta_slab + eta_spike), eta_spike / (eta_slab + eta_spike)


def explain(
    tables: Tables,
    bags: Bags,
    theta: Floats,
    slab_rate: Floats,
    named: NDArray[np.int32],
    slab: Floats,
    spike: Floats,
    best: NDArray[np.int32],
) -> None:
    """For each word of each document, its slab and spike probability and its likeliest topic.

    Where `named[d]` is not -1, the probabilities are those under that topic alone.
    """
    for d in range(bags.n_documents):
        entries = slice(bags.indptr[d], bags.indptr[d + 1])
        words = bags.words[entries]
        mix = theta[d] if named[d] < 0 else np.arange(len(tables.alpha)) == named[d]
        terms = mix * slab_rate[d] * _columns(tables, words)
        slab[entries] = terms.sum(axis=1)
        spike[entries] = (mix * (1 - slab_rate[d])).sum() * tables.background[words]
        best[entries] = np.where(terms.any(axis=1), terms.argmax(axis=1), named[d])


def _columns(tables: Tables, words: NDArray[np.int32]) -> Floats:
    """Dense beta for these words: words x K."""
    beta = np.zeros((len(words), len(tables.alpha)))
    for row, word in zip(beta, words, strict=True):
        entries = slice(tables.starts[word], tables.starts[word + 1])
        np.add.at(row, tables.topics[entries], tables.weights[entries])
    return beta
