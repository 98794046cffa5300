"""A file as a streamed reply, and rows as CSV in which no cell is a formula."""

import csv
import io
import json
import re
from collections.abc import Generator, Iterable, Sequence
from typing import Annotated, Any, Literal

from fastapi.responses import StreamingResponse
from pydantic import Field
from starlette.types import Receive, Scope, Send

from app.core.documents import SheetValue
from app.core.notices import Notice

Format = Literal["csv", "xlsx", "jsonl", "parquet"]
Kind = Format | Literal["html", "zip"]
Chunks = Generator[bytes, None, None]

CHUNK_BYTES = 2**18

_MEDIA_TYPES: dict[Kind, str] = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "jsonl": "application/x-ndjson",
    "parquet": "application/vnd.apache.parquet",
    "html": "text/html",
    "zip": "application/zip",
}
_HEADERS = {
    "Slda-Model-Id": "The model, with any alias resolved.",
    "Slda-Warnings": "For a file: a JSON list of what was cut, renamed or left out, if anything.",
    "Slda-Warning-Details": "Their `warning_details`, each without its `message`.",
}

DelimiterName = Literal["comma", "semicolon", "tab"]
DecimalMark = Annotated[
    Literal["point", "comma"] | None,
    Field(description="For CSV. By default a comma if the delimiter is `semicolon`."),
]

_DELIMITERS: dict[DelimiterName, str] = {"comma": ",", "semicolon": ";", "tab": "\t"}
# Spreadsheets skip leading blanks, and in East Asian locales also accept the full-width signs.
_FORMULA_START = re.compile(r"[\t\r]|[\s\x00\ufeff]*+[=+\-@＝＋－＠]")
_PLAIN_NUMBER = re.compile(r" *+[+-][.,]?\d[\d.,]*+([eE][+-]?\d++)?%? *+", re.ASCII)


class Download(StreamingResponse):
    """If `chunks` fails, the connection breaks, so that half a file never passes for a whole."""

    def __init__(
        self, chunks: Chunks, name: str, kind: Kind, model_id: str, warnings: Sequence[Notice] = ()
    ) -> None:
        headers = {
            "Content-Disposition": f'attachment; filename="{name}.{kind}"',
            "Slda-Model-Id": model_id,
        }
        if warnings:
            # Gateways allow few bytes of headers, so the sentences are not sent twice.
            brief = [{k: v for k, v in w.details.items() if k != "message"} for w in warnings]
            headers["Slda-Warnings"] = json.dumps(list(warnings))
            headers["Slda-Warning-Details"] = json.dumps(brief)
        super().__init__(chunks, headers=headers, media_type=_MEDIA_TYPES[kind])
        self._chunks = chunks

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._chunks.close()  # at once, though the client has hung up


def documented(*kinds: Kind) -> dict[int | str, dict[str, Any]]:
    """The OpenAPI `responses` of a route that gives a `Download`."""
    file = {"schema": {"type": "string", "format": "binary"}}
    headers = {
        name: {"description": meaning, "schema": {"type": "string"}}
        for name, meaning in _HEADERS.items()
    }
    return {200: {"content": {_MEDIA_TYPES[kind]: file for kind in kinds}, "headers": headers}}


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
