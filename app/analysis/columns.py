"""Columns as people fill them in, read as groups or as numbers.

`suitable_columns` says which of them suit a comparison, a score or weights.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from sqlalchemy import select

from app.analysis.obvious import are_verdicts, restates
from app.analysis.schemas import FromCorpus
from app.codebook.label_column import column_names
from app.core.errors import Problem, quoted
from app.core.notices import Notice, notice
from app.corpora.columns import role_of
from app.corpora.rows import read_in_steps
from app.corpora.tables import DocumentRow
from app.corpora.values.grouping import CELL_CHARS, Grouping, group_cells
from app.corpora.values.headings import kind_of
from app.corpora.values.numbers import Fault, Mark, Numbers, read_numbers
from app.http.schemas import invalid
from app.readers.options import ReadAs
from app.readers.tables.roles import as_text
from app.tagging.columns import Column, load_column, load_grouping, spelled
from app.tagging.tagging import Tagging
from app.text.contacts import masked

_FEW_VALUES = 20  # so many may be groups, however few the rows
_ROLES = {"id": "the rows' ids", "text": "the texts", "date": "the dates"}
# These store numbers as numbers, which are then written with a point.
_TYPED_FORMATS = ("json", "jsonl", "parquet", "xlsx", "xls", "ods", "sav")
# Such cells are a column's largest, so leaving many of them out would bias it.
_MOST_UNDECIDED = 0.05
_LEAST_LABELLED = 3  # rows, for words among a scale's numbers to be a label and not a remark
_FAULTS: dict[Fault, str] = {
    "blank": "is blank",
    "no_answer": "stands for no answer",
    "unreadable": "is not a number",
    "ambiguous": "is ambiguous in its decimal mark, unit or scale",
}
_WORDS_REMEDY = (
    "Words alone give no order or distance. If they are a scale, put its number before each, as in "
    "'5 - Very satisfied', and upload the rows again. Or compare its values as groups."
)

_SAMPLE_ROWS = 2_000
_SAMPLE_CELLS = 200_000
_FEW_GROUPS, _MOST_GROUPS, _ROWS_PER_GROUP = 12, 40, 20  # over few, they must be that full
_LABEL_CHARS = 60
_SHORT_SCALE = frozenset(range(11))
_FILLED_SHARE = 0.25  # an emptier column would be compared mostly with its blanks
_REPORT_GROUPS, _REPORT_SCORES = 3, 2

# The product's own, from an earlier export or from splitting.
_ADDED = re.compile(r"(uploaded_)*slda_|source_(id|start|end)$")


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
            cause = f"{quoted(name)} holds {_ROLES[role]}. Choose another column."
            raise invalid(field, cause, choices=error.choices) from None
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


class Quantity(NamedTuple):
    name: str
    values: NDArray[np.float64]  # D: NaN for none
    unit: str | None
    n_faults: Counter[Fault]
    warnings: list[Notice]


def numbers_in(
    tagging: Tagging, name: str, counts: Mapping[str, int], mark: Mark | None
) -> Numbers:
    is_typed = (tagging.corpus.read_as or {}).get("format") in _TYPED_FORMATS
    return read_numbers(counts, name, mark, "point" if is_typed else None)


def load_quantity(
    tagging: Tagging, name: str, field: str, rows: NDArray[np.bool_], mark: Mark | None
) -> Quantity:
    cells = load_cells(tagging, name, field)
    # From all rows, so that a cell is read alike whichever are asked for.
    everywhere = cells.counts(tagging.current)
    numbers = numbers_in(tagging, cells.name, everywhere, mark)
    _check(cells.name, everywhere, numbers, field)
    counts, n_faults, warnings = cells.counts(rows), Counter[Fault](), []
    for fault, meaning in _FAULTS.items():
        if faulty := {c: n for c, n in counts.items() if numbers.faults.get(c) == fault}:
            n_faults[fault] = sum(faulty.values())
            warnings.append(_left_out(cells.name, meaning, faulty))
    by_code = np.array([numbers.values.get(cell, np.nan) for cell in cells.values])
    return Quantity(cells.name, by_code[cells.codes], numbers.unit, n_faults, warnings)


def load_weights(
    tagging: Tagging, name: str | None, rows: NDArray[np.bool_], mark: Mark | None
) -> Quantity:
    """NaN for the rows that have no weight above zero."""
    if name is None:
        return Quantity("", np.ones(len(rows)), None, Counter(), [])
    weights = load_quantity(tagging, name, "weight_column", rows, mark)
    asked = weights.values[rows]
    if (negative := asked[asked < 0]).size:
        detail = f"a weight cannot be negative. Rows of {quoted(weights.name)} with one"
        raise invalid("weight_column", f"{detail}: {len(negative):,}, such as {negative[0]:g}.")
    if n_zero := int((asked == 0).sum()):
        if not (asked > 0).any():
            raise invalid("weight_column", f"every weight in {quoted(weights.name)} is zero.")
        weights.warnings.append(
            notice(
                "zero_weights",
                "Rows with a weight of zero are left out: {n_rows:,}.",
                n_rows=n_zero,
            )
        )
    return weights._replace(values=np.where(weights.values > 0, weights.values, np.nan))


def _examples(counts: Mapping[str, int]) -> str:
    """To follow a number in a sentence: the commonest cells."""
    listed = ", ".join(quoted(cell, 40) for cell, _ in Counter(counts).most_common(3))
    return f" ({listed}{' and others' * (len(counts) > 3)})"


def _left_out(column: str, reason: str, counts: Mapping[str, int]) -> Notice:
    facts = {"column": column, "reason": reason, "n_rows": sum(counts.values())}
    if values := [cell for cell, _ in Counter(counts).most_common() if cell]:
        return notice(
            "cells_left_out",
            "Rows whose {column!r} {reason} are left out: {n_rows:,} ({values!r}).",
            values=values,
            **facts,
        )
    return notice(
        "cells_left_out", "Rows whose {column!r} {reason} are left out: {n_rows:,}.", **facts
    )


def _check(name: str, counts: Mapping[str, int], numbers: Numbers, field: str) -> None:
    unanswered = {c for c, fault in numbers.faults.items() if fault in ("blank", "no_answer")}
    filled = {cell: n for cell, n in counts.items() if cell not in unanswered}
    if not filled:
        raise invalid(field, f"{quoted(name)} is blank, or has no answer, in every tagged row.")
    undecided = {cell: filled[cell] for cell in numbers.undecided if cell in filled}
    if (n_undecided := sum(undecided.values())) > _MOST_UNDECIDED * sum(filled.values()):
        raise invalid(
            "decimal",
            f"rows of {quoted(name)} that could have decimals or thousands: {n_undecided:,}"
            f"{_examples(undecided)}. Set `decimal` to the column's decimal mark, point or comma.",
        )
    faulty = {cell: n for cell, n in filled.items() if cell in numbers.faults}
    if 2 * (n_faulty := sum(faulty.values())) > sum(filled.values()):
        remedy = "Choose another column, or store numbers of one unit in this one."
        if field != "weight_column" and not numbers.values:
            remedy = _WORDS_REMEDY
        raise invalid(
            field,
            f"{quoted(name)} does not hold numbers of one unit. Rows with something else: "
            f"{n_faulty:,} of {sum(filled.values()):,}{_examples(faulty)}. {remedy}",
        )
    if ends := _unnumbered_ends(filled, numbers):
        raise invalid(
            field,
            f"the ends of the scale in {quoted(name)} seem to be words{_examples(ends)}, and a "
            "mean without them would be wrong. Put its number before each, as in '5 - Very "
            "satisfied', and upload the rows again. Or compare its values as groups.",
        )


def _unnumbered_ends(counts: Mapping[str, int], numbers: Numbers) -> dict[str, int]:
    """As in "Poor", 2, 3, 4, "Excellent". The words do not say which end has the low number."""
    labels = {
        cell: n
        for cell, n in counts.items()
        if numbers.faults.get(cell) == "unreadable" and n >= _LEAST_LABELLED
    }
    steps = set(numbers.values.values())
    if not labels or len(steps) < 2 or not steps <= set(range(1, 10)):
        return {}
    top = max(steps)
    lacks_an_end = top in (6, 9) or (top == 4 and (min(steps) > 1 or len(labels) > 1))
    return labels if lacks_an_end else {}


class SuitableColumns(FromCorpus):
    """Judged from a sample of the tagged rows. Each list has its likeliest column first."""

    groups: list[str] = Field(description="Those with 2 to 100 values that recur.")
    scores: list[str] = Field(description="Those of numbers that are not ids.")
    weights: list[str] = Field(description="Those of `scores` that have no negative number.")
    others: list[str] = Field(description="The metadata columns that are not among `scores`.")
    has_dates: bool
    compare: list[str] = Field(description="Those that a report compares, unless it is told.")
    score: list[str] = Field(description="Those that a report takes as scores, unless it is told.")


def suitable_columns(tagging: Tagging, named_scores: Sequence[str] = ()) -> SuitableColumns:
    """`compare` has no column that restates one of `score`, or of `named_scores`."""
    groups, scores, weights, compare = [], dict[str, int](), [], dict[str, tuple[bool, bool]]()
    n_rows, sample = _sample(tagging)
    by_row, group_by_row = dict[str, NDArray[np.float64]](), dict[str, NDArray[np.int64]]()
    for name, column in sample.items():
        cells = Counter(filter(None, column))
        kind, grouping = kind_of(name), group_cells(cells, name)
        numbers = numbers_in(tagging, name, cells, "point")
        values, n_filled = set(numbers.values.values()), numbers.n_answered(cells)
        is_numeric = 2 * sum(map(cells.__getitem__, numbers.values)) > n_filled
        if is_numeric and len(values) > 1 and kind != "code" and not grouping.overlaps:
            is_scale = len(values) > 3 and values <= _SHORT_SCALE
            scores[name] = [kind == "score", kind == "duration", is_scale, True].index(True)
            weights += [name] if min(values) >= 0 else []
            by_row[name] = np.array([numbers.values.get(cell, np.nan) for cell in column])
        if grouping.suits_groups(cells.total()):
            groups.append(name)
            is_filled = n_filled >= _FILLED_SHARE * n_rows
            if is_filled and kind != "weight" and _is_readable(grouping, n_filled, is_numeric):
                compare[name] = is_numeric, grouping.n_values > _FEW_GROUPS
                place = dict(zip(cells, grouping.members.argmax(axis=1).tolist(), strict=True))
                group_by_row[name] = np.array([place.get(cell, -1) for cell in column])
    score = [name for name in sorted(scores, key=scores.__getitem__) if not is_weight(name)]
    score = [name for name in score if scores[name] < 3][:_REPORT_SCORES]
    # Topics differ by design between the labels that taught them.
    taken = {*score, *column_names(tagging.model.trained.facts.settings.label_column)}
    rated = by_row.keys() & {*score, *(spelled(tagging, name) for name in named_scores)}
    chosen = [
        name
        for name in sorted(compare, key=compare.__getitem__)
        if name not in taken and not any(restates(group_by_row[name], by_row[s]) for s in rated)
    ]
    return SuitableColumns(
        model_id=tagging.model.id,
        corpus_id=tagging.corpus.id,
        warnings=tagging.warnings(),
        groups=list(dict.fromkeys(chosen + groups)),
        scores=list(dict.fromkeys([*score, *scores])),
        weights=sorted(weights, key=lambda name: not is_weight(name)),
        others=[name for name in _metadata_columns(tagging, sample) if name not in scores],
        has_dates=not np.isnat(tagging.assignments.days[tagging.current]).all(),
        compare=chosen[:_REPORT_GROUPS],
        score=score,
    )


def _is_readable(grouping: Grouping, n_filled: int, is_numeric: bool) -> bool:
    most = 0 if is_numeric else min(_MOST_GROUPS, n_filled // _ROWS_PER_GROUP)
    return (
        grouping.n_values <= max(most, _FEW_GROUPS)
        and all(len(name) <= _LABEL_CHARS and masked(name) == name for name in grouping.names)
        and not are_verdicts(grouping.names)
    )


def is_weight(name: str) -> bool:
    """By its name alone, so it may as well be a parcel's."""
    return kind_of(name) == "weight"


def _metadata_columns(tagging: Tagging, sample: dict[str, list[str]]) -> list[str]:
    """Also those that are so nearly empty that the sample missed them."""
    read_as = ReadAs.model_validate(tagging.corpus.read_as)
    names = (name for name in tagging.corpus.columns if not _ADDED.match(name))
    return [name for name in names if name in sample or role_of(name, read_as) == "metadata"]


def _sample(tagging: Tagging) -> tuple[int, dict[str, list[str]]]:
    """A number of rows, and their cells in each column that has any, in the corpus's order."""
    serials, columns = tagging.assignments.serials[tagging.current], tagging.corpus.columns
    size = min(len(serials), _SAMPLE_ROWS, _SAMPLE_CELLS // max(len(columns), 1))
    chosen = np.sort(np.random.default_rng(0).choice(serials, size, replace=False)).tolist()
    query = select(DocumentRow.meta).where(DocumentRow.corpus_id == tagging.corpus.id)
    cells: defaultdict[str, list[str]] = defaultdict(lambda: [""] * size)
    for row, (metadata,) in enumerate(read_in_steps(tagging.context.db, query, chosen)):
        for name, cell in metadata.items():
            if text := as_text(cell).strip():
                cells[name][row] = text[:CELL_CHARS]
    names = dict.fromkeys([*columns, *cells])
    kept = [name for name in names if name in cells and not _ADDED.match(name)]
    return size, {name: cells[name] for name in kept}
