"""What the middleware knows of a request before FastAPI has routed it or read its body."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from fastapi import params
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import RouteContext, iter_route_contexts
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from app.http.access import Access, access_of

_CALL = "slda.call"

_Facts = tuple[str, Access, bool, tuple[str, ...] | None]
_Entry = tuple[re.Pattern[str], BaseRoute, _Facts]


@dataclass(slots=True)
class Call:
    route: str  # as declared, so it holds nothing that the caller wrote
    access: Access
    reads_body: bool
    parameters: tuple[str, ...] | None  # that its query takes; None outside the API
    headers: dict[bytes, bytes]
    key_id: str | None = None
    workspace: str | None = None  # the key's

    def header(self, name: bytes) -> str:
        return self.headers.get(name, b"").decode("latin-1")


class RouteTable:
    """Finds the route that FastAPI will pick, by trying the same patterns in the same order."""

    def __init__(self, routes: Sequence[BaseRoute]) -> None:
        self._by_method: dict[str, list[_Entry]] = defaultdict(list)
        for route in iter_route_contexts(routes):
            for method in route.methods or ("GET", "HEAD"):  # a mount declares none
                access = access_of(route.endpoint or route.app, method)
                reads_body = access.lane == "upload" or bool(getattr(route, "body_field", None))
                facts = str(route.path_format), access, reads_body, _query_parameters(route)
                self._by_method[method].append((route.path_regex, route.original_route, facts))

    def begin_call(self, scope: Scope) -> Call:
        call = scope[_CALL] = Call(*self._match(scope), dict(scope["headers"]))
        return call

    def _match(self, scope: Scope) -> _Facts:
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        for pattern, route, facts in self._by_method.get(scope["method"], ()):
            if match := pattern.match(path):
                if facts[1].is_direct:
                    scope.update(route=route, path_params=match.groupdict())
                return facts
        return "unmatched", access_of(None, scope["method"]), False, None


def _query_parameters(route: RouteContext) -> tuple[str, ...] | None:
    if not (str(route.path_format).startswith("/v1/") and hasattr(route, "dependant")):
        return None
    elsewhere = (params.Path, params.Header)  # the fields of a query's model are of no such class
    own = [f for f in get_flat_params(route.dependant) if not isinstance(f.field_info, elsewhere)]
    return tuple(dict.fromkeys(field.validation_alias or field.alias for field in own))


def call_of(scope: Scope) -> Call:
    call: Call = scope[_CALL]
    return call


class HttpLayer(ABC):
    """The base of our middleware. It is plain ASGI, as Starlette's costs more than inference."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self.handle(scope, receive, send)
        elif scope["type"] == "lifespan":
            await self.app(scope, receive, send)
        else:  # a WebSocket would pass every check by
            await send({"type": "websocket.close"})

    @abstractmethod
    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None: ...
