"""Files named .xls: workbooks of Excel 97 to 2003, and the HTML tables that many systems export."""

import io
import re
from collections.abc import Iterator
from typing import Any

from app.core.documents import SheetText, SheetValue
from app.readers.context import ReadContext, Table, import_extra, library_faults, unreadable
from app.readers.decoding import decode
from app.readers.documents.markup import MARKUP, page_text
from app.readers.source import Source
from app.readers.tables.cells import GridRow
from app.readers.tables.workbooks import BUILT_IN_FORMATS, Merge, Workbook, number_text

_SPAN = re.compile(r"""\s(col|row)span\s*=\s*["']?(\d{1,6})""", re.IGNORECASE)
_CELL_BYTES = 20  # spans make cells that the file does not spell out

# A cell's opening tag, and its content.
Cell = tuple[str, str]


def read_xls(source: Source, context: ReadContext) -> Table:
    context.check_whole(source.size, source.label)
    if is_html_workbook(source, source.head(512)):
        return _read_html_tables(source, context)
    return _Workbook(source, context).read("xls")


def _refuse_loops(container: Any) -> None:
    """Refuse a loop of sectors, which xlrd would follow until memory runs out."""
    seen = set()
    for entry in container.dirlist:
        is_short = entry.tot_size < container.min_size_std_stream
        sector = entry.first_SID if is_short and entry.name.lower() in ("workbook", "book") else -1
        while sector >= 0:
            if sector in seen:
                raise ValueError("a loop of sectors")
            seen.add(sector)
            sector = container.SSAT[sector]


class _Workbook(Workbook):
    def __init__(self, source: Source, context: ReadContext) -> None:
        super().__init__(source.label, context)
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
        self.sheets = {sheet.name: sheet for sheet in book.sheets()}
        self.hidden = {name for name, sheet in self.sheets.items() if sheet.visibility}

    def grid(self, sheet: str) -> Iterator[GridRow]:
        for number, cells in enumerate(self.sheets[sheet].get_rows(), 1):
            yield number, [self._cell(cell) for cell in cells]

    def merges(self, sheet: str) -> list[Merge]:
        spans = self.sheets[sheet].merged_cells
        return [Merge(top + 1, end, left + 1) for top, end, left, _ in spans]

    def _cell(self, cell: Any) -> str:
        if isinstance(cell.value, str):
            return SheetText(cell.value)
        if cell.ctype == self._xlrd.XL_CELL_BOOLEAN:
            return SheetValue("TRUE" if cell.value else "FALSE")
        if cell.ctype == self._xlrd.XL_CELL_ERROR:
            return SheetValue(self._xlrd.error_text_from_code.get(cell.value, "#N/A"))
        code, is_1904 = self._formats.get(cell.xf_index, ""), bool(self._book.datemode)
        return SheetValue(number_text(repr(cell.value), code, counts_from_1904=is_1904))


def is_html_workbook(source: Source, head: bytes) -> bool:
    is_markup = re.match(rb"\W*?<[!?a-zA-Z]", head.replace(b"\0", b""))
    return source.extension == "xls" and bool(is_markup)


def _read_html_tables(source: Source, context: ReadContext) -> Table:
    book = _HtmlWorkbook(source, context)
    if not book.sheets:
        raise unreadable(
            f"{source.label} is HTML or XML under Excel's name, with no table that we can read. "
            "Open it, and save it as xlsx.",
            field="file",
        )
    return book.read("xls")


class _HtmlWorkbook(Workbook):
    """An HTML page in which each table is a sheet."""

    def __init__(self, source: Source, context: ReadContext) -> None:
        super().__init__(source.label, context)
        tables = filter(any, _tables(decode(source, context).head(-1)))
        self.sheets = {f"Table {n}": self._laid_out(rows) for n, rows in enumerate(tables, 1)}

    def grid(self, sheet: str) -> Iterator[GridRow]:
        return enumerate(self.sheets[sheet], 1)

    def _laid_out(self, rows: list[list[Cell]]) -> list[list[str]]:
        """Lay cells out in a grid. A cell fills each row that it spans, and its first column."""
        grid: list[dict[int, str]] = [{} for _ in rows]
        for number, cells in enumerate(rows):
            column = 0
            for tag, content in cells:
                while column in grid[number]:
                    column += 1
                spans = {way.lower(): max(int(n), 1) for way, n in _SPAN.findall(tag)}
                spanned = grid[number : number + spans.get("row", 1)]
                n_columns = spans.get("col", 1)
                self._weigh(_CELL_BYTES * len(spanned) * n_columns)
                text = page_text(content)
                for row in spanned:
                    row |= dict.fromkeys(range(column, column + n_columns), "") | {column: text}
        widths = [max(row, default=-1) + 1 for row in grid]
        self._weigh(_CELL_BYTES * sum(widths))
        return [[row.get(n, "") for n in range(w)] for row, w in zip(grid, widths, strict=True)]


def _tables(page: str) -> Iterator[list[list[Cell]]]:
    """Yield each table's rows.

    A nested table is part of its cell, and closing tags are optional.
    """
    rows: list[list[Cell]] = []
    depth, opened = 0, None
    for markup in MARKUP.finditer(page):
        tag, is_closing = (markup["tag"] or "").lower(), markup[0].startswith("</")
        if depth == 1 and (tag in ("tr", "td", "th") or (tag == "table" and is_closing)):
            if opened:
                rows[-1].append((opened[0], page[opened.end() : markup.start()]))
            opened = None if is_closing or tag == "tr" else markup
            if not is_closing and (tag == "tr" or not rows):
                rows.append([])
        if tag == "table":
            depth = max(depth + (-1 if is_closing else 1), 0)
            if depth == 0:
                yield rows
                rows = []
    if opened:
        rows[-1].append((opened[0], page[opened.end() :]))
    yield rows
