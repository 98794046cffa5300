"""The body `{"name", "documents": [...]}`, read a document at a time."""

import io
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

from app.core.documents import Document
from app.core.errors import Problem, quoted
from app.core.limits import Limits
from app.corpora.schemas import JsonFields, UploadFields
from app.http.problems import validating
from app.http.schemas import DocumentObject, invalid
from app.readers.context import Notes, ReadContext
from app.readers.dates.spellings import parse_date
from app.readers.options import DateOrder, ReadAs
from app.readers.source import Source
from app.readers.tables.json_files import flatten
from app.readers.tables.json_stream import JsonStream
from app.readers.tables.records import FoundRow, storable


def read_json_fields(body: Source, limits: Limits) -> UploadFields:
    """Read the fields in a pass of their own, since they may follow the documents."""
    given: dict[str, Any] = {}
    with _open(body, limits) as stream:
        if stream.peek() != "{":
            raise invalid("body", 'send an object: {"documents": [...]}.')
        for key in stream.fields():
            if key in given or key not in (*JsonFields.model_fields, "documents"):
                raise invalid(key[:80], "given twice." if key in given else "unknown field.")
            if key != "documents":
                given[key] = stream.value()
            elif stream.peek() == "[":
                given[key] = stream.skip_array()
            else:
                raise invalid(key, "give a list of strings or objects.")
        stream.expect_end()
    if not given.pop("documents", 0):
        raise invalid("documents", "give at least one document.")
    with validating():
        return UploadFields(**JsonFields(**given).model_dump())


class JsonReading:
    """Like `Reading`, but strict. A program wrote this body, so nothing is guessed."""

    def __init__(self, body: Source, context: ReadContext) -> None:
        self.context = context
        inherited = context.earlier.date_order if context.earlier else None
        order = context.options.date_order or inherited
        self.read_as = ReadAs(
            format="json", encoding="utf-8", text_columns=["text"], date_order=order
        )
        self._body = body

    def documents(self) -> Generator[FoundRow, None, None]:
        read_as, notes = self.read_as, self.context.notes
        with _open(self._body, self.context.limits) as stream:
            for key in stream.fields():
                if key != "documents":
                    stream.value()
                    continue
                for index, _ in enumerate(stream.items()):
                    document = _document(stream.value(), index, read_as.date_order, notes)
                    if document.id is not None:
                        read_as.id_column = "id"
                    if document.date is not None:
                        read_as.date_column = "date"
                    yield FoundRow(f"documents[{index}]", document, ["text"])


def _cells(record: dict[str, Any]) -> dict[str, Any]:
    order = ("id", "text", "tokens", "date", "metadata")
    return flatten({key: record[key] for key in order if record.get(key) is not None})


def _document(value: Any, index: int, order: DateOrder | None, notes: Notes) -> Document:
    place = f"documents[{index}]"
    value = storable(value, place, notes)
    if isinstance(value, str):
        return Document(text=value, cells={"text": value})
    if not isinstance(value, dict):
        raise invalid(place, f"give a string or an object, not {quoted(value)}.")
    with validating("documents", index):
        given = DocumentObject.model_validate(value)
    return Document(
        id=None if given.id in (None, "") else str(given.id),
        text=given.text or "",
        tokens=given.tokens,
        date=_date(given.date, order, f"{place}.date") if given.date else None,
        metadata=given.metadata or {},
        cells=_cells(value),
    )


def _date(written: str, order: DateOrder | None, field: str) -> str:
    if (date := parse_date(written, order)) is not None:
        return date
    if order is None and parse_date(written, "dmy"):
        raise Problem(
            "invalid_request",
            f"{field}: {quoted(written)} could be day-first or month-first. "
            "Write it as 2024-03-31, or set `date_order` to `dmy` or `mdy`.",
            field="date_order",
        )
    raise invalid(field, f"{quoted(written)} is not a date. Write it as 2024-03-31 or RFC 3339.")


@contextmanager
def _open(body: Source, limits: Limits) -> Iterator[JsonStream]:
    try:
        with io.TextIOWrapper(body.open(), "utf-8", newline="") as text:
            yield JsonStream(text, "the body", limits, is_lenient=False)
    except UnicodeDecodeError:
        raise invalid("body", "JSON must be UTF-8. Send other encodings as a file.") from None
