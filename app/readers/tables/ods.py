"""OpenDocument spreadsheets, read whole. Each cell is saved with its value and as it is shown."""

import math
import re
from collections.abc import Iterator

from app.core.documents import SheetText, SheetValue
from app.readers.archive import Event, open_zip, xml_events
from app.readers.context import ReadContext, Table, library_faults
from app.readers.source import Source
from app.readers.tables.cells import GridRow
from app.readers.tables.workbooks import Merge, Workbook, number_text

ODS_TYPE = b"application/vnd.oasis.opendocument.spreadsheet"
_CELLS = ("table-cell", "covered-table-cell")
_CELL_BYTES = 8  # of a cell that is blank, or that repeats another
_CHARACTERS = {"tab": "\t", "line-break": "\n"}
_DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M([\d.]+)S")


def read_ods(source: Source, context: ReadContext) -> Table:
    book = _Workbook(source.label, context)
    with open_zip(source, context.limits) as archive, library_faults(source.label, "a workbook"):
        size = archive.getinfo("content.xml").file_size
        context.unpack(size, source.label)
        context.check_whole(size, source.label)
        book.load(xml_events(archive, "content.xml", source.label, context.limits))
    return book.read("ods")


class _Workbook(Workbook):
    def __init__(self, label: str, context: ReadContext) -> None:
        super().__init__(label, context)
        self._merges: dict[str, list[Merge]] = {}

    def grid(self, sheet: str) -> Iterator[GridRow]:
        return ((n, cells.copy()) for numbers, cells in self.sheets[sheet] for n in numbers)

    def merges(self, sheet: str) -> list[Merge]:
        return self._merges[sheet]

    def load(self, events: Iterator[Event]) -> None:
        hiding_styles, style, sheet, numbers = set(), "", "", range(1, 1)
        for tag, attributes, _ in events:
            if attributes is None:
                continue
            given = _local(attributes)
            if tag == "style":
                style = given.get("name", "")
            elif tag == "table-properties" and given.get("display") == "false":
                hiding_styles.add(style)
            elif tag == "table":
                sheet, numbers = given.get("name", ""), range(1, 1)
                self.sheets[sheet], self._merges[sheet] = [], []
                self.hidden |= {sheet} if given.get("style-name") in hiding_styles else set()
            elif tag == "table-row":
                numbers = range(numbers.stop, numbers.stop + _count(given, "number-rows-repeated"))
                if cells := self._cells(events, numbers, self._merges[sheet]):
                    self.sheets[sheet].append((numbers, cells))

    def _cells(self, events: Iterator[Event], numbers: range, merges: list[Merge]) -> list[str]:
        cells, column = list[str](), 0
        for tag, attributes, _ in events:
            if tag == "table-row":
                break
            if tag not in _CELLS or attributes is None:
                continue
            given = _local(attributes)
            n_columns = _count(given, "number-columns-repeated")
            if cell := _value(given, self._shown_text(events)):
                n_new = column + n_columns - len(cells)
                self._weigh(len(numbers) * (n_new * _CELL_BYTES + n_columns * len(cell)))
                cells += [""] * (n_new - n_columns) + [cell] * n_columns
            if (n_spanned := _count(given, "number-rows-spanned")) > 1:
                merges.append(Merge(numbers[0], numbers[0] + n_spanned - 1, column + 1))
            column += n_columns
        return cells

    def _shown_text(self, events: Iterator[Event]) -> str:
        """A cell's own paragraphs, without those of a comment or a drawing in it."""
        pieces, inside = [], list[str]()
        for tag, attributes, text in events:
            is_own = inside[:1] == ["p"]
            pieces += [text] if is_own else []
            if attributes is None:
                if not inside:
                    break
                pieces += ["\n"] if inside.pop() == "p" and not inside else []
                continue
            inside.append(tag)
            if is_own and tag == "s":
                self._weigh(n_spaces := _count(_local(attributes), "c"))
                pieces.append(" " * n_spaces)
            elif is_own:
                pieces.append(_CHARACTERS.get(tag, ""))
        return "".join(pieces).removesuffix("\n")


def _local(attributes: dict[str, str]) -> dict[str, str]:
    return {key.rpartition(":")[2]: value for key, value in attributes.items()}


def _count(given: dict[str, str], name: str) -> int:
    return max(int(given.get(name, 1)), 1)


def _value(given: dict[str, str], text: str) -> str:
    """Return a cell as the same cell of an xlsx file would be read."""
    kind = given.get("value-type")
    if kind in ("float", "percentage", "currency") and "value" in given:
        return SheetValue(_number(given["value"], text, is_percentage=kind == "percentage"))
    if kind == "date" and "date-value" in given:
        return SheetValue(given["date-value"][:19].replace("T", " ").removesuffix(" 00:00:00"))
    if kind == "time" and (parts := _DURATION.fullmatch(given.get("time-value", ""))):
        seconds = 3600 * int(parts[2]) + 60 * int(parts[3]) + float(parts[4])
        return SheetValue(parts[1] + number_text(repr(seconds / 86_400), "h"))
    if kind == "boolean":
        return SheetValue(given.get("boolean-value", text).upper())
    return SheetText(text or given.get("string-value", ""))


def _number(digits: str, text: str, *, is_percentage: bool) -> str:
    """Return a number as it is shown if that is exact, but always with a decimal point."""
    if text in ("TRUE", "FALSE"):  # LibreOffice saves Excel's booleans as numbers
        return text
    pointed = re.sub(r"\s+%", "%", text).replace(",", ".")
    if re.fullmatch(r"-?\d+(?:\.\d+)?%?", pointed):
        number = float(pointed.rstrip("%")) / (100 if pointed.endswith("%") else 1)
        if math.isclose(number, float(digits), rel_tol=1e-15):
            return pointed
    if re.fullmatch(r"\d+(?:-\d+)+", text) and text.replace("-", "").lstrip("0") == digits:
        return text
    return number_text(digits, "0%" if is_percentage else "")
