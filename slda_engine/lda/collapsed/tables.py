"""What both back ends read and write. W is K + 1, the topics and the spike, padded for vectors."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from slda_engine.lda.collapsed.logs import EXP, LOG, Logs
from slda_engine.lda.collapsed.simd import LANES

# A count's bin in a summary is its log, rounded to an eighth of a doubling.
BIN_SHIFT = 5
N_BINS = 352  # 8 for each of the 44 doublings from 2**-12 to 2**32
_CACHE_LINE = 64


class WordTable(NamedTuple):
    """The word-topic counts, which stay fixed while a sweep reads them."""

    logs: Logs  # V x W: log(count + smoothing)
    smoothing: NDArray[np.float32]  # W
    sums: NDArray[np.float32]  # V x W: the counts, added up over the sweeps that were kept


class Bands(NamedTuple):
    """Runs of words, each few enough to be counted in cache."""

    first_words: NDArray[np.int64]  # bands + 1
    cuts: NDArray[np.int64]  # (bands + 1) x blocks: where a band's entries start in each block


class ExtraCounts(NamedTuple):
    """Counts that are not from these entries, by word: a prior, or other shards'."""

    starts: NDArray[np.int64]  # V + 1
    topics: NDArray[np.int32]
    counts: NDArray[np.int32]


class Weights(NamedTuple):
    """The rest of a draw's terms, for one sweep."""

    alpha: NDArray[np.float32]  # W
    scales: Logs  # W: minus the log of each topic's smoothed total; NEVER for an unused column
    spike_column: int
    fixed_spike_share: float  # of `other_weights`: added to the spike's count in a document
    other_weights: NDArray[np.float64]  # D: a document's weight, less one token
    main_topics: NDArray[np.int32]  # D
    main_weight: int  # added to a document's count in its main topic
    noise: Logs
    noise_offsets: NDArray[np.int64]  # blocks
    log: Logs = LOG
    exp: NDArray[np.float32] = EXP


def padded_width(n_topics: int) -> int:
    return (n_topics // LANES + 1) * LANES


def aligned_zeros(shape: tuple[int, int], dtype: DTypeLike) -> NDArray[Any]:
    """Rows that start on cache lines load twice as fast."""
    size = shape[0] * shape[1] * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)
