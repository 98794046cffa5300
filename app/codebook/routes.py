"""Reading a file of codes into the `codebook` that a training takes."""

from collections import Counter
from typing import Any

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field, TypeAdapter, ValidationError

from app.codebook.codes import Code, Codebook
from app.codebook.sheet_columns import Entry
from app.codebook.sheets import entries_of
from app.codebook.spelling import name_key
from app.core.errors import quoted
from app.core.limits import Limits
from app.corpora.upload.receiving import Upload, file_body, receive
from app.http.access import UPLOAD
from app.http.routing import Ctx, api_router
from app.http.schemas import Warned, invalid
from app.readers.context import ReadContext, unreadable

router = api_router("Models")

_OWN = {"description", "label"}  # Two rows that differ in these are two codes.


class CodebookReply(Warned):
    codebook: list[Code] = Field(description="To send as a training's `codebook`.")


@router.post("/codebooks/read", openapi_extra=file_body("sheet", "encoding", "delimiter"))
@UPLOAD
async def read_codebook(context: Ctx, request: Request) -> CodebookReply:
    """The codes in a sheet, a JSON file, or a text with one on each line. Nothing is stored."""
    async with receive(request, context.settings, {}) as upload:
        return await run_in_threadpool(read_codes, upload, context.settings)


def read_codes(upload: Upload, limits: Limits) -> CodebookReply:
    manifest = upload.manifest
    if len(manifest.files) > 1:
        raise invalid("file", "send one file only.")
    source = manifest.files[0].source(upload.spool)
    context = ReadContext(manifest.fields.model_copy(update={"header_row": 0}), limits)
    entries = _joined(entries_of(source, context), source.label)
    if len(entries) > limits.max_topics:
        raise limits.exceeded("max_topics", f"The number of codes, {len(entries):,},", field="file")
    try:
        codes = TypeAdapter[list[Code]](Codebook).validate_python([e.fields for e in entries])
    except ValidationError as error:
        fault = error.errors()[0]
        place, cause = fault["loc"], fault["msg"].removeprefix("Value error, ")
        if place:
            cause = f"the `{place[1]}` in row {entries[int(place[0])].row} is refused. {cause}"
        raise unreadable(f"In {source.label}, {cause}.", field="file") from None
    return CodebookReply(codebook=codes, warnings=context.notes.sentences())


def _joined(entries: list[Entry], label: str) -> list[Entry]:
    """Further rows of a code add examples. A name that several themes have gets its theme's."""
    codes: dict[tuple[str, str], Entry] = {}
    latest: dict[str, Any] | None = None
    for entry in entries:
        row, fields = entry
        if "name" in fields:
            key = name_key(fields.get("theme", "")), name_key(fields["name"])
            latest = codes.setdefault(key, entry).fields
        elif latest is None or fields.keys() - {"theme", "examples"}:
            raise unreadable(f"In {label}, row {row} has no name for its code.", field="file")
        if latest is not fields:
            if any(latest.setdefault(k, fields[k]) != fields[k] for k in fields.keys() & _OWN):
                twice = f"row {row} is the second code called {quoted(latest['name'])}"
                raise unreadable(f"In {label}, {twice}. Give each its own name.", field="file")
            latest["examples"] += fields["examples"]
    themes: dict[str, str] = {}  # each one's first spelling
    names = Counter(name for _, name in codes)
    numbers = Counter(entry.fields.get("label") for entry in codes.values())
    for (theme, name), (_, fields) in codes.items():
        if theme:
            fields["theme"] = themes.setdefault(theme, fields["theme"])
        if theme and names[name] > 1:
            fields["name"] = f"{fields['theme']}: {fields['name']}"
        if numbers[fields.get("label")] > 1:  # Each theme's list starts again at 1.
            fields.pop("label", None)
    return list(codes.values())
