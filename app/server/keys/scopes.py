"""Which scope each route needs. A route that is not named here needs `read` or `write`."""

from enum import StrEnum


class KeyScope(StrEnum):
    """Each includes those before it."""

    INFER = "infer"
    READ = "read"
    WRITE = "write"

    def with_included(self) -> list[str]:
        scopes = list(KeyScope)
        return [scope.value for scope in scopes[: scopes.index(self) + 1]]


PROBES = frozenset({"/healthz", "/readyz"})
STATIC_FILES = frozenset({"/static/{name}", "/static-offline-docs/{path}"})

# The same for everyone: they hold nothing that a user has stored.
_OPEN = PROBES | STATIC_FILES | {"/", "/docs", "/docs/oauth2-redirect", "/openapi.json"}

# None of these may quote stored text. A model's reply and its export do: they hold boilerplate.
_INFER = {
    ("POST", "/v1/models/{model_id}/infer"),
    ("POST", "/v1/models/{model_id}/labels"),
    ("POST", "/v1/models/{model_id}/evaluate"),
    ("GET", "/v1/models/{model_id}/topics"),
    ("GET", "/v1/models/{model_id}/topics/{topic}"),
    ("GET", "/v1/models/{model_id}/topic-terms"),
    ("GET", "/v1/models/{model_id}/background"),
    ("GET", "/metrics"),  # so that a scraper's key cannot read documents
}

_POSTS_THAT_ONLY_READ = {"/v1/models/{model_id}/similar", "/v1/preview"}


def needed_scope(method: str, route: str) -> KeyScope | None:
    """None if the route is open. `route` is the path as declared, with its `{parameters}`."""
    method = "GET" if method == "HEAD" else method
    if method == "GET" and route in _OPEN:
        return None
    if (method, route) in _INFER:
        return KeyScope.INFER
    if method == "GET" or (method == "POST" and route in _POSTS_THAT_ONLY_READ):
        return KeyScope.READ
    return KeyScope.WRITE
