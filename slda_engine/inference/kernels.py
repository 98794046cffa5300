"""The compiled form of `reference`, over the non-zero entries of beta."""

import numpy as np
from numpy.typing import NDArray

from slda_engine.bags import Bags
from slda_engine.inference.tables import MOMENTUM_TOKENS, Posterior, Tables, count_passes
from slda_engine.jit import kernel
from slda_engine.parameters import Floats

_count_passes = kernel(count_passes)

# Rows of the scratch array that has a column for each topic, and of the one for each word.
_SLAB, _WEIGHT, _RATE, _EARLIER = range(4)
_SCALE, _SHARE, _EVIDENCE = range(3)


@kernel(fastmath=True)
def infer(
    tables: Tables, bags: Bags, priors: Floats, start: int, stop: int, out: Posterior
) -> None:
    """Fill rows `start:stop` of `out`. `priors` has a row for each document, or one for all."""
    most_words, most_entries = _largest_document(tables, bags, start, stop)
    by_topic, by_word = np.ones((4, len(tables.alpha))), np.empty((3, most_words))
    terms = np.empty(most_entries)
    for d in range(start, stop):
        alpha = priors[min(d, len(priors) - 1)]
        alpha_sum = alpha.sum()
        first, n_words = bags.indptr[d], bags.indptr[d + 1] - bags.indptr[d]
        n_tokens = n_slab = n_spike = 0.0
        for w in range(n_words):
            n_tokens += bags.counts[first + w]
            by_word[_SCALE, w] = by_word[_SHARE, w] = 0.0
        by_topic[_SLAB] = 0.0
        for done in range(_count_passes(n_tokens)):
            mass = alpha_sum + n_slab
            spike_rate = _refresh(tables, alpha, by_topic, mass, n_spike)
            if done and n_tokens >= MOMENTUM_TOKENS:
                _add_momentum(by_topic, mass)
            n_slab, n_spike = _read_words(
                tables, bags, first, n_words, mass, spike_rate, by_topic, by_word, terms
            )
        mass = alpha_sum + n_slab
        _refresh(tables, alpha, by_topic, mass, n_spike)
        for k in range(len(tables.alpha)):
            out.theta[d, k] = by_topic[_WEIGHT, k] / mass
            out.slab_rate[d, k] = by_topic[_RATE, k]
        out.slab_share[d] = n_slab / (n_slab + n_spike) if n_tokens else 0.0
        log_likelihood = 0.0
        for w in range(n_words):
            log_likelihood += bags.counts[first + w] * np.log(by_word[_EVIDENCE, w])
        out.log_likelihood[d] = log_likelihood


@kernel(inline=True)
def _largest_document(tables: Tables, bags: Bags, start: int, stop: int) -> tuple[int, int]:
    """The most words in a document, and the most entries of beta that one document's words have."""
    most_words = most_entries = 0
    for d in range(start, stop):
        entries = 0
        for at in range(bags.indptr[d], bags.indptr[d + 1]):
            entries += tables.starts[bags.words[at] + 1] - tables.starts[bags.words[at]]
        most_words = max(most_words, bags.indptr[d + 1] - bags.indptr[d])
        most_entries = max(most_entries, entries)
    return most_words, most_entries


@kernel(inline=True)
def _refresh(tables: Tables, alpha: Floats, by_topic: Floats, mass: float, n_spike: float) -> float:
    """Turn slab counts into weights and rates, and clear them. Returns the chance of a spike."""
    spike_rate, spread = 0.0, n_spike / mass
    for k in range(len(tables.alpha)):
        weight = alpha[k] + by_topic[_SLAB, k]
        eta_slab, eta_spike = tables.pi_slab + by_topic[_SLAB, k], tables.pi_spike + spread * weight
        rate = eta_slab / (eta_slab + eta_spike)
        spike_rate += weight * eta_spike / (eta_slab + eta_spike)
        by_topic[_EARLIER, k] = by_topic[_WEIGHT, k]
        by_topic[_SLAB, k], by_topic[_WEIGHT, k], by_topic[_RATE, k] = 0.0, weight, rate
    return spike_rate / mass


@kernel(inline=True)
def _add_momentum(by_topic: Floats, mass: float) -> None:
    total = 0.0
    for k in range(by_topic.shape[1]):
        momentum = np.sqrt(by_topic[_WEIGHT, k] / by_topic[_EARLIER, k])
        by_topic[_RATE, k] *= momentum
        total += by_topic[_WEIGHT, k] * momentum
    for k in range(by_topic.shape[1]):
        by_topic[_RATE, k] *= mass / total


@kernel(inline=True)
def _read_words(
    tables: Tables,
    bags: Bags,
    first: int,
    n_words: int,
    mass: float,
    spike_rate: float,
    by_topic: Floats,
    by_word: Floats,
    terms: Floats,
) -> tuple[float, float]:
    """One pass. Adds up each topic's slab tokens, and returns the slab and spike totals."""
    n_slab = n_spike = 0.0
    at = np.uint64(0)
    for w in range(n_words):
        word, count = bags.words[first + w], np.float64(bags.counts[first + w])
        begin = np.uint64(tables.starts[word])
        size = np.uint64(tables.starts[word + 1]) - begin
        scale, slab_term = by_word[_SCALE, w], 0.0
        for j in range(size):
            k = tables.topics[begin + j]
            own = scale * terms[at + j] if scale else 0.0
            term = (by_topic[_WEIGHT, k] - own) * (by_topic[_RATE, k] * tables.weights[begin + j])
            terms[at + j] = term
            slab_term += term
        others = mass - by_word[_SHARE, w]
        spike_term = others * spike_rate * tables.background[word]
        z = slab_term + spike_term
        ratio = count / z
        for j in range(size):
            by_topic[_SLAB, tables.topics[begin + j]] += ratio * terms[at + j]
        at += size
        n_slab += ratio * slab_term
        n_spike += ratio * spike_term
        by_word[_SCALE, w] = min(count, 1.0) / z
        by_word[_SHARE, w] = by_word[_SCALE, w] * slab_term
        by_word[_EVIDENCE, w] = z / others
    return n_slab, n_spike


@kernel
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
    """For each word of each document, its slab and spike probability and its likeliest topic."""
    slab_weight = np.empty(len(tables.alpha))
    for d in range(len(bags.indptr) - 1):
        spike_weight = 0.0
        for k in range(len(slab_weight)):
            share = theta[d, k] if named[d] < 0 else 1.0 * (k == named[d])
            slab_weight[k] = share * slab_rate[d, k]
            spike_weight += share * (1 - slab_rate[d, k])
        for entry in range(bags.indptr[d], bags.indptr[d + 1]):
            word = bags.words[entry]
            total = largest = 0.0
            best[entry] = named[d]
            for j in range(tables.starts[word], tables.starts[word + 1]):
                term = slab_weight[tables.topics[j]] * tables.weights[j]
                total += term
                if term > largest:
                    largest, best[entry] = term, tables.topics[j]
            slab[entry] = total
            spike[entry] = spike_weight * tables.background[word]


@kernel
def weighted_sums(
    indptr: NDArray[np.int64], words: NDArray[np.int32], counts: NDArray[np.float32], values: Floats
) -> Floats:
    """For each document, the sum of its tokens' `values`."""
    sums = np.zeros(len(indptr) - 1)
    for d in range(len(sums)):
        for at in range(indptr[d], indptr[d + 1]):
            sums[d] += counts[at] * values[words[at]]
    return sums
