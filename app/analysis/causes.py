"""Changes that come from who was asked: more reviews of one product, or a source that was added."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.sparse import csr_array

from app.analysis.columns import suitable_columns
from app.http.schemas import Reply
from app.tagging.columns import load_column, load_grouping
from app.tagging.tagging import Tagging

Floats = NDArray[np.float64]

_MOST = 0.5  # of a change
_STANDS_OUT = 2  # times its usual share


class Cause(Reply):
    """A group whose own rise or fall in rows accounts for most of a change."""

    column: str
    group: str
    grew: bool = Field(description="Whether its share of the rows rose.")


class Causes:
    """It looks in the columns that the report compares."""

    def __init__(self, tagging: Tagging) -> None:
        self._tagging = tagging

    @cached_property
    def _columns(self) -> list[tuple[str, list[str], csr_array]]:
        """Each with its groups, and a table of rows by groups."""
        found = []
        for name in suitable_columns(self._tagging).compare:
            grouping = load_grouping(self._tagging, column := load_column(self._tagging, name))
            found.append((name, grouping.names, grouping.members[column.codes]))
        return found

    def of_shift(self, has_it: NDArray[np.bool_], old: Floats, new: Floats) -> Cause | None:
        """Of a share's rise or fall. `old` and `new` are the rows' weights on each side."""
        both, moves = old + new, new / new.sum() - old / old.sum()
        shift, usual = moves @ has_it, both @ has_it / both.sum()
        for name, groups, members in self._columns:
            rates = (both * has_it) @ members / np.maximum(both @ members, 1e-30)
            # The shift that there would be if each group had kept its own rate.
            parts = (moves @ members) * (rates - usual) / shift
            if parts.sum() > _MOST and groups[at := parts.argmax()]:
                return Cause(column=name, group=groups[at], grew=(moves @ members)[at] > 0)
        return None

    def of_surge(
        self, rows: NDArray[np.bool_], others: NDArray[np.bool_], n_usual: float
    ) -> Cause | None:
        """Of a day's rows beyond the usual number. `others` are those of ordinary days."""
        for name, groups, members in self._columns:
            counts, shares = (rows * 1.0) @ members, (others * 1.0) @ members / max(others.sum(), 1)
            at = (excess := counts - shares * n_usual).argmax()
            stands_out = counts[at] >= _STANDS_OUT * shares[at] * rows.sum()
            if stands_out and excess[at] > _MOST * (rows.sum() - n_usual) and groups[at]:
                return Cause(column=name, group=groups[at], grew=True)
        return None
