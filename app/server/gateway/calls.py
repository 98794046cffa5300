"""What the middleware knows of a request before FastAPI has routed it or read its body."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from fastapi.routing import iter_route_contexts
from starlette.routing import BaseRoute
from starlette.types import Scope

from app.http.access import Access, access_of

_CALL = "slda.call"

_Entry = tuple[re.Pattern[str], str, Access, BaseRoute]


@dataclass(slots=True)
class Call:
    route: str  # as declared, so it holds nothing that the caller wrote
    access: Access
    headers: dict[bytes, bytes]
    key_id: str | None = None
    workspace: str | None = None  # the key's

    def header(self, name: bytes) -> str:
        return self.headers.get(name, b"").decode("latin-1")


class RouteTable:
    """The application's own patterns in its own order, so it picks the route that FastAPI will."""

    def __init__(self, routes: Sequence[BaseRoute]) -> None:
        self._by_method: dict[str, list[_Entry]] = defaultdict(list)
        for route in iter_route_contexts(routes):
            for method in route.methods or ("GET", "HEAD"):  # a mount declares none
                access = access_of(route.endpoint or route.app, method)
                entry = route.path_regex, str(route.path_format), access, route.original_route
                self._by_method[method].append(entry)

    def begin_call(self, scope: Scope) -> Call:
        call = scope[_CALL] = Call(*self._match(scope), dict(scope["headers"]))
        return call

    def _match(self, scope: Scope) -> tuple[str, Access]:
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        for pattern, declared, access, route in self._by_method.get(scope["method"], ()):
            if match := pattern.match(path):
                if access.is_direct:
                    scope.update(route=route, path_params=match.groupdict())
                return declared, access
        return "unmatched", access_of(None, scope["method"])


def call_of(scope: Scope) -> Call:
    call: Call = scope[_CALL]
    return call
