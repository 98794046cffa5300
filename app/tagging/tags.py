"""What a row is tagged with, and the table of rows by topics that every count is made from."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.models.analyzer import is_unsure
from app.models.edits import Edits
from app.tagging.assignments import Assignments

Level = Literal["topic", "theme"]


@dataclass(frozen=True, eq=False)
class Tags:
    """T tags as columns, by row, and the strongest first within a row.

    A row has from none to many, and at most one for each topic.
    """

    rows: NDArray[np.intp]  # T: positions in the assignments
    topics: NDArray[np.int32]  # T
    probabilities: NDArray[np.float32]  # T
    unsure: NDArray[np.bool_]  # T: whether a person should check it
    by_person: NDArray[np.bool_]  # T: an edit or a label gave it, and not the model
    evidence: NDArray[np.int32]  # T x EVIDENCE_WORDS: the slab words that earned it, then -1

    @classmethod
    def of(cls, table: Assignments, edits: Edits | None = None) -> Self:
        """A row is tagged with the top topic of its mix. No other code may rely on that."""
        rows = np.flatnonzero(table.sizes)
        first = table.starts()[rows]
        return cls(
            rows=rows,
            topics=table.topics[first],
            probabilities=table.probabilities[first],
            unsure=is_unsure(table.probabilities[first], table.fit[rows]),
            by_person=(edits or Edits()).assigned(table.digests[rows]) >= 0,
            evidence=table.evidence[rows],
        )

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in vars(self).values())

    def only(self, kept: NDArray[np.bool_]) -> Self:
        return type(self)(**{name: column[kept] for name, column in vars(self).items()})


class FirstTag(NamedTuple):
    """A row's strongest tag, as lists and exports show it. It is blank for a row with none."""

    top_topic: int | None
    probability: float | None
    unsure: bool | None  # of any of the row's tags
    evidence: list[str]


class Series(NamedTuple):
    """The S topics or themes that are listed."""

    keys: list[tuple[int | None, str | None]]  # S: topic and theme
    members: csr_array  # K x S: 1 where a topic counts toward one


class Membership(NamedTuple):
    """Which rows have which topics or themes. A row may have none, or several."""

    series: Series
    # D x S of 0 or 1, aligned with the assignments. A row that is not covered has no 1.
    matrix: csr_array
    # D: the rows that a share is out of. They pass the filter, and their status is `ok`.
    covered: NDArray[np.bool_]

    @property
    def counts(self) -> NDArray[np.int64]:
        return np.bincount(self.matrix.indices, minlength=len(self.series.keys))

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
