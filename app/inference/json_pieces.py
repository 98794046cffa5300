"""A large reply, written a batch at a time: as Python objects it takes ten times its bytes."""

from collections.abc import Iterable, Iterator, Mapping
from io import BytesIO
from itertools import islice
from typing import Any

import orjson

from app.core.caller import stop_if_abandoned

_BATCH_ITEMS = 2_000


def json_list(parts: Iterable[Iterable[bytes]]) -> Iterator[bytes]:
    """Each part is the pieces of one item, or of several with commas between them."""
    yield b"["
    for number, pieces in enumerate(parts):
        stop_if_abandoned()
        if number:
            yield b","
        yield from pieces
    yield b"]"


def json_items(batch: list[Any]) -> tuple[bytes]:
    """A part for `json_list`, of a batch that is not empty."""
    return (orjson.dumps(batch)[1:-1],)


def json_long_list(items: Iterator[Any]) -> Iterator[bytes]:
    return json_list(map(json_items, iter(lambda: list(islice(items, _BATCH_ITEMS)), [])))


def json_opening(fields: Mapping[str, Any], next_field: str) -> bytes:
    """The start of an object, up to the value of `next_field`."""
    return orjson.dumps({**fields, next_field: 0})[:-2]


def json_closing(fields: Mapping[str, Any]) -> bytes:
    return b"," + orjson.dumps(fields)[1:]


def json_results(model_id: str, parts: Iterable[Iterable[bytes]]) -> bytes:
    reply = BytesIO()  # `bytes.join` would hold every piece beside the whole
    reply.write(json_opening({"model_id": model_id}, "results"))
    reply.writelines(json_list(parts))
    reply.write(b"}")
    return reply.getvalue()
