"""The compiled form of `reference`, over the non-zero entries of beta.

`infer` first copies a document's entries into one flat run. It stays in the nearest cache through
all the passes, and no loop over it ends where the processor cannot foresee.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_engine.bags import Bags
from slda_engine.jit import helper, kernel
from slda_engine.lda.inference.simd import copy_run, share_group, weigh_group
from slda_engine.lda.inference.tables import (
    GROUP,
    MOMENTUM_TOKENS,
    RUN,
    Posterior,
    Tables,
    plan_passes,
)
from slda_engine.parameters import Floats

helper(plan_passes)

# Rows of the scratch array that has a column for each topic, and of the one for each word.
_SLAB, _WEIGHT, _RATE, _EARLIER = range(4)  # `share_group` adds to the first
_COUNT, _BACKGROUND, _SLAB_TERM, _RATIO, _SCALE, _SHARE, _EVIDENCE = range(7)
# Rows that lay closer would be summed without vectors, so rounding would depend on the batch.
_APART = 64
# A product of evidence above this survives one more factor, however small a valid model makes it.
_SMALL_PRODUCT = 1e-100


class _Entries(NamedTuple):
    """One document's."""

    topics: NDArray[np.uint32]
    weights: NDArray[np.float32]
    terms: Floats
    words: NDArray[np.uint32]  # for each group, its word's place in the document


@kernel(fastmath=True)
def infer(
    tables: Tables, bags: Bags, priors: Floats, start: int, stop: int, out: Posterior
) -> None:
    """Fill rows `start:stop` of `out`. `priors` has a row for each document, or one for all."""
    n_topics = len(tables.alpha)
    most_words, most_entries = _largest_document(tables, bags, start, stop)
    by_topic, by_word = np.ones((4, n_topics)), np.empty((7, most_words + _APART))
    pairs, size = np.empty((n_topics, 2)), most_entries + RUN
    entries = _Entries(
        np.empty(size, np.uint32),
        np.empty(size, np.float32),
        np.zeros(size),
        np.empty(size // GROUP, np.uint32),
    )
    for d in range(start, stop):
        row, n_words = min(d, len(priors) - 1), bags.indptr[d + 1] - bags.indptr[d]
        n_groups = _gather(tables, bags, d, entries, by_word)
        alpha_sum = n_tokens = n_slab = n_spike = 0.0
        for k in range(n_topics):
            alpha_sum += priors[row, k]
            by_topic[_SLAB, k] = 0.0
        for w in range(n_words):
            n_tokens += by_word[_COUNT, w]
        n_passes, is_accelerated = plan_passes(n_tokens, tables.max_plain_passes)
        for done in range(n_passes):
            mass = alpha_sum + n_slab
            spike_rate = _refresh(tables, priors, row, by_topic, mass, n_spike)
            has_momentum = done and n_tokens >= MOMENTUM_TOKENS
            factor = _add_momentum(by_topic, mass, is_accelerated) if has_momentum else 1.0
            for k in range(n_topics):
                pairs[k, 0], pairs[k, 1] = by_topic[_WEIGHT, k], by_topic[_RATE, k] * factor
            _weigh_entries(entries, n_groups, pairs, by_word)
            n_slab, n_spike = _weigh_words(by_word, n_words, mass, spike_rate)
            for g in range(n_groups):
                ratio = by_word[_RATIO, entries.words[g]]
                share_group((entries.topics, entries.terms, by_topic), g * GROUP, ratio)
        mass = alpha_sum + n_slab
        _refresh(tables, priors, row, by_topic, mass, n_spike)
        for k in range(n_topics):
            out.theta[d, k] = by_topic[_WEIGHT, k] / mass
            out.slab_rate[d, k] = by_topic[_RATE, k]
        out.slab_share[d] = n_slab / (n_slab + n_spike) if n_tokens else 0.0
        out.log_likelihood[d] = _log_likelihood(by_word, n_words)


@helper
def _largest_document(tables: Tables, bags: Bags, start: int, stop: int) -> tuple[int, int]:
    """The most words in a document, and the most entries of beta that one document's words have."""
    most_words = most_entries = 0
    for d in range(start, stop):
        entries = 0
        for at in range(np.uint64(bags.indptr[d]), np.uint64(bags.indptr[d + 1])):
            word = np.uint64(bags.words[at])
            entries += tables.starts[word + np.uint64(1)] - tables.starts[word]
        most_words = max(most_words, bags.indptr[d + 1] - bags.indptr[d])
        most_entries = max(most_entries, entries)
    return most_words, most_entries


@helper
def _gather(tables: Tables, bags: Bags, d: int, entries: _Entries, by_word: Floats) -> int:
    """Returns the number of groups. Each word overwrites what the last one copied too much."""
    place, first = np.uint64(0), np.uint64(bags.indptr[d])
    for w in range(bags.indptr[d + 1] - bags.indptr[d]):
        word = np.uint64(bags.words[first + np.uint64(w)])
        by_word[_COUNT, w] = bags.counts[first + np.uint64(w)]
        by_word[_BACKGROUND, w] = tables.background[word]
        by_word[_SLAB_TERM, w] = by_word[_SCALE, w] = by_word[_SHARE, w] = 0.0
        begin = np.uint64(tables.starts[word])
        size, done = np.uint64(tables.starts[word + np.uint64(1)]) - begin, np.uint64(0)
        while True:
            copy_run(tables.topics, begin + done, entries.topics, place + done)
            copy_run(tables.weights, begin + done, entries.weights, place + done)
            for g in range(RUN // GROUP):
                entries.words[(place + done) // np.uint64(GROUP) + np.uint64(g)] = w
            done += np.uint64(RUN)
            if done >= size:
                break
        place += size
    return int(place) // GROUP


@helper  # with fast math, a group's own additions would also await the last group
def _weigh_entries(entries: _Entries, n_groups: int, pairs: Floats, by_word: Floats) -> None:
    """A word's sum is kept in a register: added up in memory, each group would await the last."""
    arrays, total, last = (entries.topics, entries.weights, entries.terms, pairs), 0.0, np.uint32(0)
    for g in range(n_groups):
        w = entries.words[g]
        total = total * (w == last) + weigh_group(arrays, g * GROUP, by_word[_SCALE, w])
        by_word[_SLAB_TERM, w], last = total, w


@helper(fastmath=True)
def _weigh_words(
    by_word: Floats, n_words: int, mass: float, spike_rate: float
) -> tuple[float, float]:
    """Returns the slab and spike totals."""
    n_slab = n_spike = 0.0
    for w in range(n_words):
        count, slab_term = by_word[_COUNT, w], by_word[_SLAB_TERM, w]
        others = mass - by_word[_SHARE, w]
        spike_term = others * spike_rate * by_word[_BACKGROUND, w]
        z = slab_term + spike_term
        inverse = 1 / z
        ratio, scale = count * inverse, min(count, 1.0) * inverse
        n_slab += ratio * slab_term
        n_spike += ratio * spike_term
        by_word[_RATIO, w], by_word[_SCALE, w] = ratio, scale
        by_word[_SHARE, w], by_word[_EVIDENCE, w] = scale * slab_term, z / others
    return n_slab, n_spike


@helper(fastmath=True)
def _refresh(
    tables: Tables, priors: Floats, row: int, by_topic: Floats, mass: float, n_spike: float
) -> float:
    """Turn slab counts into weights and rates, and clear them. Returns the chance of a spike."""
    spike_rate, spread = 0.0, n_spike / mass
    for k in range(by_topic.shape[1]):
        weight = priors[np.uint64(row), k] + by_topic[_SLAB, k]
        eta_slab, eta_spike = tables.pi_slab + by_topic[_SLAB, k], tables.pi_spike + spread * weight
        inverse = 1 / (eta_slab + eta_spike)
        spike_rate += weight * eta_spike * inverse
        by_topic[_EARLIER, k] = by_topic[_WEIGHT, k]
        by_topic[_SLAB, k], by_topic[_WEIGHT, k] = 0.0, weight
        by_topic[_RATE, k] = eta_slab * inverse
    return spike_rate / mass


@helper(fastmath=True)
def _add_momentum(by_topic: Floats, mass: float, is_accelerated: bool) -> float:
    """Returns the factor that the rates then need."""
    total = 0.0
    for k in range(by_topic.shape[1]):
        momentum = np.sqrt(by_topic[_WEIGHT, k] / by_topic[_EARLIER, k])
        if is_accelerated:
            momentum *= np.sqrt(momentum)
        by_topic[_RATE, k] *= momentum
        total += by_topic[_WEIGHT, k] * momentum
    return mass / total


@helper
def _log_likelihood(by_word: Floats, n_words: int) -> float:
    """Most words occur once, and many of those share one logarithm."""
    total, product = 0.0, 1.0
    for w in range(n_words):
        if by_word[_COUNT, w] != 1:
            total += by_word[_COUNT, w] * np.log(by_word[_EVIDENCE, w])
        elif (product := product * by_word[_EVIDENCE, w]) < _SMALL_PRODUCT:
            total, product = total + np.log(product), 1.0
    return float(total + np.log(product))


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
