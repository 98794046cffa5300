"""What an Excel cell can hold, and so the form that a value takes there."""

import re
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NamedTuple

from app.core.documents import SheetText, SheetValue
from app.http.delimited import cell_text


class Formatted(NamedTuple):
    number: float
    pattern: str  # Excel's number format


Cell = str | bool | float | Formatted | date | None

MAX_CELL_UNITS = 32_767  # of UTF-16, in which an emoji takes two
CUT_MARK = " […cut]"

_DIGITS_KEPT = 15
# Excel has no date before 1900, and programs disagree about the two months after it.
_FIRST_DAY = "1900-03-01"
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d)?", re.ASCII)
_DECIMAL = re.compile(
    r"(?P<number>-?(?:0|[1-9]\d{0,14})(?:\.(?P<places>\d{1,20}))?)(?P<unit>%?)", re.ASCII
)
_SCIENTIFIC = re.compile(r"-?\d(?:\.\d{1,14})?e[+-]\d{2,3}", re.ASCII)
_CLOCK = re.compile(r"(\d{2,6}):([0-5]\d):([0-5]\d)", re.ASCII)
_CODE = re.compile(rf"[0+]\d+|\d{{{_DIGITS_KEPT + 1},}}", re.ASCII)
_TRUTHS = {"TRUE": True, "FALSE": False}


def to_cell(value: Any, *, dates: bool = False, numbers: bool = False) -> Cell:
    """Text stays text, unless its own kind, `dates` or `numbers` allow a type that shows it so."""
    if value is None or isinstance(value, bool | float):
        return value
    if isinstance(value, int) and abs(value) < 10**_DIGITS_KEPT:
        return value
    if isinstance(value, SheetText | SheetValue):
        dates = numbers = isinstance(value, SheetValue)
    text = cell_text(value)
    if numbers and (number := _number(text)) is not None:
        return number
    if dates and _MOMENT.fullmatch(text) and text >= _FIRST_DAY:
        with suppress(ValueError):
            return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)
    return text or None


def is_code(value: Any) -> bool:
    """Digits that no number could hold, as in a postcode, a phone number or a long id."""
    return isinstance(value, str) and _CODE.fullmatch(value) is not None


def _number(text: str) -> bool | float | Formatted | None:
    """What a workbook's cell held, if it was read as this text."""
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = map(int, clock.groups())
        days = (3600 * hours + 60 * minutes + seconds) / 86_400
        return Formatted(days, "hh:mm:ss" if days < 1 else "[h]:mm:ss")
    if _SCIENTIFIC.fullmatch(text) and f"{float(text):.{_DIGITS_KEPT}g}" == text:
        return float(text)
    if (parts := _DECIMAL.fullmatch(text)) is None:
        return _TRUTHS.get(text)
    number, places = Decimal(parts["number"]), parts["places"] or ""
    if len(number.normalize().as_tuple().digits) > _DIGITS_KEPT:
        return None
    if not parts["unit"] and not places.endswith("0"):
        return float(number)
    pattern = f"0.{'0' * len(places)}".rstrip(".") + parts["unit"]
    return Formatted(float(number / 100 if parts["unit"] else number), pattern)


def cut_to_fit(text: str) -> str | None:
    """The start of `text` with the mark of a cut, or None if all of it fits."""
    if len(text) <= MAX_CELL_UNITS // 2:
        return None
    units = text[: MAX_CELL_UNITS + 1].encode("utf-16-le")
    if len(units) <= 2 * MAX_CELL_UNITS:
        return None
    kept = units[: 2 * (MAX_CELL_UNITS - len(CUT_MARK))]
    return kept.decode("utf-16-le", "ignore") + CUT_MARK  # drops half a surrogate pair
