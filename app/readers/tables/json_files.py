"""JSON and JSON Lines files: each string or object is a row."""

from collections.abc import Iterator
from typing import Any

from app.core.errors import quoted
from app.readers.context import Notes, ReadContext, Row, Table, unreadable
from app.readers.decoding import Text
from app.readers.options import ReadAs
from app.readers.tables import names
from app.readers.tables.json_stream import JsonStream, open_json

_ENVELOPE = {"type", "id", "attributes", "relationships", "links"}


def read_json(text: Text, context: ReadContext) -> Table:
    """Read an array, an object around an array, or values one after another, whatever the name."""
    with open_json(text) as values:
        is_array = values.peek() == "["
    lists = [] if is_array else _lists_of_documents(text)

    def rows(notes: Notes) -> Iterator[Row]:
        with open_json(text) as values:
            while values.peek():
                if lists:
                    yield from _wrapped_rows(values, lists, notes)
                elif is_array:
                    yield from _array_rows(values)
                else:
                    yield _row(values)

    name = "json" if is_array or lists else "jsonl"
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


def _lists_of_documents(text: Text) -> list[str]:
    """Return the keys of the rows' lists, as in `{"data": [...]}`, or none if it is itself a row.

    They are the longest list and any others of like objects, such as `train` and `test`.
    """
    sizes: dict[str | None, int] = {None: 0}  # of each list, and of the longest string
    shapes: dict[str | None, set[str]] = {}  # the keys of each list's first object
    with open_json(text) as values:
        if values.peek() != "{":
            return []
        for key in values.fields():
            if values.peek() != "[":
                if isinstance(value := values.value(), str):
                    if names.plain(key) in names.TEXT:
                        return []
                    sizes[None] = max(sizes[None], len(value))
            elif key in ("documents", "tokens") or len(sizes) > text.limits.max_columns:
                return [key] if key == "documents" else []
            else:
                sizes[key] = 0
                for _ in values.items():
                    sizes[key] += len(str(item := values.value()))
                    if isinstance(item, dict) and key not in shapes:
                        shapes[key] = set(item)
        if values.peek() or (longest := max(sizes, key=sizes.__getitem__)) is None:
            return []
    return [key for key in shapes if key and shapes[key] == shapes.get(longest)] or [longest]


def _wrapped_rows(values: JsonStream, lists: list[str], notes: Notes) -> Iterator[Row]:
    for key in values.fields():
        if key in lists:
            for row in _array_rows(values):
                yield row._replace(cells={"list": key} | row.cells) if lists[1:] else row
            continue
        notes.count(
            "unread_keys", "Only {keys!r} was read, and not the key", quoted(key), keys=lists
        )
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
        return Row(place, flatten(_without_envelope(value)))
    if value is None or isinstance(value, str):
        return Row(place, {"text": value})
    if isinstance(value, list) and all(isinstance(token, str) for token in value):
        return Row(place, {"tokens": value})
    raise unreadable(
        f"{place} holds {quoted(value)}, which is no document. "
        "Give a string, an object or a list of tokens."
    )


def _without_envelope(record: dict[str, Any]) -> dict[str, Any]:
    """Lift the fields out of `attributes`, where JSON:API (as in App Store Connect) puts them."""
    inner = record.get("attributes")
    if isinstance(inner, dict) and _ENVELOPE.issuperset(record) and _ENVELOPE.isdisjoint(inner):
        return {key: cell for key, cell in record.items() if key != "attributes"} | inner
    return record
