"""A column of scores or weights, with an account of the cells that are of no use."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.analysis.values.categories import load_cells
from app.core.errors import quoted
from app.corpora.values.numbers import Fault, Mark, Numbers, read_numbers
from app.http.schemas import invalid
from app.tagging.columns import examples
from app.tagging.tagging import Tagging

# These store numbers as numbers, which are then written with a point.
_TYPED_FORMATS = ("json", "jsonl", "parquet", "xlsx", "xls", "ods", "sav")
# Such cells are a column's largest, so leaving many of them out would bias it.
_MOST_UNDECIDED = 0.05
_CELLS_NAMED = 6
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


class Quantity(NamedTuple):
    name: str
    values: NDArray[np.float64]  # D: NaN for none
    unit: str | None
    n_faults: Counter[Fault]
    warnings: list[str]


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
            warnings.append(
                f"Rows whose {quoted(cells.name)} {meaning} are left out: "
                f"{n_faults[fault]:,}{examples(faulty, _CELLS_NAMED)}."
            )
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
        weights.warnings.append(f"Rows with a weight of zero are left out: {n_zero:,}.")
    return weights._replace(values=np.where(weights.values > 0, weights.values, np.nan))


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
            f"{examples(undecided)}. Set `decimal` to the column's decimal mark, point or comma.",
        )
    faulty = {cell: n for cell, n in filled.items() if cell in numbers.faults}
    if 2 * (n_faulty := sum(faulty.values())) > sum(filled.values()):
        remedy = "Choose another column, or store numbers of one unit in this one."
        if field != "weight_column" and not numbers.values:
            remedy = _WORDS_REMEDY
        raise invalid(
            field,
            f"{quoted(name)} does not hold numbers of one unit. Rows with something else: "
            f"{n_faulty:,} of {sum(filled.values()):,}{examples(faulty)}. {remedy}",
        )
    if ends := _unnumbered_ends(filled, numbers):
        raise invalid(
            field,
            f"the ends of the scale in {quoted(name)} seem to be words{examples(ends)}, and a mean "
            "without them would be wrong. Put its number before each, as in '5 - Very satisfied', "
            "and upload the rows again. Or compare its values as groups.",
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
