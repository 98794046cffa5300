"""Rows as CSV in which no cell is a formula."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from app.core.documents import SheetValue
from app.http.download import CHUNK_BYTES, Chunks

DelimiterName = Literal["comma", "semicolon", "tab"]
DecimalMark = Annotated[
    Literal["point", "comma"] | None,
    Field(description="For CSV. By default a comma if the delimiter is `semicolon`."),
]

_DELIMITERS: dict[DelimiterName, str] = {"comma": ",", "semicolon": ";", "tab": "\t"}
# Spreadsheets skip leading blanks, and in East Asian locales also accept the full-width signs.
_FORMULA_START = re.compile(r"[\t\r]|[\s\x00\ufeff]*+[=+\-@＝＋－＠]")
_PLAIN_NUMBER = re.compile(r" *+[+-][.,]?\d[\d.,]*+([eE][+-]?\d++)?%? *+", re.ASCII)


def csv_chunks(
    rows: Iterable[Sequence[Any]],
    delimiter: DelimiterName = "comma",
    decimal: DecimalMark = None,
    *,
    bom: bool = True,
) -> Chunks:
    """Without the byte order mark, Excel takes UTF-8 for its local code page."""
    buffer = io.StringIO()
    buffer.write("\ufeff" * bom)
    writer = csv.writer(buffer, delimiter=_DELIMITERS[delimiter])
    has_comma = decimal == "comma" if decimal else delimiter == "semicolon"
    spell = _with_decimal_comma if has_comma else cell_text
    for row in rows:
        writer.writerow([inert(spell(cell)) for cell in row])
        if buffer.tell() >= CHUNK_BYTES:
            yield buffer.getvalue().encode()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue().encode()


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if type(cell) in (int, float):
        return repr(cell)
    return "" if cell is None else json.dumps(cell, ensure_ascii=False)


def _with_decimal_comma(cell: Any) -> str:
    text = cell_text(cell)
    return text.replace(".", ",") if isinstance(cell, float | SheetValue) else text


def inert(text: str) -> str:
    """With an apostrophe in front, if a spreadsheet would otherwise compute it."""
    if _FORMULA_START.match(text) and not _PLAIN_NUMBER.fullmatch(text):
        return f"'{text}"
    return text
