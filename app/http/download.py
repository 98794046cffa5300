"""A file as a streamed reply."""

import json
from collections.abc import Generator, Sequence
from typing import Any, Literal

from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from app.core.notices import Notice

Format = Literal["csv", "xlsx", "jsonl"]
Kind = Format | Literal["html", "zip"]
Chunks = Generator[bytes, None, None]

CHUNK_BYTES = 2**18

_MEDIA_TYPES: dict[Kind, str] = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "jsonl": "application/x-ndjson",
    "html": "text/html",
    "zip": "application/zip",
}
_HEADERS = {
    "Slda-Model-Id": "The model, with any alias resolved.",
    "Slda-Warnings": "For a file: a JSON list of what was cut, renamed or left out, if anything.",
    "Slda-Warning-Details": "Their `warning_details`, each without its `message`.",
}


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
