"""What xlsx, xls and ods share: the choice of a sheet, merged cells, and formats of numbers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from app.core.errors import Problem, quoted
from app.readers.context import Notes, ReadContext, Row, Table, unreadable, unused_name
from app.readers.dates.spellings import SPREADSHEET_EPOCH
from app.readers.options import ReadAs
from app.readers.tables import names
from app.readers.tables.cells import GridRow, n_filled, sample_of
from app.readers.tables.grid import grid_table
from app.readers.tables.header import find_header, has_known_name

ALL_SHEETS = "all"
_MAX_SHEETS_TRIED = 1000

BUILT_IN_FORMATS = {
    "1": "0",
    "2": "0.00",
    "9": "0%",
    "10": "0.00%",
    "46": "[h]:mm:ss",
    **{str(n): "yyyy-mm-dd" for n in (*range(14, 18), 22, *range(27, 32), 36, *range(50, 59))},
    **{str(n): "h:mm:ss" for n in (*range(18, 22), *range(32, 36), 45, 47)},
}
_DAYS_TO_1904 = 1462
_FIRST_TRUE_DAY = 61  # spreadsheets count a 29 February 1900 that never was
_LITERALS = re.compile(r'"[^"]*"|\\.|[_*].|\[(?![hms]+\])[^\]]*\]|general')
_FIXED = re.compile(r"(0+)(?:\.(0+))?(%?)")
_CODE = re.compile(r"0+(?:-0+)+")  # such as a postcode or a telephone number


class Merge(NamedTuple):
    """Cells merged down a column. Rows and columns count from 1."""

    first_row: int
    last_row: int
    column: int


class Workbook(ABC):
    def __init__(self, label: str, context: ReadContext) -> None:
        self.label, self._context = label, context
        self.sheets: dict[str, Any] = {}  # by name, in whatever form `grid` needs
        self.hidden: set[str] = set()
        self._n_bytes = 0

    @abstractmethod
    def grid(self, sheet: str) -> Iterator[GridRow]: ...

    def merges(self, sheet: str) -> list[Merge]:
        return []

    def read(self, name: str) -> Table:
        """Read the sheet that was asked for, or the likeliest. `name` is the format."""
        context = self._context
        if not self.sheets:
            raise unreadable(f"{self.label} has no sheet of cells.")
        asked = _asked_sheet(self, context.options.sheet)
        if asked in self.sheets:
            return _sheet_table(name, self, asked, context)
        wants_all = ALL_SHEETS in (asked, context.earlier and context.earlier.sheet)
        sheets = _likeliest_sheets(self, context)
        if wants_all:
            return _joined({sheet: _sheet_table(name, self, sheet, context) for sheet in sheets})
        if len(sheets) > 1:
            raise Problem(
                "ambiguous_file",
                f"The sheets {names.listed(sheets)} of {self.label} have the same columns.",
                remedy=f"Set `sheet` to `{ALL_SHEETS}`, or to one of them.",
                field="sheet",
                choices=[ALL_SHEETS, *sheets],
            )
        return _sheet_table(name, self, sheets[0], context)

    def _weigh(self, n_bytes: int) -> None:
        """Count memory toward the limit, since a small file can repeat a cell a billion times."""
        self._n_bytes += n_bytes
        self._context.check_whole(self._n_bytes, self.label)


def _joined(tables: dict[str, Table]) -> Table:
    """The rows of each sheet in turn, with the sheet's name as a column."""
    first = next(iter(tables.values()))
    column = unused_name("sheet", {name for t in tables.values() for name in t.read_as.columns})
    spellings = {names.plain(name): name for name in first.read_as.columns}

    def rows(notes: Notes) -> Iterator[Row]:
        for sheet, table in tables.items():
            own = table.read_as.columns
            renames = {name: spellings.get(names.plain(name), name) for name in own}
            renames = renames if len(set(renames.values())) == len(own) else {}
            for row in table.rows(notes):
                cells = {renames.get(name, name): cell for name, cell in row.cells.items()}
                yield Row(row.place, cells | {column: sheet})

    return replace(first, rows=rows, read_as=first.read_as.model_copy(update={"sheet": ALL_SHEETS}))


def _filled_down(grid: Iterator[GridRow], waiting: list[Merge]) -> Iterator[GridRow]:
    """Copy a merged cell into each row that it spans. `waiting` has the topmost merge last."""
    running: dict[int, tuple[int, str]] = {}  # by column: the last row, and the value
    for number, cells in grid:
        running = {column: each for column, each in running.items() if each[0] >= number}
        for column, (_, value) in running.items() if n_filled(cells) else ():
            cells += [""] * (column - len(cells))
            cells[column - 1] = cells[column - 1] or value
        while waiting and waiting[-1].first_row <= number:
            first_row, last_row, column = waiting.pop()
            if first_row == number and column <= len(cells):
                running[column] = last_row, cells[column - 1]
        yield number, cells


def number_text(digits: str, number_format: str, *, counts_from_1904: bool = False) -> str:
    """Return a spreadsheet's number as its format shows it, where that loses nothing."""
    code = _significant(number_format[:255])
    try:
        number = float(digits)
        if re.search("[dy]|mmm", code):
            return _as_date(number + _DAYS_TO_1904 * counts_from_1904)
        if re.search("[hs]", code):
            minutes, seconds = divmod(round(number * 86_400), 60)
            return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    except (ValueError, OverflowError):
        return digits
    mask, whole = re.sub(r'["\\]', "", number_format[:255]), digits.removesuffix(".0")
    if _CODE.fullmatch(mask) and whole.isdigit() and len(whole) <= mask.count("0"):
        padded = iter(whole.zfill(mask.count("0")))
        return re.sub("0", lambda _: next(padded), mask)
    if fixed := _FIXED.fullmatch(code):
        scaled, decimals = number * (100 if fixed[3] else 1), len(fixed[2] or "")
        text = f"{scaled:0{len(fixed[1]) + decimals + bool(decimals)}.{decimals}f}"
        if float(text) == float(f"{scaled:.15g}"):
            return text + fixed[3]
    if code.endswith("%"):  # every cell of its column is then in one unit
        return f"{100 * number:.15g}%"
    if number.is_integer() and abs(number) < 1e21:
        return digits if digits.isdigit() else str(int(number))
    return f"{number:.15g}"  # the digits that a spreadsheet keeps


@lru_cache(maxsize=256)
def _significant(number_format: str) -> str:
    return _LITERALS.sub("", number_format.lower()).partition(";")[0]


def _as_date(days: float) -> str:
    days += 0 < days < _FIRST_TRUE_DAY - 1
    moment = (SPREADSHEET_EPOCH + timedelta(seconds=round(days * 86_400))).replace(tzinfo=None)
    is_midnight = moment.time() == datetime.min.time()
    return moment.date().isoformat() if is_midnight else moment.isoformat(" ")


def _sheet_table(name: str, book: Workbook, sheet: str, context: ReadContext) -> Table:
    where = f"{quoted(sheet)} in {book.label}" if len(book.sheets) > 1 else book.label
    merges = sorted(book.merges(sheet), reverse=True)
    return grid_table(
        lambda: _filled_down(book.grid(sheet), merges.copy()) if merges else book.grid(sheet),
        ReadAs(format=name, sheet=sheet, sheets=list(book.sheets)),
        context,
        lambda number: f"row {number} of {where}",
        may_shift=False,
    )


def _asked_sheet(book: Workbook, asked: str | None) -> str | None:
    sheets = list(book.sheets)
    if asked is None or asked in sheets:
        return asked
    by_name = {name.strip().casefold(): name for name in sheets}
    by_number = {str(number): name for number, name in enumerate(sheets, 1)}
    if found := (by_number | {ALL_SHEETS: ALL_SHEETS} | by_name).get(asked.strip().casefold()):
        return found
    raise Problem(
        "invalid_request",
        f"{book.label} has no sheet {quoted(asked)}. It has {', '.join(map(quoted, sheets))}.",
        field="sheet",
        choices=sheets,
    )


def _likeliest_sheets(book: Workbook, context: ReadContext) -> list[str]:
    """The corpus's sheet, else a visible one with a familiar header, else the fullest.

    With it come the visible sheets that have its header, as where each month has its own.
    """
    sheets, ranks, headers = list(book.sheets), {}, {}
    for name in sheets[:_MAX_SHEETS_TRIED] if len(sheets) > 1 else ():
        if sample := sample_of(book.grid(name)):
            header = dict(sample).get(find_header(sample, context), []) if sample[1:] else []
            headers[name] = set(map(names.plain, header)) - {""}
            is_named = has_known_name(header, context)
            is_inherited = context.earlier is not None and context.earlier.sheet == name
            n_chars = 0 if is_named else sum(len(cell) for _, row in sample for cell in row)
            ranks[name] = (is_inherited, name not in book.hidden, is_named, n_chars)
    best = max(ranks, key=ranks.__getitem__, default=sheets[0])
    alike = [
        n for n in ranks if n not in book.hidden and headers[n] and headers[n] == headers[best]
    ]
    chosen = alike if best in alike else [best]
    if others := [name for name in ranks if name not in chosen]:
        context.notes.say(
            "unread_sheets",
            "Of {file}, only {sheets!r} was read, and not {others!r}. Set `sheet` to read another.",
            file=book.label,
            sheets=chosen,
            others=others,
        )
    return chosen
