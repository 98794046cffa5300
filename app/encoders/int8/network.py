"""Token ids to a vector for each token."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from more_itertools import constrained_batches
from numpy.typing import NDArray

from app.encoders.identity import Tokens
from app.encoders.int8.kernels import run_layers
from app.encoders.int8.lanes import LANES
from app.encoders.int8.product import BLOCK, ROWS
from app.encoders.int8.weights import DENSE, PARTS, Arrays

_BATCH_TOKENS = 128  # few enough that a layer's results stay in the cache
_CACHE_LINE = 64


class Int8Network:
    def __init__(self, arrays: Arrays, head_width: int) -> None:
        self._words, self._positions = arrays["words"].copy(), arrays["positions"].copy()
        dense = {name: [_aligned(arrays[f"{name}.{part}"]) for part in PARTS] for name in DENSE}
        for factors in dense["attend_in"][2:]:  # Attention scales its queries down.
            factors[:, : self._words.shape[1]] /= np.sqrt(np.float32(head_width))
        self._weights = _aligned(arrays["norms"]), *map(tuple, dense.values())
        self._head_width = head_width
        self._widest = max(arrays[f"{name}.biases"].shape[1] for name in DENSE)

    def batches(self, texts: Iterable[Tokens]) -> Iterable[Sequence[Tokens]]:
        return constrained_batches(texts, _BATCH_TOKENS, strict=False)

    def run(self, batch: Sequence[Tokens]) -> list[NDArray[np.float32]]:
        starts = [0, *accumulate(map(len, batch))]
        n_rows, width = starts[-1] + ROWS, self._words.shape[1]  # The kernels work on whole tiles.
        states = np.zeros((n_rows, width), np.float32)
        texts = [states[start:end] for start, end in pairwise(starts)]
        for ids, rows in zip(batch, texts, strict=True):
            np.add(self._words.take(ids, axis=0), self._positions[: len(ids)], out=rows)
        scratch = (
            np.zeros(n_rows * width, np.float32),
            np.zeros(n_rows * self._widest, np.float32),
            np.zeros(n_rows * self._widest, np.int8),
            np.zeros(n_rows * self._widest // BLOCK, np.float32),
            np.zeros(self._head_width * LANES, np.float32),
            np.zeros(n_rows * LANES, np.float32),
        )
        run_layers(states, np.array(starts), self._head_width, self._weights, scratch)
        return texts


def _aligned(array: NDArray[Any]) -> NDArray[Any]:
    """A copy in which no vector straddles two lines of the cache."""
    room = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE
    copy = room[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy
