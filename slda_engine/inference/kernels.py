"""The compiled form of `reference.explain`, and sums over documents' words."""

import numpy as np
from numpy.typing import NDArray

from slda_engine.bags import Bags
from slda_engine.inference.tables import Tables
from slda_engine.jit import kernel
from slda_engine.parameters import Floats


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
