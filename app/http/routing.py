"""What the routers share: bounded JSON bodies, the context, and `Location` headers."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from app.core.context import Context
from app.core.errors import Problem, quoted
from app.core.limits import Limits, check_values, is_deeper
from app.http.access import WORKSPACE

_LOOP_BYTES = 2**18  # a larger body would keep other requests waiting while it is parsed


def api_router(tag: str) -> APIRouter:
    return APIRouter(prefix="/v1", tags=[tag], route_class=_JsonRoute)


def context_of(request: Request) -> Context:
    """The caller's workspace. A route that is open to all has none, and fails here."""
    context: Context = request.app.state.context
    return context.within(request.scope[WORKSPACE])


async def _context(request: Request) -> Context:  # async, to spare a hop to the thread pool
    return context_of(request)


Ctx = Annotated[Context, Depends(_context)]


def set_location(request: Request, response: Response, path: str) -> None:
    """A path without a host, which stays right behind any gateway."""
    response.headers["Location"] = request.scope.get("root_path", "").rstrip("/") + path


def json_reply(content: object) -> Response:
    """Reply without validation, for a large or frequent body that has its model's shape."""
    return Response(orjson.dumps(content), media_type="application/json")


def with_size_limit(request: Request, limits: Limits, limit: str) -> Request:
    """The same request, with a body that is refused as soon as it passes the named limit."""
    return Request(request.scope, _limited_receive(request, limits, limit))


def _limited_receive(request: Request, limits: Limits, limit: str) -> Receive:
    declared, received = request.headers.get("content-length", ""), 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        limits.check(limit, received, "The body's size in bytes")
        return message

    if declared.isdecimal():
        limits.check(limit, int(declared), f"The body's size, {int(declared):,} bytes,")
    return receive


class _ParsedRequest(Request):
    def __init__(self, request: Request, raw: bytes, parsed: Any) -> None:
        super().__init__(request.scope, request.receive)
        self._raw, self._parsed = raw, parsed

    async def body(self) -> bytes:
        return self._raw

    async def json(self) -> Any:
        return self._parsed


class _JsonRoute(APIRoute):
    """Reads a declared body within the limits. Routes that stream theirs declare none."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if self.body_field is None:
            return handle

        async def handle_json(request: Request) -> Response:
            return await handle(_ParsedRequest(request, *await read_json(request)))

        return handle_json


async def read_json(request: Request) -> tuple[bytes, Any]:
    """The body and what it holds, within the limits. Items are counted before any is validated."""
    limits = context_of(request).settings
    receive, chunks, has_more = _limited_receive(request, limits, "max_request_bytes"), [], True
    while has_more:  # `Request.body` would slow a short inference measurably
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(message.get("body", b""))
        has_more = message.get("more_body", False)
    raw = b"".join(chunks)
    chunks.clear()
    content_type = request.headers.get("content-type", "")
    if len(raw) > _LOOP_BYTES:
        return raw, await run_in_threadpool(_parse_json, raw, content_type, limits)
    return raw, _parse_json(raw, content_type, limits) if raw else None


def _parse_json(raw: bytes, content_type: str, limits: Limits) -> Any:
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type != "application/json" and not media_type.endswith("+json"):
        raise Problem(
            "unsupported_media_type",
            f"The body's Content-Type is {quoted(media_type)}. Send application/json.",
        )
    check_values(raw, limits, "the body")
    try:
        parsed = orjson.loads(raw.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise limits.exceeded("max_json_depth", "The body's depth of nesting") from None
        raise Problem(
            "invalid_request",
            f"The body is not valid JSON at line {error.lineno}, column {error.colno}: "
            f"{error.msg}.",
        ) from None
    documents = parsed.get("documents") if type(parsed) is dict else None
    if type(documents) is list and len(documents) > limits.max_batch_documents:
        what = f"The number of documents, {len(documents):,},"
        raise limits.exceeded("max_batch_documents", what, field="documents")
    may_be_deep = raw.count(b"[") + raw.count(b"{") > limits.max_json_depth
    if may_be_deep and is_deeper(parsed, limits.max_json_depth):
        raise limits.exceeded("max_json_depth", "The body's depth of nesting")
    return parsed
