"""OpenDocument spreadsheets, which calamine reads whole."""

import datetime
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from app.core.documents import SheetText, SheetValue
from app.readers.archive import open_zip, unpacked_size
from app.readers.context import ReadContext, Table, import_extra, library_faults
from app.readers.source import Source
from app.readers.tables.header import GridRow
from app.readers.tables.workbooks import Merge, read_workbook
from app.readers.tables.xlsx_numbers import shown
from app.readers.xml_stream import xml_events

ODS_TYPE = b"application/vnd.oasis.opendocument.spreadsheet"
_CELL_BYTES = 40  # about what a loaded cell takes, even a blank one


def read_ods(source: Source, context: ReadContext) -> Table:
    return read_workbook("ods", _Workbook(source, context), context)


class _Workbook:
    def __init__(self, source: Source, context: ReadContext) -> None:
        self.label = source.label
        calamine = import_extra("python_calamine", "documents", "ods files")
        with open_zip(source, context.limits) as archive:
            context.unpack(unpacked_size(archive), source.label)
            context.check_whole(unpacked_size(archive), source.label)
            with library_faults(source.label, "a workbook"):
                self._merges = _survey(archive, source.label, context)
        with source.seekable() as stream, library_faults(source.label, "a workbook"):
            self._book = calamine.CalamineWorkbook.from_filelike(stream)
        visible = calamine.SheetVisibleEnum.Visible
        self.hidden = {each.name for each in self._book.sheets_metadata if each.visible != visible}

    def sheet_names(self) -> list[str]:
        return list(self._book.sheet_names)

    def grid(self, sheet: str) -> Iterator[GridRow]:
        with library_faults(self.label, "a workbook"):
            rows = self._book.get_sheet_by_name(sheet).to_python(skip_empty_area=False)
        for number, cells in enumerate(rows, 1):
            yield (
                number,
                [SheetText(c) if isinstance(c, str) else SheetValue(_text(c)) for c in cells],
            )

    def merges(self, sheet: str) -> list[Merge]:
        return self._merges.get(sheet, [])


def _survey(archive: ZipFile, label: str, context: ReadContext) -> dict[str, list[Merge]]:
    """Finds the merges, which calamine does not report, and weighs the sheets before it loads them.

    A file of one kilobyte can repeat a cell a billion times, or put one in a sheet's far corner.
    """
    merges: dict[str, list[Merge]] = {}
    sheet: list[Merge] = []
    row = column = n_rows = n_columns = width = area = n_bytes = 0
    for tag, attributes, text in xml_events(archive, "content.xml", label, context.limits):
        if attributes is None:
            n_bytes += len(text) * n_rows * n_columns
            continue
        given = {key.rpartition(":")[2]: value for key, value in attributes.items()}
        if tag == "table":
            sheet = merges[given.get("name", "")] = []
            row, width, area, n_bytes = 0, 0, 0, n_bytes + area * _CELL_BYTES
        elif tag == "table-row":
            n_rows = abs(int(given.get("number-rows-repeated", 1)))
            row, column = row + n_rows, 0
        elif tag in ("table-cell", "covered-table-cell"):
            n_columns = abs(int(given.get("number-columns-repeated", 1)))
            column += n_columns
            if (n_spanned := int(given.get("number-rows-spanned", 1))) > 1:
                sheet.append(Merge(row, row + n_spanned - 1, column))
            if any("value" in key or key == "formula" for key in given):
                width = max(width, column)
                area = row * width
        elif tag == "s":  # a run of spaces
            n_bytes += abs(int(given.get("c", 1))) * n_rows * n_columns
    context.check_whole(n_bytes + area * _CELL_BYTES, label)
    return merges


def _text(cell: Any) -> str:
    """As the same cell of an xlsx file would read."""
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, float):
        return shown(repr(cell), "", counts_from_1904=False)
    if isinstance(cell, datetime.timedelta):
        return shown(repr(cell.total_seconds() / 86_400), "h", counts_from_1904=False)
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    return str(cell)
