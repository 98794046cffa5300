"""From a row and the roles of its columns to a document."""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from app.core.documents import MAX_ID_CHARS, Document
from app.core.errors import Problem, quoted
from app.readers.context import Notes, Row, Table, unreadable, unused_name
from app.readers.dates.spellings import parse_date
from app.readers.decoding import mended
from app.readers.documents.markup import cell_text
from app.readers.options import ReadAs
from app.readers.tables.roles import as_text

_SURROGATE = re.compile("[\ud800-\udfff]")
_JOINER = "\n\n"


class FoundRow(NamedTuple):
    place: str  # in the upload, for messages
    document: Document
    text_columns: list[str]


def documents_of(table: Table, notes: Notes) -> Iterator[FoundRow]:
    for row in table.rows(notes):
        for each in _documents_in(row, table.read_as, notes):
            each.document.text = mended(each.document.text, entities=table.has_entities)
            yield each


def _documents_in(row: Row, read_as: ReadAs, notes: Notes) -> Iterator[FoundRow]:
    """Yield the row, or with `split_answers` a copy for each answer, with the others blank."""
    if not read_as.split_answers:
        yield FoundRow(row.place, _to_document(row, read_as, notes), read_as.text_columns)
        return
    columns, question = read_as.text_columns, unused_name("question", row.cells)
    answered = [name for name in columns if as_text(row.cells.get(name)).strip()]
    if not answered:
        notes.count("unanswered_rows", "Rows with no answer are skipped", row.place)
    for name in answered:
        cells = row.cells | dict.fromkeys(columns, "") | {name: row.cells[name], question: name}
        document = _to_document(Row(row.place, cells), read_as, notes)
        if document.id is not None:
            document.id = checked_id(f"{document.id}:{columns.index(name) + 1}", row.place)
        yield FoundRow(row.place, document, [name])


def _to_document(row: Row, read_as: ReadAs, notes: Notes) -> Document:
    cells = storable(row.cells, row.place, notes)
    document = Document(cells=cells, tokens=row.tokens)
    used = {*read_as.text_columns}
    if row.tokens is None:
        used.add(_set_content(document, read_as, row.place, notes))
    if read_as.id_column is not None:
        document.id = checked_id(as_text(cells.get(read_as.id_column)).strip(), row.place)
        used.add(read_as.id_column)
        if document.id is None:
            notes.count("missing_ids", "Rows without an id are given one", row.place)
    if read_as.date_column is not None:
        written = as_text(cells.get(read_as.date_column)).strip()
        order, zone = read_as.date_order, read_as.time_zone
        document.date = parse_date(written, order, zone) if written else None
        if written and document.date is None:
            notes.count(
                "unreadable_dates",
                "Dates that cannot be read are kept as plain cells, so their rows have no date",
                f"{quoted(written)} at {row.place}",
            )
        else:
            used.add(read_as.date_column)
    document.metadata = {name: cell for name, cell in cells.items() if name not in used}
    return document


def checked_id(value: str, place: str) -> str | None:
    if len(value) > MAX_ID_CHARS:
        raise Problem(
            "invalid_request",
            f"The id at {place} has more than {MAX_ID_CHARS} characters. Use shorter ids.",
            field="id_column",
        )
    return value or None


def storable(value: Any, place: str, notes: Notes) -> Any:
    """Return `value` without what a JSON reply or an export cannot carry."""
    if isinstance(value, str):
        if value.isascii() or not _SURROGATE.search(value):
            return value
        notes.count(
            "lone_surrogates",
            "Lone surrogates, which are not text, were replaced with U+FFFD",
            place,
        )
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        clean = {storable(k, place, notes): storable(v, place, notes) for k, v in value.items()}
        if len(clean) < len(value):
            raise unreadable(f"Two keys at {place} differ only in characters that are not text.")
        return clean
    if isinstance(value, list):
        return [storable(item, place, notes) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        notes.count("not_a_number", "NaN and infinite numbers are stored as null", place)
        return None
    return value


def _set_content(document: Document, read_as: ReadAs, place: str, notes: Notes) -> str:
    """Set the text or tokens, and return the first column that they came from."""
    cells, columns = document.cells, read_as.text_columns or ["text"]
    if all(cells.get(name) is None for name in columns):
        # JSON may mix bare strings, tokens and objects in one array.
        others = (name for name in ("text", "tokens") if cells.get(name) is not None)
        columns = [next(others, columns[0])]
    if columns == ["tokens"] and _is_strings(cells.get("tokens")):
        document.tokens = cells["tokens"]
        return "tokens"
    parts = [_written(cells.get(name), name, place) for name in columns]
    parts = list(map(cell_text, parts)) if read_as.strip_html else parts
    text = parts[0] if len(parts) == 1 else _JOINER.join(filter(str.strip, parts))
    # In a table, the line ends inside a cell change with those of the file.
    document.text = re.sub(r"\r\n?", "\n", text) if read_as.header_row is not None else text
    if not text or text.isspace():
        if read_as.format == "pdf":
            notes.count(
                "no_text", "Documents with no text (a scan needs OCR first) are kept", place
            )
        else:
            notes.count("no_text", "Documents with no text are kept", place)
    return columns[0]


def _written(cell: Any, column: str, place: str) -> str:
    if _is_strings(cell):
        return "\n".join(cell)
    if isinstance(cell, dict | list):
        raise unreadable(
            f"At {place}, {quoted(column)} holds nested values, not text. Give one flat object "
            "for each document (in pandas, orient='records'), or set `text_columns`.",
            field="text_columns",
        )
    return as_text(cell)


def _is_strings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
