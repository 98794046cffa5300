"""Reports query parameters that a route does not take. To refuse them would break old callers."""

import difflib
import json

from starlette.datastructures import MutableHeaders, QueryParams
from starlette.types import Message, Receive, Scope, Send

from app.core.errors import quoted
from app.server.gateway.calls import call_of
from app.server.gateway.layer import HttpLayer

# Gateways refuse a reply whose headers pass a few kilobytes.
_MOST_NAMED = 3
_NAME_CHARS = 30


class Typos(HttpLayer):
    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        known = call_of(scope).parameters
        if not scope["query_string"] or known is None:
            await self.app(scope, receive, send)
            return
        unknown = [name for name in QueryParams(scope["query_string"]) if name not in known]

        async def send_with_warnings(message: Message) -> None:
            if unknown and message["type"] == "http.response.start" and message["status"] < 400:
                headers = MutableHeaders(scope=message)
                own = json.loads(headers.get("Slda-Warnings", "[]"))
                headers["Slda-Warnings"] = json.dumps([*own, *_warnings(unknown, known)])
            await send(message)

        await self.app(scope, receive, send_with_warnings)


def _warnings(unknown: list[str], known: tuple[str, ...]) -> list[str]:
    warnings = [
        f"The query parameter {quoted(name, _NAME_CHARS)} is unknown, and was ignored. "
        + _advice(name[:_NAME_CHARS], known)
        for name in unknown[:_MOST_NAMED]
    ]
    if n_more := len(unknown[_MOST_NAMED:]):
        warnings.append(f"Further unknown query parameters were ignored: {n_more:,}.")
    return warnings


def _advice(name: str, known: tuple[str, ...]) -> str:
    if alike := difflib.get_close_matches(name.lower(), known, n=1):
        return f"Did you mean `{alike[0]}`?"
    return f"This route takes {', '.join(f'`{each}`' for each in known) or 'none'}."
