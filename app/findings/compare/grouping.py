"""Which rows are compared with which."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from app.core.errors import Problem, quoted
from app.findings.compare.schemas import CompareQuery
from app.findings.sample import grouped
from app.findings.values.categories import as_categories, load_cells
from app.http.schemas import invalid
from app.tagging.assignments.source import Source
from app.tagging.exploring.columns import plain_form
from app.tagging.exploring.groups import Groups, by_column

_CHOICES_LISTED = 100
_CHOICES_NAMED = 10


def find_groups(source: Source, query: CompareQuery, most: int) -> tuple[Groups, list[str]]:
    if query.against == "previous" and query.column is not None:
        raise invalid("against", "only periods have a `previous` one. Choose `by`, not `column`.")
    if query.reference is not None and query.against != "reference":
        raise invalid("reference", f"leave it out with `against={query.against}`.")
    if query.column is None:
        return grouped(source, query, most), []
    if query.by is not None:
        raise invalid("by", "group either `by` a period or by a `column`.")
    cells = load_cells(source, query.column, "column")
    asked = grouped(source, query, 1, column=None, by="all")
    column, warnings = as_categories(cells, "column", asked.numbers >= 0)
    groups = by_column(column, asked.numbers >= 0, most)
    if None in groups.labels:
        n_blank = int((groups.numbers == groups.labels.index(None)).sum())
        warnings.append(f"Rows whose {quoted(cells.name)} is blank are a group: {n_blank:,}.")
    return replace(
        groups, n_undated=asked.n_undated, filter_warnings=asked.filter_warnings
    ), warnings


def find_reference(
    groups: Groups, wanted: str | None, sizes: NDArray[np.int64], is_large: NDArray[np.bool_]
) -> int | None:
    if wanted is None:
        named = [n for n in np.flatnonzero(is_large).tolist() if groups.labels[n] is not None]
        if not named:
            return None
        return int(named[0] if groups.unit else max(named, key=sizes.__getitem__))
    forms = [plain_form(label or "") for label in groups.labels]
    if plain_form(wanted) not in forms:
        choices = [label for label in groups.labels if label][:_CHOICES_LISTED]
        known = f" Some are {', '.join(map(quoted, choices[:_CHOICES_NAMED]))}." if choices else ""
        detail = f"reference: there is no group {quoted(wanted)}.{known}"
        raise Problem("invalid_request", detail, field="reference", choices=choices)
    return forms.index(plain_form(wanted))


def against_rest(totals: NDArray[np.float64]) -> NDArray[np.float64]:
    """Groups x groups: each, less the mean of the others. `totals` are their weights."""
    others = np.where(np.eye(len(totals)), 0, totals)
    sums = others.sum(axis=1, keepdims=True)
    return np.asarray(np.eye(len(totals)) - others / np.where(sums > 0, sums, 1))
