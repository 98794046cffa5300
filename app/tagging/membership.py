"""The table of rows by topics that every count is made from."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Level = Literal["topic", "theme"]


class Series(NamedTuple):
    """The S topics or themes that are listed."""

    keys: list[tuple[int | None, str | None]]  # S: topic and theme
    members: csr_array  # K x S: 1 where a topic counts toward one


class Membership(NamedTuple):
    """Which rows have which topics or themes. A row may have none, or several."""

    series: Series
    # D x S of 0 or 1, aligned with the assignments. A row that is not covered has no 1.
    matrix: csr_array
    # D: the rows that a share is out of. They pass the filter, and the model read them.
    covered: NDArray[np.bool_]

    @property
    def counts(self) -> NDArray[np.int64]:
        return np.bincount(self.matrix.indices, minlength=len(self.series.keys))

    def largest_first(self) -> list[tuple[tuple[int | None, str | None], int]]:
        """The keys that have a row, with their counts."""
        pairs = zip(self.series.keys, self.counts.tolist(), strict=True)
        return sorted((pair for pair in pairs if pair[1]), key=lambda pair: -pair[1])

    @property
    def n_covered(self) -> int:
        return int(self.covered.sum())

    @property
    def shares(self) -> NDArray[np.float64]:
        """S: all 0 if no row is covered."""
        return self.counts / max(self.n_covered, 1)

    @property
    def has_any(self) -> NDArray[np.bool_]:
        """D: the rows that have at least one of the series."""
        return np.asarray(np.diff(self.matrix.indptr) > 0)
