"""A table that is read a block at a time, so that rows x topics is never in memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_BLOCK_CELLS = 2**17  # a block and its temporaries stay in the processor's cache
_MIN_BLOCK_ROWS = 256  # or matrix products would be slow
_ROUNDING = 1e-7  # of probabilities in single precision


class Moments(NamedTuple):
    """Weighted, for each column."""

    mean: Floats
    variance: Floats  # NaN for a column that does not vary
    skew: Floats  # the third central moment over the second


@dataclass(frozen=True)
class Rows:
    read: Callable[[slice], Floats]  # these rows, with all columns
    n_columns: int
    weights: Floats  # N, all positive
    are_shares: bool = False  # a cell is 0 or 1, or a mean of those

    @classmethod
    def of(cls, table: Floats, weights: Floats, *, are_shares: bool = False) -> "Rows":
        return cls(table.__getitem__, table.shape[1], weights, are_shares)

    def blocks(self, other_width: int = 0) -> Iterator[tuple[slice, Floats]]:
        size = max(_BLOCK_CELLS // max(self.n_columns, other_width), _MIN_BLOCK_ROWS)
        for start in range(0, len(self.weights), size):
            rows = slice(start, start + size)
            yield rows, self.read(rows)

    @cached_property
    def moments(self) -> Moments:
        shares = self.weights / self.weights.sum()
        mean, second, third = np.zeros((3, self.n_columns))
        for rows, block in self.blocks():
            mean += shares[rows] @ block
        for rows, block in self.blocks():
            centred = block - mean
            squares = centred * centred
            second += shares[rows] @ squares
            third += shares[rows] @ (squares * centred)
        second[second <= (_ROUNDING * mean) ** 2] = np.nan
        # The skew of 0s and 1s follows from their mean, even if only one of the two was seen.
        is_unseen = self.are_shares & np.isnan(second)
        return Moments(mean, second, np.where(is_unseen, 1 - 2 * mean, third / second))
