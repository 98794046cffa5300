"""What the API tells about keys: the caller's own, and the scope that each route needs."""

from collections.abc import Sequence
from typing import Any

from fastapi import Request
from fastapi.routing import iter_route_contexts
from pydantic import Field
from starlette.routing import BaseRoute

from app.http.access import Access, KeyScope, access_of, key_scope_of
from app.http.routing import Ctx, api_router
from app.http.schemas import Reply

router = api_router("Keys")

_SCHEME = {
    "type": "http",
    "scheme": "bearer",
    "description": "A key from `slda keys create`. The scope `write` includes `read`, which "
    "includes `infer`. A service on loopback needs no key until the first is made.",
}


class KeyReply(Reply):
    scope: KeyScope = Field(description="`write` where the request needs no key.")
    workspace: str = Field(description="The key sees nothing outside it. Without a key, `default`.")


@router.get("/key")
@Access(KeyScope.INFER)
async def get_key(request: Request, context: Ctx) -> KeyReply:
    """What the caller's own key may do, and where."""
    return KeyReply(scope=key_scope_of(request.scope), workspace=context.workspace)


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
