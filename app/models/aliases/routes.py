from typing import Annotated

from fastapi import Path

from app.http.pagination import Page, Paging
from app.http.routing import Ctx, api_router
from app.models.aliases import service
from app.models.aliases.schemas import AliasReply, AliasRequest

router = api_router("Aliases")

KnownName = Annotated[str, Path(openapi_examples={"demo": {"value": "demo"}})]
NewName = Annotated[str, Path(openapi_examples={"production": {"value": "production"}})]


@router.get("/aliases")
def list_aliases(context: Ctx, paging: Paging, model_id: str | None = None) -> Page[AliasReply]:
    """In the order of their names."""
    return service.list_aliases(context, paging, model_id)


@router.get("/aliases/{name}")
def get_alias(context: Ctx, name: KnownName) -> AliasReply:
    return service.get_alias(context, name)


@router.put("/aliases/{name}")
def set_alias(context: Ctx, name: NewName, body: AliasRequest) -> AliasReply:
    """Creates or moves an alias, which then works wherever a model's id does.

    To roll back, send its `previous_model_id` as `model_id`.
    """
    return service.set_alias(context, name, body)


@router.delete("/aliases/{name}", status_code=204)
def delete_alias(context: Ctx, name: NewName) -> None:
    """The model stays."""
    service.delete_alias(context, name)
