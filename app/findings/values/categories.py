"""A column's cells, and the categories that they name."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.core.errors import Problem, quoted
from app.corpora.columns import role_of
from app.corpora.headers import folded
from app.http.schemas import invalid
from app.readers.options import ReadAs
from app.tagging.assignments.source import Source
from app.tagging.exploring.columns import Column, load_column, plain_form

_EXAMPLES = 3
_EXAMPLE_CHARS = 40
_FEW_VALUES = 20  # so many may be groups, however few the rows
_ROLES = {"id": "the rows' ids", "text": "the texts", "date": "the dates"}


class Cells(NamedTuple):
    name: str  # as the corpus spells it
    column: Column

    def counts(self, rows: NDArray[np.bool_]) -> dict[str, int]:
        sizes = np.bincount(self.column.codes[rows]).tolist()
        return {cell: n for cell, n in zip(self.column.values, sizes, strict=False) if n}


def spelled(source: Source, name: str) -> str:
    columns = source.corpus.columns
    return (
        name if name in columns else next((c for c in columns if folded(c) == folded(name)), name)
    )


def is_date_column(source: Source, name: str) -> bool:
    read_as = ReadAs.model_validate(source.corpus.read_as)
    name = spelled(source, name)
    is_dated = not np.isnat(source.assignments.days).all()
    is_named = name == read_as.date_column or read_as.date_column is None
    return is_dated and is_named and role_of(name, read_as) == "date"


def load_cells(source: Source, name: str, field: str) -> Cells:
    name = spelled(source, name)
    try:
        return Cells(name, load_column(source, name, field=field))
    except Problem as error:
        role = role_of(name, ReadAs.model_validate(source.corpus.read_as))
        if error.field == field and name in source.corpus.columns and role in _ROLES:
            error.detail += f" {quoted(name)} holds {_ROLES[role]}."
        raise


def as_categories(cells: Cells, field: str, rows: NDArray[np.bool_]) -> tuple[Column, list[str]]:
    """Values with the same plain form are one: the commonest."""
    counts, names = cells.counts(rows), {"": ""}
    for cell, _ in Counter(counts).most_common():
        names.setdefault(plain_form(cell), cell)
    n_values, n_filled = len(names) - 1, sum(counts.values()) - counts.get("", 0)
    if n_values > max(_FEW_VALUES, n_filled / 2):
        raise invalid(
            field,
            f"{quoted(cells.name)} has {n_values:,} different values in {n_filled:,} rows, as ids "
            "or measurements have. Choose a column whose values recur, such as a region or a plan.",
        )
    code_of = {form: code for code, form in enumerate(names)}
    codes = np.array([code_of.get(plain_form(cell), 0) for cell in cells.column.values])
    joined = {cell: n for cell, n in counts.items() if names[plain_form(cell)] != cell}
    warning = (
        f"Values of {quoted(cells.name)} that differ only in case, spaces, a dot or zero decimals "
        f"count as one. Rows with a rarer spelling: {sum(joined.values()):,}{examples(joined)}."
    )
    return Column(list(names.values()), codes[cells.column.codes]), [warning] if joined else []


def examples(counts: Mapping[str, int]) -> str:
    """To follow a number in a sentence: the commonest cells that are not empty."""
    cells = [cell for cell, _ in Counter(counts).most_common(_EXAMPLES + 2) if cell]
    listed = ", ".join(quoted(cell, _EXAMPLE_CHARS) for cell in cells[:_EXAMPLES])
    return f" ({listed}{' and others' * (len(cells) > _EXAMPLES)})" if cells else ""
