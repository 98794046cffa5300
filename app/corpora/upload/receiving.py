"""Taking in an upload's body. It goes to a temporary file, so that its size costs no memory.

FastAPI cannot describe a body that is streamed, so `upload_bodies` does that for OpenAPI.
"""

import hashlib
import json
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import IO, Any, NamedTuple

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from app.core.errors import Problem, quoted
from app.core.limits import Limits
from app.corpora.schemas import JsonFields, UploadFields
from app.corpora.upload.json_body import read_json_fields
from app.http.problems import validating
from app.http.routing import with_size_limit
from app.http.schemas import DocumentObject, invalid
from app.readers.source import Source

_STEP_BYTES = 2**20
_MAX_FIELDS_BYTES = 2**20  # of all the fields that are not files
_MAX_HEADER_BYTES = 2**13

_FILE = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}
_EXAMPLE = {
    "documents": [
        "The parcel has not arrived, and tracking shows nothing.",
        "The courier left my parcel at the wrong address.",
        "Tracking says that the courier has had my parcel for a week.",
        "I forgot my password and cannot sign in.",
        "The link to reset my password has expired.",
        "My discount code does not work at checkout.",
        "Checkout says that the discount code has expired.",
        "The lamp arrived broken, in a crushed box.",
        "The box was torn and the vase is broken.",
        "Please cancel my subscription.",
        "My subscription renewed, but I wanted to cancel it.",
        "Where is my refund? The payment was taken twice.",
        {
            "text": "I was charged twice. Please refund the second payment.",
            "date": "2025-12-31",
            "metadata": {"channel": "email"},
        },
    ]
}


class Part(NamedTuple):
    name: str
    start: int  # in the spool
    size: int

    def source(self, spool: IO[bytes]) -> Source:
        return Source.of_range(self.name, spool, self.start, self.size)


class Manifest(BaseModel):
    """What an upload's spool holds, and how to read it. A job keeps it as its payload."""

    fields: UploadFields
    is_json: bool
    files: list[Part]
    vocabulary: Part | None = None


class Upload(NamedTuple):
    manifest: Manifest
    spool: IO[bytes]
    fingerprint: str = ""  # of the content; a multipart boundary differs from try to try


@asynccontextmanager
async def receive(
    request: Request, limits: Limits, overrides: dict[str, Any]
) -> AsyncIterator[Upload]:
    """`overrides` are upload fields that came in the query."""
    media_type, parameters = parse_options_header(request.headers.get("content-type"))
    media_type = media_type.lower()
    with tempfile.TemporaryFile() as spool:
        if media_type == b"multipart/form-data":
            try:
                form = _Form(parameters.get(b"boundary"), spool, limits)
                await _copy_body(request, form.write, limits)
            except FormParserError as error:
                raise _malformed(str(error)) from None
            manifest = form.manifest()
        elif media_type == b"application/json" or media_type.endswith(b"+json"):
            await _copy_body(request, spool.write, limits)
            body = Part("the body", 0, spool.tell())
            fields = await run_in_threadpool(read_json_fields, body.source(spool), limits)
            manifest = Manifest(fields=fields, is_json=True, files=[body])
        else:
            raise Problem(
                "unsupported_media_type",
                f"The body's Content-Type is {quoted(media_type.decode('latin-1'))}. Send "
                "application/json, or files as multipart/form-data (curl -F file=@tickets.csv).",
            )
        manifest.fields = manifest.fields.model_copy(update=overrides)
        described = json.dumps(manifest.model_dump(exclude_defaults=True))
        spool.seek(0)
        digest = await run_in_threadpool(hashlib.file_digest, spool, "sha256")
        yield Upload(manifest, spool, digest.hexdigest() + described)


async def _copy_body(request: Request, write: Callable[[bytes], int], limits: Limits) -> None:
    pending = bytearray()
    async for chunk in with_size_limit(request, limits, "max_upload_bytes").stream():
        pending += chunk
        if len(pending) >= _STEP_BYTES:
            await run_in_threadpool(write, bytes(pending))
            pending.clear()
    await run_in_threadpool(write, bytes(pending))


class _Form:
    """Parses a multipart body.

    Starlette's parser holds a megabyte of each file, for 1,000 files.
    """

    def __init__(self, boundary: bytes | None, spool: IO[bytes], limits: Limits) -> None:
        self._spool, self._limits = spool, limits
        self._fields: dict[str, Any] = {}
        self._files: dict[str, list[Part]] = {"file": [], "vocabulary": []}
        self._headers, self._value = bytearray(), bytearray()
        self._field = self._filename = ""
        self._start = self._n_field_bytes = 0
        self._has_ended = False
        if not boundary:
            raise _malformed("its Content-Type has no boundary")
        self.write = MultipartParser(
            boundary,
            {
                "on_header_field": self._add_to_headers,
                "on_header_value": self._add_to_headers,
                "on_header_end": lambda: self._headers.extend(b"\n"),
                "on_headers_finished": self._begin_part,
                "on_part_data": self._add_to_part,
                "on_part_end": self._end_part,
                "on_end": self._end,
            },
        ).write

    def manifest(self) -> Manifest:
        if not self._has_ended:
            raise _malformed("it ends before its last boundary")
        with validating():
            fields = UploadFields(**self._fields)
        files, vocabularies = self._files["file"], self._files["vocabulary"]
        if not files:
            raise invalid("file", "send one or more files in this field (curl -F file=@data.csv).")
        if len(vocabularies) > 1:
            raise invalid("vocabulary", "send one file only.")
        vocabulary = vocabularies[0] if vocabularies else None
        return Manifest(fields=fields, is_json=False, files=files, vocabulary=vocabulary)

    def _add_to_headers(self, data: bytes, start: int, end: int) -> None:
        self._headers += data[start:end]
        if len(self._headers) > _MAX_HEADER_BYTES:
            raise _malformed("a part's headers are too long")

    def _begin_part(self) -> None:
        header = b"content-disposition"
        lines = [line for line in self._headers.split(b"\n") if line.lower().startswith(header)]
        _, parameters = parse_options_header(bytes(lines[0][len(header) :]) if lines else None)
        self._field = parameters.get(b"name", b"").decode(errors="replace")
        self._filename = parameters.get(b"filename", b"").decode(errors="replace")
        if self._field not in self._files and self._field not in UploadFields.model_fields:
            known = ", ".join([*self._files, *UploadFields.model_fields])
            raise invalid(self._field[:80], f"unknown field. An upload takes {known}.")
        self._headers.clear()
        self._value.clear()
        self._start = self._spool.tell()

    def _add_to_part(self, data: bytes, start: int, end: int) -> None:
        if self._field in self._files:
            self._spool.write(data[start:end])
            return
        self._value += data[start:end]
        self._n_field_bytes += end - start
        if self._n_field_bytes > _MAX_FIELDS_BYTES:
            raise invalid(self._field, "too long. Documents go in the field `file`.")

    def _end_part(self) -> None:
        # A browser sends the inputs that were left alone, as empty values and nameless files.
        if self._field in self._files:
            if (size := self._spool.tell() - self._start) or self._filename:
                self._add_file(Part(self._filename or self._field, self._start, size))
        elif value := self._value.decode(errors="replace"):
            if self._field == "text_columns":
                self._fields.setdefault(self._field, []).append(value)
            elif self._fields.setdefault(self._field, value) != value:
                raise invalid(self._field, "give it once only.")

    def _add_file(self, part: Part) -> None:
        self._files[self._field].append(part)
        if len(self._files[self._field]) > self._limits.max_archive_files:
            raise self._limits.exceeded("max_archive_files", "The number of files", field="file")

    def _end(self) -> None:
        self._has_ended = True


def _malformed(cause: str) -> Problem:
    return Problem("malformed_request", f"The multipart body cannot be parsed: {cause}.")


def upload_bodies(name: str | None = None) -> dict[str, Any]:
    example = ({"name": name} if name else {}) | _EXAMPLE
    content = {
        "application/json": {"schema": _json_schema(), "example": example},
        "multipart/form-data": {"schema": _form_schema()},
    }
    return {"requestBody": {"required": True, "content": content}}


def file_body(*fields: str) -> dict[str, Any]:
    """For a route that takes one file, and these of an upload's fields."""
    known = _form_schema()["properties"]
    schema = _object("OneFile", {"file": _FILE} | {name: known[name] for name in fields}, "file")
    return {
        "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}
    }


def _json_schema() -> dict[str, Any]:
    documents = {
        "type": "array",
        "minItems": 1,
        "items": {"anyOf": [{"type": "string"}, DocumentObject.model_json_schema()]},
        "description": "Each a string or an object. Missing ids are generated.",
    }
    properties = {"documents": documents, **JsonFields.model_json_schema()["properties"]}
    return _object("JsonUpload", properties, "documents")


def _form_schema() -> dict[str, Any]:
    files = {
        "file": {"type": "array", "minItems": 1, "items": _FILE, "description": "One or more."},
        "vocabulary": {**_FILE, "description": "For count formats: the words, one a line."},
    }
    fields = UploadFields.model_json_schema()["properties"]
    return _object("FileUpload", files | {k: _form_field(v) for k, v in fields.items()}, "file")


def _form_field(schema: dict[str, Any]) -> dict[str, Any]:
    """A form says null with an empty value. Without a default, the docs page sends "string"."""
    if "anyOf" not in schema:
        return schema
    given, description = schema["anyOf"][0], schema.get("description", "")
    if given["type"] == "array":
        return {**given, "description": description, "default": []}
    empty = {"type": "string", "const": ""}
    return {"anyOf": [given, empty], "description": description, "default": ""}


def _object(title: str, properties: dict[str, Any], required: str) -> dict[str, Any]:
    return {
        "title": title,
        "type": "object",
        "properties": properties,
        "required": [required],
        "additionalProperties": False,
    }
