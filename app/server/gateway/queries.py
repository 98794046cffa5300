"""Refuses a query parameter that its route does not take. To ignore a filter would mislead."""

import difflib

from starlette.datastructures import QueryParams
from starlette.types import Receive, Scope, Send

from app.core.errors import Problem, quoted
from app.server.gateway.calls import Call, HttpLayer, call_of

_NAME_CHARS = 80


class QueryCheck(HttpLayer):
    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = call_of(scope)
        if scope["query_string"] and (known := call.parameters) is not None:
            for name in QueryParams(scope["query_string"]):
                if name not in known:
                    raise _refusal(name[:_NAME_CHARS], known, call)
        await self.app(scope, receive, send)


def _refusal(name: str, known: tuple[str, ...], call: Call) -> Problem:
    sentences = [f"The query parameter {quoted(name)} is unknown."]
    if alike := difflib.get_close_matches(name.lower(), known, n=1):
        sentences.append(f"Did you mean `{alike[0]}`?")
    sentences.append(f"This route takes {', '.join(f'`{each}`' for each in known) or 'none'}.")
    if call.reads_body:
        sentences.append("If it is a field, give it in the body.")
    return Problem("invalid_request", " ".join(sentences), field=name, choices=known)
