"""The sampler in plain NumPy: the statement of its updates. The kernels match it exactly."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from slda_engine.lda.collapsed.entries import Entries
from slda_engine.lda.collapsed.logs import log
from slda_engine.lda.collapsed.tables import BIN_SHIFT, Bands, ExtraCounts, Weights, WordTable


def sample(entries: Entries, table: WordTable, weights: Weights, first: int, stop: int) -> None:
    """Draw a new topic for each entry of the blocks `first:stop`.

    An entry of word w in document d takes topic k in proportion to
    (n_dk + alpha_k) (N_wk + smoothing_k) / total_k, with its own weight left out of n and N.
    """
    noise = sliding_window_view(weights.noise, len(weights.alpha))
    for block in range(first, stop):
        mixes = _count_mixes(entries, block, len(weights.alpha))
        documents = slice(*entries.first_documents[block : block + 2])
        pulls = weights.fixed_spike_share * weights.other_weights[documents]
        mixes[:, weights.spike_column] += pulls.astype(np.int32)
        mixes[np.arange(len(mixes)), weights.main_topics[documents]] += weights.main_weight
        span, size = entries.block(block), entries.batch_sizes[block]
        for start in range(span.start, span.stop, size):
            batch = slice(start, min(start + size, span.stop))
            d, old, own = entries.documents[batch], entries.topics[batch], entries.weights[batch]
            rows = np.arange(len(d))

            in_document = mixes[d]
            in_document[rows, old] -= own
            in_word = table.logs[entries.words[batch]]
            others = weights.exp[in_word[rows, old]] - own
            in_word[rows, old] = log(np.maximum(others, table.smoothing[old]))
            scores = log(in_document.astype(np.float32) + weights.alpha) + weights.scales + in_word
            scores += noise[weights.noise_offsets[block] + start - span.start + rows]

            new = scores.shape[1] - 1 - scores[:, ::-1].argmax(axis=1)  # a tie goes to the last
            np.subtract.at(mixes, (d, old), own)
            np.add.at(mixes, (d, new), own)
            entries.topics[batch] = new


def count(
    entries: Entries,
    table: WordTable,
    bands: Bands,
    extra: ExtraCounts,
    keep: bool,
    first: int,
    stop: int,
) -> NDArray[np.int64]:
    """Rebuild the table for the bands `first:stop`. Returns their entries' weight in each topic."""
    low, high = bands.first_words[first], bands.first_words[stop]
    counts = np.zeros_like(table.logs[low:high], np.int32)
    for span in map(slice, bands.cuts[first], bands.cuts[stop]):
        np.add.at(counts, (entries.words[span] - low, entries.topics[span]), entries.weights[span])
    totals: NDArray[np.int64] = counts.sum(axis=0, dtype=np.int64)
    if keep:
        table.sums[low:high] += counts.astype(np.float32)
    rows = np.repeat(np.arange(high - low), np.diff(extra.starts[low : high + 1]))
    span = slice(extra.starts[low], extra.starts[high])
    np.add.at(counts, (rows, extra.topics[span]), extra.counts[span])
    table.logs[low:high] = log(counts.astype(np.float32) + table.smoothing)
    return totals


def summarise(
    entries: Entries, table: WordTable, histogram: NDArray[np.int64], first: int, stop: int
) -> int:
    """Bin the documents of the blocks `first:stop` by their count in each of the K topics.

    Row K of `histogram` bins their total. Returns the weighted sum of the entries' table logs.
    """
    n_topics, fit = len(histogram) - 1, 0
    for block in range(first, stop):
        mixes = _count_mixes(entries, block, n_topics + 1)
        mixes[:, n_topics] = mixes[:, :n_topics].sum(axis=1)
        documents, topics = np.nonzero(mixes)
        bins = (log(mixes[documents, topics]) + (1 << BIN_SHIFT) // 2) >> BIN_SHIFT
        np.add.at(histogram, (topics, bins), 1)
        span = entries.block(block)
        logs = table.logs[entries.words[span], entries.topics[span]]
        fit += int(logs.astype(np.int64) @ entries.weights[span])
    return fit


def _count_mixes(entries: Entries, block: int, width: int) -> NDArray[np.int32]:
    """n_dk for the block's documents."""
    span = entries.block(block)
    n_documents = entries.first_documents[block + 1] - entries.first_documents[block]
    mixes = np.zeros((n_documents, width), np.int32)
    np.add.at(mixes, (entries.documents[span], entries.topics[span]), entries.weights[span])
    return mixes
