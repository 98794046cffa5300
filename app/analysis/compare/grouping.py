"""Which rows are compared with which."""

import numpy as np
from numpy.typing import NDArray

from app.analysis.compare.schemas import CompareQuery
from app.analysis.groups import Groups
from app.analysis.sample import grouped
from app.analysis.values import load_categories, load_cells
from app.core.errors import quoted
from app.core.notices import Notice, notice
from app.corpora.values.spellings import plain_form
from app.http.schemas import invalid
from app.tagging.columns import load_column, load_grouping
from app.tagging.tagging import Tagging

_CHOICES_LISTED = 100
_CHOICES_NAMED = 10


def find_groups(tagging: Tagging, query: CompareQuery, most: int) -> tuple[Groups, list[Notice]]:
    if query.against == "previous" and query.column is not None:
        raise invalid("against", "only periods have a `previous` one. Choose `by`, not `column`.")
    if query.reference is not None and query.against != "reference":
        raise invalid("reference", f"leave it out with `against={query.against}`.")
    if query.column is None:
        return grouped(tagging, query, most), []
    cells = load_cells(tagging, query.column, "column")
    groups = grouped(tagging, query, most)
    load_categories(
        tagging, cells, "column", grouped(tagging, query, 1, column=None, by="all").rows
    )
    if None not in groups.names:
        return groups, []
    n_blank = int(groups.members(groups.numbers[groups.rows]).sum(axis=0)[-1])
    warning = notice(
        "blanks_are_a_group",
        "Rows whose {column!r} is blank are a group: {n_rows:,}.",
        column=cells.name,
        n_rows=n_blank,
    )
    return groups, [warning]


def find_reference(
    tagging: Tagging,
    query: CompareQuery,
    groups: Groups,
    sizes: NDArray[np.int64],
    is_large: NDArray[np.bool_],
) -> int | None:
    if (wanted := query.reference) is None:
        named = [n for n in np.flatnonzero(is_large).tolist() if groups.names[n] is not None]
        if not named:
            return None
        return int(named[0] if groups.unit else max(named, key=sizes.__getitem__))
    name = wanted
    if query.column is not None:
        grouping = load_grouping(tagging, load_column(tagging, query.column))
        name = name if (place := grouping.find(wanted)) is None else grouping.names[place]
    forms = [plain_form(name or "") for name in groups.names]
    if plain_form(name) not in forms:
        choices = [name for name in groups.names if name][:_CHOICES_LISTED]
        known = f" Some are {', '.join(map(quoted, choices[:_CHOICES_NAMED]))}." if choices else ""
        raise invalid("reference", f"there is no group {quoted(wanted)}.{known}", choices=choices)
    return forms.index(plain_form(name))


def against_rest(totals: NDArray[np.float64]) -> NDArray[np.float64]:
    """Groups x groups: each, less the mean of the others. `totals` are their weights."""
    others = np.where(np.eye(len(totals)), 0, totals)
    sums = others.sum(axis=1, keepdims=True)
    return np.asarray(np.eye(len(totals)) - others / np.where(sums > 0, sums, 1))
