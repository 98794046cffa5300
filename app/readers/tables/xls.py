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
from app.readers.tables.header import GridRow
from app.readers.tables.workbooks import BUILT_IN_FORMATS, Merge, read_workbook, shown

_SPAN = re.compile(r"""\s(col|row)span\s*=\s*["']?(\d{1,6})""", re.IGNORECASE)
_CELL_BYTES = 20  # spans make cells that the file does not spell out

# A cell's opening tag, and its content.
Cell = tuple[str, str]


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


def is_html_workbook(source: Source, head: bytes) -> bool:
    is_markup = re.match(rb"\W*?<[!?a-zA-Z]", head.replace(b"\0", b""))
    return source.extension == "xls" and bool(is_markup)


def read_html_tables(source: Source, context: ReadContext) -> Table:
    book = _HtmlWorkbook(source, context)
    if not book.sheet_names():
        raise unreadable(
            f"{source.label} is HTML or XML under Excel's name, with no table that we can read. "
            "Open it, and save it as xlsx.",
            field="file",
        )
    return read_workbook("xls", book, context)


class _HtmlWorkbook:
    """Each table is a sheet."""

    def __init__(self, source: Source, context: ReadContext) -> None:
        self.label, self.hidden = source.label, set[str]()
        self._context, self._n_cells = context, 0
        tables = filter(any, _tables(decode(source, context).head(-1)))
        self._sheets = {f"Table {n}": self._laid_out(rows) for n, rows in enumerate(tables, 1)}

    def sheet_names(self) -> list[str]:
        return list(self._sheets)

    def grid(self, sheet: str) -> Iterator[GridRow]:
        return enumerate(self._sheets[sheet], 1)

    def merges(self, sheet: str) -> list[Merge]:
        return []

    def _laid_out(self, rows: list[list[Cell]]) -> list[list[str]]:
        """A cell fills each row that it spans, and the first of its columns."""
        grid: list[dict[int, str]] = [{} for _ in rows]
        for number, cells in enumerate(rows):
            column = 0
            for tag, content in cells:
                while column in grid[number]:
                    column += 1
                spans = {way.lower(): max(int(n), 1) for way, n in _SPAN.findall(tag)}
                spanned, n_columns = (
                    grid[number : number + spans.get("row", 1)],
                    spans.get("col", 1),
                )
                self._charge(len(spanned) * n_columns)
                text = page_text(content)
                for row in spanned:
                    row |= dict.fromkeys(range(column, column + n_columns), "") | {column: text}
        widths = [max(row, default=-1) + 1 for row in grid]
        self._charge(sum(widths))
        return [[row.get(n, "") for n in range(w)] for row, w in zip(grid, widths, strict=True)]

    def _charge(self, n_cells: int) -> None:
        self._n_cells += n_cells
        self._context.check_whole(self._n_cells * _CELL_BYTES, self.label)


def _tables(page: str) -> Iterator[list[list[Cell]]]:
    """A table inside a cell is part of that cell. Closing tags may be left out."""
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
