from fastapi import Request
from pydantic import Field

from app.http.access import Access, KeyScope, key_scope_of
from app.http.routing import api_router
from app.http.schemas import Reply

router = api_router("Keys")


class KeyReply(Reply):
    scope: KeyScope = Field(description="`write` where the request needs no key.")


@router.get("/key")
@Access(KeyScope.INFER)
async def get_key(request: Request) -> KeyReply:
    """What the caller's own key may do."""
    return KeyReply(scope=key_scope_of(request.scope))
