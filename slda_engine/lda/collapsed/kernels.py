"""The compiled form of `reference`.

Indices are unsigned where it matters, which spares each access the test for a negative one.
"""

import numpy as np
from numpy.typing import NDArray

from slda_engine.jit import helper, kernel
from slda_engine.lda.collapsed.entries import BLOCK_DOCUMENTS, MAX_BATCH, Entries
from slda_engine.lda.collapsed.logs import IGNORED_BITS, Logs, log_of_bits
from slda_engine.lda.collapsed.simd import LANES, best_column, float_bits
from slda_engine.lda.collapsed.tables import BIN_SHIFT, Bands, ExtraCounts, Weights, WordTable

Counts = NDArray[np.int32]

# How many entries ahead a word's row is fetched: enough draws to cover a wait for memory, and few
# enough that the row is still in cache when its turn comes.
_LOOKAHEAD = 24

helper(log_of_bits)


@helper
def fixed_log(value: np.float32) -> np.int16:
    return np.int16(log_of_bits(float_bits(value)))


@helper
def _look_up_log(value: np.float32, weights: Weights) -> np.int16:
    """One at a time, a table is quicker than the formula."""
    log: np.int16 = weights.log[np.uint32(float_bits(value)) >> np.uint32(IGNORED_BITS)]
    return log


@kernel
def sample(entries: Entries, table: WordTable, weights: Weights, first: int, stop: int) -> None:
    width = len(weights.alpha)
    mixes = np.empty((BLOCK_DOCUMENTS, width), np.int32)
    memory = np.empty(mixes.size + LANES, np.int16)
    aligned = -(np.int64(memory.ctypes.data) // 2) % LANES
    mix_logs = memory[aligned : aligned + mixes.size].reshape(mixes.shape)
    drawn, movers = np.empty(MAX_BATCH, np.int32), np.empty(MAX_BATCH, np.uint32)
    for block in range(first, stop):
        _count_mixes(entries, block, mixes)
        first_document = entries.first_documents[block]
        for d in range(entries.first_documents[block + 1] - first_document):
            pull = weights.fixed_spike_share * weights.other_weights[first_document + d]
            mixes[d, weights.spike_column] += int(pull)
            mixes[d, weights.main_topics[first_document + d]] += weights.main_weight
            for k in range(width):
                mix_logs[d, k] = (
                    fixed_log(np.float32(mixes[d, k]) + weights.alpha[k]) + weights.scales[k]
                )
        end, size = entries.starts[block + 1], entries.batch_sizes[block]
        shift = weights.noise_offsets[block] - entries.starts[block]
        for start in range(entries.starts[block], end, size):
            batch = np.uint64(start), np.uint64(min(start + size, end))
            _draw(entries, table, weights, mixes, mix_logs, batch, shift, drawn)
            _move(entries, weights, mixes, mix_logs, batch, drawn, movers)


@helper
def _draw(
    entries: Entries,
    table: WordTable,
    weights: Weights,
    mixes: Counts,
    mix_logs: Logs,
    batch: tuple[np.uint64, np.uint64],
    noise_shift: int,
    drawn: NDArray[np.int32],
) -> None:
    """Two short loops overlap more of their iterations in the processor than one long one."""
    width, last = len(weights.alpha), np.uint64(len(entries.words) - 1)
    arrays = table.logs, mix_logs, weights.noise
    for i in range(*batch):
        starts = entries.words[i] * width, entries.documents[i] * width, np.int64(i) + noise_shift
        upcoming = entries.words[min(i + np.uint64(_LOOKAHEAD), last)] * width
        drawn[i - batch[0]] = best_column(arrays, starts, width, entries.topics[i], upcoming)
    for i in range(*batch):
        k, own = entries.topics[i], entries.weights[i]
        others = weights.exp[np.uint16(table.logs[entries.words[i], k])] - np.float32(own)
        score = (
            _look_up_log(
                np.float32(mixes[entries.documents[i], k] - own) + weights.alpha[k], weights
            )
            + weights.scales[k]
            + _look_up_log(max(others, table.smoothing[k]), weights)
            + weights.noise[np.uint64(np.int64(i) + noise_shift + k)]
        )
        drawn[i - batch[0]] = max(drawn[i - batch[0]], score << 16 | k) & 0xFFFF


@helper
def _move(
    entries: Entries,
    weights: Weights,
    mixes: Counts,
    mix_logs: Logs,
    batch: tuple[np.uint64, np.uint64],
    drawn: NDArray[np.int32],
    movers: NDArray[np.uint32],
) -> None:
    """Whether an entry moves cannot be predicted, so the movers are listed without a branch."""
    n_movers = np.uint64(0)
    for i in range(*batch):
        movers[n_movers] = i - batch[0]
        n_movers += np.uint64(drawn[i - batch[0]] != entries.topics[i])
    for mover in range(n_movers):
        i = batch[0] + movers[mover]
        d, old, new = entries.documents[i], entries.topics[i], np.uint16(drawn[movers[mover]])
        left, joined = mixes[d, old] - entries.weights[i], mixes[d, new] + entries.weights[i]
        mixes[d, old], mixes[d, new], entries.topics[i] = left, joined, new
        mix_logs[d, old] = (
            _look_up_log(np.float32(left) + weights.alpha[old], weights) + weights.scales[old]
        )
        mix_logs[d, new] = (
            _look_up_log(np.float32(joined) + weights.alpha[new], weights) + weights.scales[new]
        )


@helper
def _count_mixes(entries: Entries, block: int, mixes: Counts) -> None:
    for d in range(entries.first_documents[block + 1] - entries.first_documents[block]):
        for k in range(mixes.shape[1]):
            mixes[d, k] = 0
    for i in range(np.uint64(entries.starts[block]), np.uint64(entries.starts[block + 1])):
        mixes[entries.documents[i], entries.topics[i]] += entries.weights[i]


@kernel
def count(
    entries: Entries,
    table: WordTable,
    bands: Bands,
    extra: ExtraCounts,
    keep: bool,
    first: int,
    stop: int,
) -> NDArray[np.int64]:
    width, most_words = len(table.smoothing), 0
    for band in range(first, stop):
        most_words = max(most_words, bands.first_words[band + 1] - bands.first_words[band])
    counts, totals = np.zeros((most_words, width), np.int32), np.zeros(width, np.int64)
    for band in range(first, stop):
        low = np.uint64(bands.first_words[band])
        for block in range(bands.cuts.shape[1]):
            span = np.uint64(bands.cuts[band, block]), np.uint64(bands.cuts[band + 1, block])
            for i in range(*span):
                counts[entries.words[i] - low, entries.topics[i]] += entries.weights[i]
        for word in range(low, np.uint64(bands.first_words[band + 1])):
            row = word - low
            for k in range(width):
                totals[k] += counts[row, k]
            if keep:
                for k in range(width):
                    table.sums[word, k] += np.float32(counts[row, k])
            for j in range(extra.starts[word], extra.starts[word + np.uint64(1)]):
                counts[row, extra.topics[j]] += extra.counts[j]
            for k in range(width):
                table.logs[word, k] = fixed_log(np.float32(counts[row, k]) + table.smoothing[k])
                counts[row, k] = 0
    return totals


@kernel
def summarise(
    entries: Entries, table: WordTable, histogram: NDArray[np.int64], first: int, stop: int
) -> int:
    n_topics, fit = len(histogram) - 1, 0
    mixes = np.empty((BLOCK_DOCUMENTS, len(table.smoothing)), np.int32)
    for block in range(first, stop):
        _count_mixes(entries, block, mixes)
        for d in range(entries.first_documents[block + 1] - entries.first_documents[block]):
            mixes[d, n_topics] = 0
            for k in range(n_topics + 1):
                if mixes[d, k]:
                    rounded = fixed_log(np.float32(mixes[d, k])) + (1 << BIN_SHIFT) // 2
                    histogram[k, rounded >> BIN_SHIFT] += 1
                    mixes[d, n_topics] += mixes[d, k]
        for i in range(np.uint64(entries.starts[block]), np.uint64(entries.starts[block + 1])):
            fit += table.logs[entries.words[i], entries.topics[i]] * np.int64(entries.weights[i])
    return fit
