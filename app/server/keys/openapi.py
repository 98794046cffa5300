"""Shows the key scheme and each route's scope in the OpenAPI document."""

from collections.abc import Sequence
from typing import Any

from fastapi.routing import iter_route_contexts
from starlette.routing import BaseRoute

from app.http.access import access_of

_SCHEME = {
    "type": "http",
    "scheme": "bearer",
    "description": "A key from `slda keys create`. The scope `write` includes `read`, which "
    "includes `infer`. A service on loopback needs no key until the first is made.",
}


def describe_keys(document: dict[str, Any], routes: Sequence[BaseRoute]) -> dict[str, Any]:
    document["components"]["securitySchemes"] = {"ApiKey": _SCHEME}
    for route in iter_route_contexts(routes):
        for method, operation in document["paths"].get(route.path_format, {}).items():
            # FastAPI keeps the document between calls.
            if "security" in operation or method.upper() not in (route.methods or ()):
                continue
            scope = access_of(route.endpoint, method.upper()).scope
            operation["security"] = [{"ApiKey": [scope.value]}] if scope else []
            note = f"Key scope: `{scope}`." if scope else "Needs no key."
            operation["description"] = f"{operation.get('description', '')}\n\n{note}".lstrip()
    return document
