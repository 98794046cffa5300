"""JSON and JSON Lines files: each string or object is a row."""

from collections.abc import Iterator
from typing import Any

from app.core.errors import Problem, quoted
from app.readers.context import Notes, ReadContext, Row, Table, unreadable
from app.readers.decoding import Text
from app.readers.options import ReadAs
from app.readers.tables import names
from app.readers.tables.json_stream import JsonStream


def read_json(text: Text, context: ReadContext) -> Table:
    """An array, an object around an array, or values one after another, whatever the name."""
    with text.open(newline=None) as stream:
        is_array = _stream(text, stream).peek() == "["
    wrapper_key = None if is_array else _find_wrapper_key(text)

    def rows(notes: Notes) -> Iterator[Row]:
        with text.open(newline=None) as stream:
            values = _stream(text, stream)
            while values.peek():
                if wrapper_key is not None:
                    yield from _wrapped_rows(values, wrapper_key, notes)
                elif is_array:
                    yield from _array_rows(values)
                else:
                    yield _row(values)

    name = "json" if is_array or wrapper_key is not None else "jsonl"
    return Table(ReadAs(format=name, encoding=text.encoding), rows)


def flatten(record: dict[str, Any]) -> dict[str, Any]:
    """Gives each entry of a `metadata` object a column of its own, where it stood."""
    if not isinstance(record.get("metadata"), dict):
        return record
    cells = {}
    for key, value in record.items():
        if key != "metadata":
            cells[key] = value
            continue
        for name, inner in value.items():
            column = name
            while column in ("id", "text", "tokens", "date") or column in record or column in cells:
                column = f"metadata.{column}"
            cells[column] = inner
    return cells


def _stream(text: Text, stream: Any) -> JsonStream:
    return JsonStream(stream, text.source.label, text.limits, is_lenient=True)


def _find_wrapper_key(text: Text) -> str | None:
    """The key of the documents in `{"data": [...]}`, or None if the object is itself a row."""
    sizes: dict[str | None, int] = {None: 0}  # of each list, and of the longest string
    with text.open(newline=None) as stream:
        values = _stream(text, stream)
        if values.peek() != "{":
            return None
        for key in values.fields():
            if values.peek() != "[":
                if isinstance(value := values.value(), str):
                    if names.plain(key) in names.TEXT:
                        return None
                    sizes[None] = max(sizes[None], len(value))
            elif key in ("documents", "tokens"):
                return key if key == "documents" else None
            elif len(sizes) <= text.limits.max_columns:
                sizes[key] = sum(len(str(values.value())) for _ in values.items())
            else:
                return None
        return None if values.peek() else max(sizes, key=sizes.__getitem__)


def _wrapped_rows(values: JsonStream, wrapper_key: str, notes: Notes) -> Iterator[Row]:
    for key in values.fields():
        if key == wrapper_key:
            yield from _array_rows(values)
            continue
        notes.count(f"Only {quoted(wrapper_key)} was read, and not the key", quoted(key))
        if values.peek() == "[":
            values.skip_array()
        else:
            values.value()


def _array_rows(values: JsonStream) -> Iterator[Row]:
    for _ in values.items():
        yield _row(values)


def _row(values: JsonStream) -> Row:
    place = values.place()
    value = values.value()
    if isinstance(value, dict):
        return Row(place, flatten(value))
    if value is None or isinstance(value, str):
        return Row(place, {"text": value})
    if isinstance(value, list) and all(isinstance(token, str) for token in value):
        return Row(place, {"tokens": value})
    raise _not_a_document(place, value)


def _not_a_document(place: str, value: Any) -> Problem:
    return unreadable(
        f"{place} holds {quoted(value)}, which is no document. "
        "Give a string, an object or a list of tokens."
    )
