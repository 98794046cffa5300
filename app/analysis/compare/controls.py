"""The columns that a comparison holds constant."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.analysis.compare.schemas import CompareQuery
from app.analysis.groups import grouping_notes
from app.analysis.sample import Sample, grouped
from app.analysis.values import (
    is_date_column,
    load_categories,
    load_cells,
    load_quantity,
    numbers_in,
)
from app.core.errors import quoted
from app.core.notices import Notice, notice
from app.http.schemas import invalid
from app.tagging.columns import load_grouping, spelled
from app.tagging.tagging import Tagging

_MAX_CATEGORIES = 500  # of all controls together
_SCALE_VALUES = 12  # numbers of so few values are categories: a rating's steps need not be even


class Controls(NamedTuple):
    column: str
    kind: Literal["categories", "quantity", "periods"]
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


def load_controls(tagging: Tagging, query: CompareQuery, rows: NDArray[np.bool_]) -> list[Controls]:
    names = dict.fromkeys(spelled(tagging, name) for name in query.control)
    controls = [_load(tagging, name, query, rows) for name in names]
    sizes = {held.column: held.n_categories for held in controls}
    if sum(sizes.values()) > _MAX_CATEGORIES:
        raise invalid(
            "control",
            f"the controls have {sum(sizes.values()):,} categories, and the most is "
            f"{_MAX_CATEGORIES}. {quoted(max(sizes, key=sizes.__getitem__))} has the most.",
        )
    return controls


def _load(tagging: Tagging, name: str, query: CompareQuery, rows: NDArray[np.bool_]) -> Controls:
    if is_date_column(tagging, name):
        periods = grouped(tagging, query, _MAX_CATEGORIES, column=None, by="auto")
        return Controls(name, "periods", periods.numbers + 1, [])
    cells = load_cells(tagging, name, "control")
    numbers = numbers_in(tagging, name, cells.counts(tagging.current), query.decimal)
    n_numbers = len(set(numbers.values.values())) + len(numbers.undecided)
    n_others = len(numbers.faults) - len(numbers.undecided)
    if n_numbers > max(_SCALE_VALUES, n_others) and not load_grouping(tagging, cells).overlaps:
        values = load_quantity(tagging, name, "control", rows, query.decimal).values
        n_missing = int(np.isnan(values[rows]).sum())
        warning = notice(
            "control_missing",
            "Rows with no number in {column!r} are held apart: {n_rows:,}.",
            column=name,
            n_rows=n_missing,
        )
        return Controls(name, "quantity", values, [warning] if n_missing else [])
    grouping = load_categories(tagging, cells, "control", rows)
    members = csr_array(grouping.members[:, cells.sizes(rows) @ grouping.members > 0])
    return Controls(name, "categories", cells.codes, list(grouping_notes(cells, grouping)), members)
