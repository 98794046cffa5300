"""A whole sweep on several threads, which share it out without Python and without sleeping.

A sweep takes a few milliseconds, and waking a thread a tenth of one.
"""

from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from slda_engine.collapsed.entries import Entries
from slda_engine.collapsed.kernels import count, sample
from slda_engine.collapsed.tables import Bands, ExtraCounts, Weights, WordTable
from slda_engine.jit import helper, intrinsic, kernel

# Places in `state`, which starts at zero. Each topic's total follows.
_BLOCKS_TAKEN, _BLOCKS_DONE, _BANDS_TAKEN, _BANDS_DONE, TOTALS = range(5)
# For each column of the table. That is about a block's time: a longer wait means that the other
# thread has lost its core, and may need this one.
_POLLS = 600


@kernel
def sweep(
    entries: Entries,
    table: WordTable,
    weights: Weights,
    bands: Bands,
    extra: ExtraCounts,
    keep: bool,
    state: NDArray[np.int64],
    waits: bool,
) -> bool:
    """Take blocks to sample, and then bands to count. True if it waited and saw all the work done.

    A thread may come at any time, and again after it has given up.
    """
    n_blocks, n_bands = len(entries.batch_sizes), len(bands.first_words) - 1
    patience = _POLLS * len(table.smoothing)
    for _ in range(n_blocks):
        block = _add(state, _BLOCKS_TAKEN, 1)
        if block >= n_blocks:
            break
        sample(entries, table, weights, block, block + 1)
        _add(state, _BLOCKS_DONE, 1)
    if not _reaches(state, _BLOCKS_DONE, n_blocks, patience):
        return False
    for _ in range(n_bands):
        band = _add(state, _BANDS_TAKEN, 1)
        if band >= n_bands:
            break
        totals = count(entries, table, bands, extra, keep, band, band + 1)
        for topic in range(len(totals)):
            _add(state, TOTALS + topic, totals[topic])
        _add(state, _BANDS_DONE, 1)
    return waits and _reaches(state, _BANDS_DONE, n_bands, patience)


@helper
def _reaches(state: NDArray[np.int64], place: int, wanted: int, patience: int) -> bool:
    while patience and _add(state, place, 0) < wanted:
        patience -= 1
    return patience > 0


@intrinsic
def _add(_: Any, state: Any, place: Any, amount: Any) -> Any:
    """Adds to state[place] in one step that all threads see, and returns what it held before."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.atomic_rmw("add", builder.gep(data, [args[1]]), args[2], "seq_cst")

    return types.int64(types.int64[::1], types.intp, types.int64), emit
