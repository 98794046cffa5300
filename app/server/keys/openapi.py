"""Shows the key scheme and each route's scope in the OpenAPI document."""

from typing import Any

from app.server.keys.scopes import needed_scope

_SCHEME = {
    "type": "http",
    "scheme": "bearer",
    "description": "A key from `slda keys create`. The scope `write` includes `read`, which "
    "includes `infer`. By default, direct requests to a service on loopback need no key.",
}


def describe_keys(document: dict[str, Any]) -> dict[str, Any]:
    document["components"]["securitySchemes"] = {"ApiKey": _SCHEME}
    for route, operations in document["paths"].items():
        for method, operation in operations.items():
            if "security" in operation:  # FastAPI keeps the document between calls
                continue
            scope = needed_scope(method.upper(), route)
            operation["security"] = [{"ApiKey": [scope.value]}] if scope else []
            note = f"Key scope: `{scope}`." if scope else "Needs no key."
            operation["description"] = f"{operation.get('description', '')}\n\n{note}".lstrip()
    return document
