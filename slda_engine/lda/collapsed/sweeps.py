"""Several sweeps on several threads, which share them out without Python and without sleeping.

A sweep takes a few milliseconds, and waking a thread or preparing a call a tenth of one.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from slda_engine.jit import helper, intrinsic, kernel
from slda_engine.lda.collapsed.entries import Entries
from slda_engine.lda.collapsed.kernels import count, fixed_log, sample
from slda_engine.lda.collapsed.logs import NEVER
from slda_engine.lda.collapsed.plan import SPIKE_STIFFNESS
from slda_engine.lda.collapsed.tables import Bands, ExtraCounts, Weights, WordTable

# Places in a sweep's row of `Schedule.state`. Each topic's total after the sweep follows.
_BLOCKS_TAKEN, _BLOCKS_DONE, _BANDS_TAKEN, _BANDS_DONE, TOTALS = range(5)
# For each column of the table. That is a few blocks' time: a longer wait means that the other
# thread has lost its core, and may need this one.
_POLLS = 1500


class Schedule(NamedTuple):
    """What differs between the sweeps."""

    keeps: NDArray[np.bool_]  # sweeps
    noise_offsets: NDArray[np.int64]  # sweeps x blocks
    inherited: NDArray[np.int64]  # K + 1: what a topic's total has besides the entries
    smoothing: NDArray[np.float32]  # W: of a topic's total
    state: NDArray[np.int64]  # sweeps x (TOTALS + W), which starts at zero


@kernel
def run(
    entries: Entries,
    table: WordTable,
    weights: Weights,
    bands: Bands,
    extra: ExtraCounts,
    schedule: Schedule,
) -> bool:
    """In each sweep, take blocks to sample and then bands to count. True if all the work is done.

    A thread may come at any time, and again after it has given up. Each call brings the first
    sweep's `weights`, with `scales` and `noise_offsets` of its own to write in.
    """
    n_blocks, n_bands = len(entries.batch_sizes), len(bands.first_words) - 1
    patience, scales = _POLLS * len(table.smoothing), weights.scales
    for sweep in range(len(schedule.keeps)):
        state = schedule.state[sweep]
        for _ in range(n_blocks):
            block = _add(state, _BLOCKS_TAKEN, 1)
            if block >= n_blocks:
                break
            weights.noise_offsets[block] = schedule.noise_offsets[sweep, block]
            sample(entries, table, weights, block, block + 1)
            _add(state, _BLOCKS_DONE, 1)
        if not _reaches(state, _BLOCKS_DONE, n_blocks, patience):
            return False
        for _ in range(n_bands):
            band = _add(state, _BANDS_TAKEN, 1)
            if band >= n_bands:
                break
            totals = count(entries, table, bands, extra, schedule.keeps[sweep], band, band + 1)
            for topic in range(len(totals)):
                _add(state, TOTALS + topic, totals[topic])
            _add(state, _BANDS_DONE, 1)
        if not _reaches(state, _BANDS_DONE, n_bands, patience):
            return False
        for k in range(weights.spike_column + 1):
            if scales[k] != NEVER:
                total = (
                    state[TOTALS + k] + schedule.inherited[k] + np.float64(schedule.smoothing[k])
                )
                stiffness = SPIKE_STIFFNESS if k == weights.spike_column else 1.0
                scales[k] = -fixed_log(np.float32(stiffness * total))
    return True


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
