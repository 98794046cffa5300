"""The one rule for equal rows: the first stands for all of them, and the order is kept."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class RowIndex(NamedTuple):
    """How an input's rows and the documents made from them correspond."""

    rows: NDArray[np.intp]  # for each document, the first row that holds it; ascending
    documents: NDArray[np.intp]  # for each row, the document that it became, or -1 if none

    def select(self, wanted: NDArray[np.bool_]) -> "RowIndex":
        """Only the documents marked in `wanted`, numbered afresh."""
        numbers = np.append(np.where(wanted, np.cumsum(wanted) - 1, -1), -1)  # -1 stays -1
        return RowIndex(self.rows[wanted], numbers[self.documents])


def merge_equal_rows(keys: NDArray[Any]) -> RowIndex:
    """One document for each distinct key. Rows have equal keys only if they are equal."""
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    rows = np.sort(firsts)
    return RowIndex(rows, np.searchsorted(rows, firsts)[groups])
