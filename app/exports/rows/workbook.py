"""Rows as an xlsx workbook. It is built on disk, so memory stays flat whatever its size."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from datetime import date, datetime
from functools import cache
from tempfile import TemporaryFile
from typing import IO, Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_rowcol_to_cell

from app.core.errors import Problem
from app.core.notices import Notice, notice
from app.exports.rows.excel_cells import (
    CUT_MARK,
    MAX_CELL_UNITS,
    Cell,
    Formatted,
    cut_to_fit,
    to_cell,
)
from app.exports.rows.scratch import scratch_folder
from app.http.download import CHUNK_BYTES, Chunks

MAX_SHEET_ROWS = 1_048_576
_MAX_COLUMNS = 16_384
_COLUMN_WIDTH = 20  # a date in too narrow a column shows as ####
_CUTS_LISTED = 10


def build_workbook(
    header: Sequence[str],
    rows: Iterable[Sequence[Any]],
    warnings: Sequence[Notice] = (),
    *,
    date_columns: Collection[str] = (),
    number_columns: Collection[str] = (),
    sheet_rows: int = MAX_SHEET_ROWS,
    add_first_sheets: Callable[[Workbook], None] | None = None,
) -> tuple[Chunks, list[Notice]]:
    """The file, and `warnings` with what Excel's limits add to them. Its last sheet has them."""
    if len(header) > _MAX_COLUMNS:
        detail = f"Excel holds {_MAX_COLUMNS:,} columns, not {len(header):,}. Use csv or jsonl."
        raise Problem("limit_exceeded", detail, field="format")
    kinds = [{"dates": name in date_columns, "numbers": name in number_columns} for name in header]
    with ExitStack() as on_failure, scratch_folder() as folder:
        file = on_failure.enter_context(TemporaryFile())
        writer = _Writer(file, str(folder), header, sheet_rows)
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
    return _read(file), notes


def _read(file: IO[bytes]) -> Chunks:
    with file:
        file.seek(0)
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


class _Writer:
    """Names each cell's type itself: XlsxWriter's `write` would make formulas and links of text."""

    def __init__(
        self, file: IO[bytes], folder: str, header: Sequence[str], sheet_rows: int
    ) -> None:
        self.book = Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        self._bold = self.book.add_format({"bold": True})
        self._style = cache(lambda pattern: self.book.add_format({"num_format": pattern}))
        self._header, self._sheet_rows = header, sheet_rows
        self._n_sheets = self._n_cuts = 0
        self._first_cuts: list[str] = []
        self._row = 0

    def add(self, cells: list[Cell]) -> None:
        if self._row + 1 == self._sheet_rows:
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
                limit=self._sheet_rows,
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
        self._sheet.set_column(0, len(self._header) - 1, _COLUMN_WIDTH)
        for column, title in enumerate(self._header):
            self._write_text(column, title, self._bold)

    def _write_text(self, column: int, text: str, style: object = None) -> None:
        if (cut := cut_to_fit(text)) is not None:
            self._n_cuts += 1
            if self._n_cuts <= _CUTS_LISTED:
                place = xl_rowcol_to_cell(self._row, column)
                self._first_cuts.append(f"{self._sheet.name}!{place}")
        self._sheet.write_string(self._row, column, cut or text, style)
