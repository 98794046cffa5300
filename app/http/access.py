"""What a route declares to the middleware: who may call it, and in which lane."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal, TypeVar

# The keys under which the gateway puts these in the ASGI scope.
KEY_SCOPE = "slda.key_scope"
WORKSPACE = "slda.workspace"
WAIT_ASIDE = "slda.wait_aside"  # a function that sleeps, and frees the request's place meanwhile

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])


class KeyScope(StrEnum):
    """Each includes those before it."""

    INFER = "infer"
    READ = "read"
    WRITE = "write"

    def with_included(self) -> list[str]:
        scopes = list(KeyScope)
        return [scope.value for scope in scopes[: scopes.index(self) + 1]]


@dataclass(frozen=True)
class Access:
    """Decorates an endpoint. One without it needs `read` for a GET, and otherwise `write`.

    A route with the scope `infer`, or with none, must never quote stored text to such a caller.
    """

    scope: KeyScope | None
    lane: Literal["inference", "upload", "other"] | None = (
        "other"  # None: never refused as overload
    )
    is_routine: bool = False  # its successes are logged at the debug level
    checks_host: bool = True
    is_direct: bool = False  # see app/server/gateway/direct.py

    def __call__(self, endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["access"] = self
        return endpoint


UPLOAD = Access(KeyScope.WRITE, "upload")
STATIC_FILES = Access(None, lane=None, is_routine=True)


def access_of(endpoint: object, method: str) -> Access:
    declared: Access | None = getattr(endpoint, "access", None)
    return declared or Access(KeyScope.READ if method in ("GET", "HEAD") else KeyScope.WRITE)


def key_scope_of(scope: Mapping[str, Any]) -> KeyScope:
    """The caller's. A request that needs no key may do anything."""
    return KeyScope(scope.get(KEY_SCOPE, KeyScope.WRITE))
