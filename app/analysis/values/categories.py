"""A column's cells, and the categories that they name."""

import numpy as np
from numpy.typing import NDArray

from app.core.errors import Problem, quoted
from app.corpora.columns import role_of
from app.corpora.values.grouping import Grouping
from app.http.schemas import invalid
from app.readers.options import ReadAs
from app.tagging.columns import Column, load_column, load_grouping, spelled
from app.tagging.tagging import Tagging

_FEW_VALUES = 20  # so many may be groups, however few the rows
_ROLES = {"id": "the rows' ids", "text": "the texts", "date": "the dates"}


def is_date_column(tagging: Tagging, name: str) -> bool:
    read_as = ReadAs.model_validate(tagging.corpus.read_as)
    name = spelled(tagging, name)
    is_dated = not np.isnat(tagging.assignments.days).all()
    is_named = name == read_as.date_column or read_as.date_column is None
    return is_dated and is_named and role_of(name, read_as) == "date"


def load_cells(tagging: Tagging, name: str, field: str) -> Column:
    name = spelled(tagging, name)
    try:
        return load_column(tagging, name, field=field)
    except Problem as error:
        role = role_of(name, ReadAs.model_validate(tagging.corpus.read_as))
        if error.field == field and name in tagging.corpus.columns and role in _ROLES:
            error.detail += f" {quoted(name)} holds {_ROLES[role]}."
        raise


def load_categories(
    tagging: Tagging, column: Column, field: str, rows: NDArray[np.bool_]
) -> Grouping:
    """Refuses a column whose values in `rows` do not recur."""
    grouping = load_grouping(tagging, column)
    sizes = (column.sizes(rows) @ grouping.members)[np.array(grouping.names, object) != ""]
    n_values, n_filled = np.count_nonzero(sizes), int(sizes.sum())
    if n_values > max(_FEW_VALUES, n_filled / 2):
        raise invalid(
            field,
            f"{quoted(column.name)} has {n_values:,} different values in {n_filled:,} rows, as ids "
            "or measurements have. Choose a column whose values recur, such as a region or a plan.",
        )
    return grouping
