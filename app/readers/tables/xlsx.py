"""Excel workbooks, a row at a time.

openpyxl, even when read-only, holds all shared strings in memory. They are nearly all of a
workbook's text, and a file of a few megabytes can unpack to gigabytes of them.
"""

import posixpath
import re
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from zipfile import ZipFile

from app.core.documents import SheetText, SheetValue
from app.readers.archive import Event, open_zip, unpacked_size, xml_events
from app.readers.context import Notes, ReadContext, Row, Table, unreadable
from app.readers.source import CHUNK_BYTES, Source
from app.readers.tables.cells import GridRow
from app.readers.tables.workbooks import ALL_SHEETS, BUILT_IN_FORMATS, Merge, Workbook, number_text

WORKBOOK_PART = "xl/workbook.xml"
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_COLUMN_LETTERS = re.compile(r"[A-Z]{1,3}")
_MAX_ENTRIES = 100_000  # of sheets, relations or styles; Excel's own limits are lower
_MAX_MERGES = 2**20  # one for each row that a sheet can have
_MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')


def read_xlsx(source: Source, context: ReadContext, resources: ExitStack) -> Table:
    archive = resources.enter_context(open_zip(source, context.limits))
    context.unpack(unpacked_size(archive), source.label)
    strings = resources.enter_context(closing(sqlite3.connect("", check_same_thread=False)))
    book = _Workbook(archive, source.label, context, strings)
    table = book.read("xlsx")

    def rows(notes: Notes) -> Iterator[Row]:
        yield from table.rows(notes)
        for sheet, number in book.first_unsaved.items():
            if table.read_as.sheet in (sheet, ALL_SHEETS):
                notes.count(
                    "unsaved_formulas",
                    "Formulas with no saved result are blank (open the file and save it), from",
                    f"row {number} of {source.label}",
                )

    return replace(table, rows=rows)


class _Workbook(Workbook):
    def __init__(
        self, archive: ZipFile, label: str, context: ReadContext, strings: sqlite3.Connection
    ) -> None:
        """The shared strings go into `strings`, an unnamed database that spills to disk."""
        super().__init__(label, context)
        self._archive, self._strings = archive, strings
        self.first_unsaved: dict[str, int] = {}  # by sheet: the row of a formula with no result
        self._counts_from_1904 = self._has_formula = False
        self._formats: list[str] = []  # by style number
        parts = {}
        for _, relation in self._tags("xl/_rels/workbook.xml.rels", "Relationship"):
            part = posixpath.normpath(posixpath.join("/xl", relation.get("Target", "")))[1:]
            kind = relation.get("Type", "").rpartition("/")[2]
            parts[relation.get("Id", "") if kind == "worksheet" else kind] = part
        self._read_sheets(parts)
        if parts.get("styles") in archive.NameToInfo:
            self._read_formats(parts["styles"])
        strings.execute("CREATE TABLE strings (utf8)")
        if parts.get("sharedStrings") in archive.NameToInfo:
            events = self._events(parts["sharedStrings"])
            for tag, attributes, _ in events:
                if tag == "si" and attributes is not None:
                    utf8 = self._text_until("si", events).encode("utf-8", "surrogatepass")
                    strings.execute("INSERT INTO strings VALUES (?)", [utf8])

    def merges(self, sheet: str) -> list[Merge]:
        """Find merged cells in the raw bytes, which is many times faster than parsing."""
        found, tail = set[Merge](), b""
        if self.sheets[sheet] not in self._archive.NameToInfo:
            return []
        with self._archive.open(self.sheets[sheet]) as stream:
            while (chunk := stream.read(CHUNK_BYTES)) and len(found) < _MAX_MERGES:
                for letters, first, last in _MERGE.findall(tail + chunk):
                    found.add(Merge(int(first), int(last), _column(letters.decode())))
                tail = chunk[-64:]
        return [merge for merge in found if merge.last_row > merge.first_row]

    def grid(self, sheet: str) -> Iterator[GridRow]:
        limits = self._context.limits
        number = n_chars = n_sheet_chars = column = 0
        cells: list[str] = []
        events = self._events(self.sheets[sheet])
        try:
            for tag, attributes, _ in events:
                if tag == "c" and attributes is not None:
                    column = _column(attributes.get("r", "")) or column + 1
                    if value := self._value(attributes, self._text_until("c", events)):
                        n_chars += len(value)
                        self._check_row(number, column, n_chars)
                        cells += [""] * (column - len(cells))
                        cells[column - 1] = value
                    elif self._has_formula and attributes.get("t") != "str":
                        self.first_unsaved.setdefault(sheet, number)
                elif tag == "row" and attributes is not None:
                    number = int(attributes.get("r", number + 1))
                    cells, column, n_chars = [], 0, 0
                elif tag == "row":
                    # Any number of cells may point at one long string.
                    if (n_sheet_chars := n_sheet_chars + n_chars) > limits.max_unpacked_bytes:
                        self._context.unpack(n_sheet_chars, self.label)
                    yield number, cells
        except (ValueError, OverflowError):
            raise unreadable(f"Row {number} of {self.label} is damaged. Save it again.") from None

    def _check_row(self, number: int, column: int, n_chars: int) -> None:
        limits = self._context.limits
        if column > limits.max_columns:
            raise limits.exceeded("max_columns", f"The width of row {number} of {self.label}")
        if n_chars > limits.max_row_chars:
            raise limits.exceeded("max_row_chars", f"Row {number} of {self.label}")

    def _value(self, attributes: dict[str, str], text: str) -> str:
        kind = attributes.get("t", "n")
        if not text or kind not in ("s", "b", "n"):
            return SheetValue(text) if kind == "d" else SheetText(text)
        if kind == "s":
            query = "SELECT utf8 FROM strings WHERE rowid = ? + 1"
            [(utf8,)] = self._strings.execute(query, [int(text)])
            return SheetText(utf8.decode("utf-8", "surrogatepass"))
        if kind == "b":
            return SheetValue("FALSE" if text == "0" else "TRUE")
        style = int(attributes.get("s", 0))
        number_format = self._formats[style] if 0 <= style < len(self._formats) else ""
        return SheetValue(number_text(text, number_format, counts_from_1904=self._counts_from_1904))

    def _text_until(self, closing: str, events: Iterator[Event]) -> str:
        """A cell's or string's text: its runs joined, without its phonetic guide."""
        pieces, n_chars, is_guide = [], 0, False
        self._has_formula = False
        for tag, attributes, text in events:
            if tag == "rPh":
                is_guide = attributes is not None
            elif tag == "f":
                self._has_formula = True
            elif tag == closing:
                break
            elif text and attributes is None and tag in ("t", "v") and not is_guide:
                pieces.append(text)
                if (n_chars := n_chars + len(text)) > self._context.limits.max_row_chars:
                    raise self._context.limits.exceeded("max_row_chars", f"A cell of {self.label}")
        text = "".join(pieces)
        return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text

    def _read_sheets(self, parts: dict[str, str]) -> None:
        for tag, attributes in self._tags(WORKBOOK_PART, "sheet", "workbookPr"):
            relation = next((v for k, v in attributes.items() if k.endswith(":id")), "")
            if tag == "workbookPr":
                self._counts_from_1904 = attributes.get("date1904") in ("1", "true")
            elif relation in parts:
                name = attributes.get("name", "")
                self.sheets[name] = parts[relation]
                if attributes.get("state", "visible") != "visible":
                    self.hidden.add(name)

    def _read_formats(self, part: str) -> None:
        codes, is_in_cell_styles = dict(BUILT_IN_FORMATS), False
        for tag, attributes in self._tags(part, "numFmt", "cellXfs", "xf"):
            number = attributes.get("numFmtId", "")
            if tag == "numFmt":
                codes[number] = attributes.get("formatCode", "")
            elif tag == "cellXfs":
                is_in_cell_styles = True
            elif is_in_cell_styles:
                self._formats.append(codes.get(number, ""))

    def _tags(self, part: str, *wanted: str) -> Iterator[tuple[str, dict[str, str]]]:
        n_found = 0
        for tag, attributes, _ in self._events(part):
            if attributes is not None and tag in wanted:
                n_found += 1 + sum(map(len, attributes.values())) // 200
                if n_found > 2 * _MAX_ENTRIES:
                    raise unreadable(f"{self.label} has more sheets or styles than Excel allows.")
                yield tag, attributes

    def _events(self, part: str) -> Iterator[Event]:
        return xml_events(self._archive, part, self.label, self._context.limits)


def _column(reference: str) -> int:
    """Return a reference's column, such as 3 for C7, or 0 if it names none."""
    letters = _COLUMN_LETTERS.match(reference)
    number = 0
    for letter in letters[0] if letters else "":
        number = 26 * number + ord(letter) - ord("A") + 1
    return number
