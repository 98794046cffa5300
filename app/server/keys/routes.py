from fastapi import Request
from pydantic import Field

from app.http.access import Access, KeyScope, key_scope_of
from app.http.routing import Ctx, api_router
from app.http.schemas import Reply

router = api_router("Keys")


class KeyReply(Reply):
    scope: KeyScope = Field(description="`write` where the request needs no key.")
    workspace: str = Field(description="The key sees nothing outside it. Without a key, `default`.")


@router.get("/key")
@Access(KeyScope.INFER)
async def get_key(request: Request, context: Ctx) -> KeyReply:
    """What the caller's own key may do, and where."""
    return KeyReply(scope=key_scope_of(request.scope), workspace=context.workspace)
