from fastapi import Request
from pydantic import Field

from app.http.access import Access, KeyScope
from app.http.routing import api_router
from app.http.schemas import Reply
from app.server.gateway.calls import call_of

router = api_router("Keys")


class KeyReply(Reply):
    scope: KeyScope = Field(description="`write` where the request needs no key.")


@router.get("/key")
@Access(KeyScope.INFER)
async def get_key(request: Request) -> KeyReply:
    """What the caller's own key may do."""
    return KeyReply(scope=call_of(request.scope).key_scope)
