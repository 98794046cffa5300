"""Rows as an xlsx workbook, with each value in a form that an Excel cell can hold.

It is built on disk, so memory stays flat whatever its size.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_rowcol_to_cell

from app.core.documents import SheetText, SheetValue
from app.core.errors import Problem
from app.core.notices import Notice, notice
from app.exports.scratch import scratch_folder
from app.http.download import CHUNK_BYTES, Chunks, cell_text

MAX_SHEET_ROWS = 1_048_576
_MAX_COLUMNS = 16_384
_COLUMN_WIDTH = 20  # a date in too narrow a column shows as ####
_WIDEST = 60
_PROSE = ("slda_tags", "slda_passage")
_CUTS_LISTED = 10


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


def build_workbook(
    header: Sequence[str],
    rows: Iterable[Sequence[Any]],
    warnings: Sequence[Notice] = (),
    *,
    date_columns: Collection[str] = (),
    number_columns: Collection[str] = (),
    add_first_sheets: Callable[[Workbook], None] | None = None,
) -> tuple[Chunks, list[Notice]]:
    """The file, and `warnings` with what Excel's limits add to them. Its last sheet has them."""
    if len(header) > _MAX_COLUMNS:
        detail = f"Excel holds {_MAX_COLUMNS:,} columns, not {len(header):,}. Use csv or jsonl."
        raise Problem("limit_exceeded", detail, field="format")
    kinds = [{"dates": name in date_columns, "numbers": name in number_columns} for name in header]
    with ExitStack() as on_failure, scratch_folder() as folder:
        file = on_failure.enter_context(TemporaryFile())
        writer = _Writer(file, str(folder), header)
        try:
            if add_first_sheets:
                add_first_sheets(writer.book)
            writer.start_sheet()
            for row in rows:
                writer.add([to_cell(cell, **kind) for cell, kind in zip(row, kinds, strict=True)])
            notes = [*warnings, *writer.notes()]
            writer.finish(notes)
        finally:
            writer.release()
        on_failure.pop_all()
    chunks = _read(file)
    next(chunks)  # Only a generator that has started closes its file if nobody reads on.
    return chunks, notes


def _read(file: IO[bytes]) -> Chunks:
    with file:
        yield b""
        file.seek(0)
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


class _Writer:
    """Names each cell's type itself: XlsxWriter's `write` would make formulas and links of text."""

    def __init__(self, file: IO[bytes], folder: str, header: Sequence[str]) -> None:
        self.book = Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        self._bold = self.book.add_format({"bold": True})
        self._style = cache(lambda pattern: self.book.add_format({"num_format": pattern}))
        self._header = header
        self._n_sheets = self._n_cuts = 0
        self._first_cuts: list[str] = []
        self._row = 0

    def add(self, cells: list[Cell]) -> None:
        if self._row + 1 == MAX_SHEET_ROWS:
            self.start_sheet()
        self._row += 1
        sheet, row = self._sheet, self._row
        for column, cell in enumerate(cells):
            if isinstance(cell, str):
                self._write_text(column, cell)
            elif isinstance(cell, bool):
                sheet.write_boolean(row, column, cell)
            elif isinstance(cell, date):
                pattern = "yyyy-mm-dd hh:mm:ss" if isinstance(cell, datetime) else "yyyy-mm-dd"
                sheet.write_datetime(row, column, cell, self._style(pattern))
            elif isinstance(cell, Formatted):
                sheet.write_number(row, column, cell.number, self._style(cell.pattern))
            elif cell is not None:
                sheet.write_number(row, column, cell)

    def notes(self) -> Iterator[Notice]:
        if self._n_cuts:
            yield notice(
                "cells_cut",
                "Cells that were cut to Excel's {limit:,} characters and end in {mark!r}: "
                "{n_cells:,} ({places}). csv and jsonl hold them whole.",
                limit=MAX_CELL_UNITS,
                mark=CUT_MARK.strip(),
                n_cells=self._n_cuts,
                places=", ".join(self._first_cuts) + " and more" * (self._n_cuts > _CUTS_LISTED),
            )
        if self._n_sheets > 1:
            yield notice(
                "several_sheets",
                "A sheet holds {limit:,} rows, so these take {n_sheets} sheets.",
                limit=MAX_SHEET_ROWS,
                n_sheets=self._n_sheets,
            )

    def finish(self, notes: list[Notice]) -> None:
        if notes:
            sheet = self.book.add_worksheet("Notes")
            for row, note in enumerate(notes):
                sheet.write_string(row, 0, note)
        try:
            self.book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError, so that a full disk is told as such

    def release(self) -> None:
        """Each sheet has a file open until the workbook is closed, which a failure forestalls."""
        for sheet in self.book.worksheets():
            sheet.row_data_fh.close()

    def start_sheet(self) -> None:
        self._n_sheets += 1
        name = "Rows" if self._n_sheets == 1 else f"Rows{self._n_sheets}"
        self._sheet, self._row = self.book.add_worksheet(name), 0
        self._sheet.freeze_panes(1, 0)
        for column, title in enumerate(self._header):
            width = _WIDEST if title in _PROSE else min(max(len(title), _COLUMN_WIDTH), _WIDEST)
            self._sheet.set_column(column, column, width)
            self._write_text(column, title, self._bold)

    def _write_text(self, column: int, text: str, style: object = None) -> None:
        if (cut := cut_to_fit(text)) is not None:
            self._n_cuts += 1
            if self._n_cuts <= _CUTS_LISTED:
                place = xl_rowcol_to_cell(self._row, column)
                self._first_cuts.append(f"{self._sheet.name}!{place}")
        self._sheet.write_string(self._row, column, cut or text, style)
