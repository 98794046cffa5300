"""Records as JSON Lines."""

import json
from collections.abc import Iterable
from typing import Any

from app.http.download import CHUNK_BYTES, Chunks

# JSON allows these inside a string, but many programs split lines at them.
_LINE_BREAKS = "\x85\u2028\u2029"


def json_lines_chunks(records: Iterable[dict[str, Any]]) -> Chunks:
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    chunk = bytearray()
    for record in records:
        line = encode(record)
        for character in _LINE_BREAKS:
            line = line.replace(character, f"\\u{ord(character):04x}")
        chunk += f"{line}\n".encode()
        if len(chunk) >= CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)
