"""The columns that a comparison holds constant."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.core.errors import quoted
from app.findings.compare.schemas import CompareQuery
from app.findings.sample import grouped
from app.findings.values.categories import as_categories, is_date_column, load_cells, spelled
from app.findings.values.quantities import load_quantity, numbers_in
from app.http.schemas import invalid
from app.tagging.assignments.source import Source

_MAX_CATEGORIES = 500  # of all controls together
_SCALE_VALUES = 12  # numbers of so few values are categories: a rating's steps need not be even


class Held(NamedTuple):
    column: str
    kind: Literal["categories", "quantity", "periods"]
    values: NDArray[Any]  # D, as the engine's `Design` takes them
    warnings: list[str]


def load_controls(source: Source, query: CompareQuery, rows: NDArray[np.bool_]) -> list[Held]:
    names = dict.fromkeys(spelled(source, name) for name in query.control)
    controls = [_load(source, name, query, rows) for name in names]
    sizes = {c.column: int(c.values[rows].max(initial=0)) for c in controls if c.kind != "quantity"}
    if sum(sizes.values()) > _MAX_CATEGORIES:
        raise invalid(
            "control",
            f"the controls have {sum(sizes.values()):,} categories, and the most is "
            f"{_MAX_CATEGORIES}. {quoted(max(sizes, key=sizes.__getitem__))} has the most.",
        )
    return controls


def _load(source: Source, name: str, query: CompareQuery, rows: NDArray[np.bool_]) -> Held:
    if is_date_column(source, name):
        periods = grouped(source, query, _MAX_CATEGORIES, column=None, by="auto")
        return Held(name, "periods", periods.numbers + 1, [])
    cells = load_cells(source, name, "control")
    numbers = numbers_in(source, cells.counts(rows), query.decimal)
    n_numbers = len(set(numbers.values.values())) + len(numbers.undecided)
    if n_numbers > max(_SCALE_VALUES, len(numbers.faults) - len(numbers.undecided)):
        values = load_quantity(source, name, "control", rows, query.decimal).values
        n_missing = int(np.isnan(values[rows]).sum())
        warning = f"Rows with no number in {quoted(name)} are held apart: {n_missing:,}."
        return Held(name, "quantity", values, [warning] if n_missing else [])
    column, warnings = as_categories(cells, "control", rows)
    return Held(name, "categories", column.codes, warnings)
