"""A sparse matrix times a narrow dense one, several times as fast as SciPy's."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, sparray

from slda_engine.jit import kernel
from slda_engine.lanes import LANES, filled, load, padded, store


class Rows(NamedTuple):
    """A sparse matrix as kernels read it. Unsigned indices need no check of their sign."""

    starts: NDArray[np.uint64]
    columns: NDArray[np.uint32]
    values: NDArray[np.float32]
    n_columns: int

    @classmethod
    def of(cls, matrix: sparray) -> "Rows":
        rows = csr_array(matrix)
        parts = rows.indptr.astype(np.uint64), rows.indices.astype("I"), rows.data.astype("f")
        return cls(*parts, int(rows.shape[1]))

    def __matmul__(self, dense: NDArray[np.floating]) -> NDArray[np.float32]:
        if len(dense) != self.n_columns:  # The kernel reads its rows unchecked.
            raise ValueError(f"{self.n_columns} columns cannot multiply {len(dense)} rows.")
        wide = padded(dense)
        product = np.empty((len(self.starts) - 1, wide.shape[1]), np.float32)
        _multiply(self, wide, product)
        return product[:, : dense.shape[1]]


@kernel
def _multiply(rows: Rows, dense: NDArray[np.float32], product: NDArray[np.float32]) -> None:
    starts, columns, values, _ = rows
    last = dense.shape[1] - LANES
    for row in range(len(product)):
        # Four sums at once hide the wait for each. Those beyond the last lanes repeat them.
        for a in range(0, last + 1, 4 * LANES):
            b, c, d = min(a + LANES, last), min(a + 2 * LANES, last), min(a + 3 * LANES, last)
            at_a = at_b = at_c = at_d = filled(0)
            for entry in range(starts[row], starts[row + 1]):
                other, value = columns[entry], values[entry]
                at_a += value * load(dense, other, a)
                at_b += value * load(dense, other, b)
                at_c += value * load(dense, other, c)
                at_d += value * load(dense, other, d)
            store(product, row, a, at_a)
            store(product, row, b, at_b)
            store(product, row, c, at_c)
            store(product, row, d, at_d)
