"""What an Excel cell can hold, and so the form that a value takes there."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from app.tagging.exports.delimited import cell_text

Cell = str | bool | float | date | None

MAX_CELL_UNITS = 32_767  # of UTF-16, in which an emoji takes two
CUT_MARK = " […cut]"

_DIGITS_KEPT = 15
# Excel has no date before 1900, and programs disagree about the two months after it.
_FIRST_DAY = "1900-03-01"
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d)?", re.ASCII)
_DECIMAL = re.compile(r"-?\d{1,15}(\.\d{1,15})?", re.ASCII)


def to_cell(value: Any, *, dates: bool = False, numbers: bool = False) -> Cell:
    """Text stays text, unless `dates` or `numbers` allow a type that shows it as it was."""
    if value is None or isinstance(value, bool | float):
        return value
    if isinstance(value, int) and abs(value) < 10**_DIGITS_KEPT:
        return value
    text = cell_text(value)
    if numbers and _DECIMAL.fullmatch(text) and f"{float(text):.{_DIGITS_KEPT}g}" == text:
        return float(text)
    if dates and _MOMENT.fullmatch(text) and text >= _FIRST_DAY:
        with suppress(ValueError):
            return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)
    return text or None


def cut_to_fit(text: str) -> str | None:
    """The start of `text` with the mark of a cut, or None if all of it fits."""
    if len(text) <= MAX_CELL_UNITS // 2:
        return None
    units = text[: MAX_CELL_UNITS + 1].encode("utf-16-le")
    if len(units) <= 2 * MAX_CELL_UNITS:
        return None
    kept = units[: 2 * (MAX_CELL_UNITS - len(CUT_MARK))]
    return kept.decode("utf-16-le", "ignore") + CUT_MARK  # drops half a surrogate pair
