"""The columns that a comparison holds constant."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.analysis.columns import (
    is_date_column,
    load_categories,
    load_cells,
    load_quantity,
    numbers_in,
)
from app.analysis.groups import TrendQuery, grouping_notes
from app.analysis.sample import (
    Sample,
    grouped,
)
from app.core.errors import quoted
from app.core.notices import Notice, notice
from app.corpora.values.numbers import Mark
from app.http.schemas import Reply, invalid
from app.tagging.columns import load_grouping, spelled
from app.tagging.tagging import Tagging

ControlKind = Literal["categories", "quantity", "periods"]

_MAX_CATEGORIES = 500  # of all controls together
_SCALE_VALUES = 12  # numbers of so few values are categories: a rating's steps need not be even


class Control(Reply):
    column: str
    kind: ControlKind


class HeldColumn(NamedTuple):
    """A column that the comparison holds constant."""

    column: str
    kind: ControlKind
    values: NDArray[Any]  # D, as the engine's `Design` takes them
    warnings: list[Notice]
    members: csr_array | None = None  # for categories, `values` are rows of this

    @property
    def n_categories(self) -> int:
        if self.members is not None:
            return int(self.members.shape[1])
        return int(self.values.max(initial=0)) if self.kind == "periods" else 0

    def of_units(self, sample: Sample) -> NDArray[Any] | csr_array:
        values = sample.of_units(self.values)
        return values if self.members is None else self.members[values]


def load_controls(
    tagging: Tagging,
    query: TrendQuery,
    asked: list[str],
    rows: NDArray[np.bool_],
    decimal: Mark | None,
) -> list[HeldColumn]:
    names = dict.fromkeys(spelled(tagging, name) for name in asked)
    controls = [_load_control(tagging, name, query, rows, decimal) for name in names]
    sizes = {held.column: held.n_categories for held in controls}
    if sum(sizes.values()) > _MAX_CATEGORIES:
        raise invalid(
            "control",
            f"the controls have {sum(sizes.values()):,} categories, and the most is "
            f"{_MAX_CATEGORIES}. {quoted(max(sizes, key=sizes.__getitem__))} has the most.",
        )
    return controls


def _load_control(
    tagging: Tagging, name: str, query: TrendQuery, rows: NDArray[np.bool_], decimal: Mark | None
) -> HeldColumn:
    if is_date_column(tagging, name):
        periods = grouped(tagging, query, _MAX_CATEGORIES, column=None, by="auto")
        return HeldColumn(name, "periods", periods.numbers + 1, [])
    cells = load_cells(tagging, name, "control")
    numbers = numbers_in(tagging, name, cells.counts(tagging.current), decimal)
    n_numbers = len(set(numbers.values.values())) + len(numbers.undecided)
    n_others = len(numbers.faults) - len(numbers.undecided)
    if n_numbers > max(_SCALE_VALUES, n_others) and not load_grouping(tagging, cells).overlaps:
        values = load_quantity(tagging, name, "control", rows, decimal).values
        n_missing = int(np.isnan(values[rows]).sum())
        warning = notice(
            "control_missing",
            "Rows with no number in {column!r} are held apart: {n_rows:,}.",
            column=name,
            n_rows=n_missing,
        )
        return HeldColumn(name, "quantity", values, [warning] if n_missing else [])
    grouping = load_categories(tagging, cells, "control", rows)
    members = csr_array(grouping.members[:, cells.sizes(rows) @ grouping.members > 0])
    return HeldColumn(
        name, "categories", cells.codes, list(grouping_notes(cells, grouping)), members
    )
