"""Workbooks of Excel 97 to 2003, which xlrd reads whole."""

import io
from collections.abc import Iterator
from typing import Any

from app.core.documents import SheetText, SheetValue
from app.readers.context import ReadContext, Table, import_extra, library_faults
from app.readers.source import Source
from app.readers.tables.header import GridRow
from app.readers.tables.html_tables import is_html_workbook, read_html_tables
from app.readers.tables.workbooks import Merge, read_workbook
from app.readers.tables.xlsx_numbers import BUILT_IN_FORMATS, shown


def read_xls(source: Source, context: ReadContext) -> Table:
    context.check_whole(source.size, source.label)
    if is_html_workbook(source, source.head(512)):
        return read_html_tables(source, context)
    return read_workbook("xls", _Workbook(source), context)


def _refuse_loops(container: Any) -> None:
    """In a small damaged file, xlrd follows a loop of sectors until memory runs out."""
    seen = set()
    for entry in container.dirlist:
        is_short = entry.tot_size < container.min_size_std_stream
        sector = entry.first_SID if is_short and entry.name.lower() in ("workbook", "book") else -1
        while sector >= 0:
            if sector in seen:
                raise ValueError("a loop of sectors")
            seen.add(sector)
            sector = container.SSAT[sector]


class _Workbook:
    def __init__(self, source: Source) -> None:
        self.label = source.label
        self._xlrd = import_extra("xlrd", "documents", "xls files")
        with library_faults(source.label, "a workbook", "It may have a password, or be damaged"):
            data = source.head(source.size)
            _refuse_loops(self._xlrd.compdoc.CompDoc(data, logfile=io.StringIO()))
            self._book = book = self._xlrd.open_workbook(
                file_contents=data,
                logfile=io.StringIO(),
                formatting_info=True,
                ragged_rows=True,
            )
            codes = {key: each.format_str or "" for key, each in book.format_map.items()}
            codes |= {int(key): code for key, code in BUILT_IN_FORMATS.items()}
            self._formats = {xf.xf_index: codes.get(xf.format_key, "") for xf in book.xf_list}
        self._sheets = {sheet.name: sheet for sheet in book.sheets()}
        self.hidden = {name for name, sheet in self._sheets.items() if sheet.visibility}

    def sheet_names(self) -> list[str]:
        return list(self._sheets)

    def grid(self, sheet: str) -> Iterator[GridRow]:
        for number, cells in enumerate(self._sheets[sheet].get_rows(), 1):
            yield (
                number,
                [
                    (SheetText if isinstance(cell.value, str) else SheetValue)(self._text(cell))
                    for cell in cells
                ],
            )

    def merges(self, sheet: str) -> list[Merge]:
        spans = self._sheets[sheet].merged_cells
        return [Merge(top + 1, end, left + 1) for top, end, left, _ in spans]

    def _text(self, cell: Any) -> str:
        if cell.ctype == self._xlrd.XL_CELL_BOOLEAN:
            return "TRUE" if cell.value else "FALSE"
        if cell.ctype == self._xlrd.XL_CELL_ERROR:
            return str(self._xlrd.error_text_from_code.get(cell.value, "#N/A"))
        if isinstance(cell.value, str):
            return cell.value
        number_format = self._formats.get(cell.xf_index, "")
        return shown(repr(cell.value), number_format, counts_from_1904=bool(self._book.datemode))
