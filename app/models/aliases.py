"""Names that can move from one model to another."""

import re
from datetime import datetime
from typing import Annotated

from fastapi import Path
from pydantic import ConfigDict, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.core.errors import Problem, quoted
from app.core.storage.database import find, lock_name
from app.core.storage.disk import room_to_delete
from app.http.pagination import Page, Paging, paginate
from app.http.routing import Ctx, api_router
from app.http.schemas import Reply, RequestBody, invalid
from app.models.store import changing_what_is_served, find_ready_model
from app.models.tables import MODEL_ID_PREFIX, Alias

router = api_router("Aliases")

KnownName = Annotated[str, Path(openapi_examples={"demo": {"value": "demo"}})]
NewName = Annotated[str, Path(openapi_examples={"production": {"value": "production"}})]
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


class AliasRequest(RequestBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"model_id": "demo"}]})

    model_id: str = Field(description="A model that has succeeded, by its id or another alias.")
    expected_model_id: str | None = Field(
        None,
        description="Move the alias only if it points to this model now, or with null, only if it "
        "does not exist yet; otherwise 409. Leave it out to move the alias wherever it points.",
    )


class AliasReply(Reply):
    name: str
    model_id: str
    previous_model_id: str | None = Field(description="Where it pointed before its last move.")
    updated_at: datetime


@router.get("/aliases")
def list_aliases(context: Ctx, paging: Paging, model_id: str | None = None) -> Page[AliasReply]:
    """In the order of their names."""
    query = select(Alias) if model_id is None else select(Alias).filter_by(model_id=model_id)
    with context.db.read() as session:
        reply = AliasReply.model_validate
        return paginate(session, query, Alias.name, paging, reply, descending=False)


@router.get("/aliases/{name}")
def get_alias(context: Ctx, name: KnownName) -> AliasReply:
    with context.db.read() as session:
        return AliasReply.model_validate(find(session, Alias, name))


@router.put("/aliases/{name}")
def set_alias(context: Ctx, name: NewName, body: AliasRequest) -> AliasReply:
    """Creates or moves an alias, which then works wherever a model's id does.

    To roll back, send its `previous_model_id` as `model_id`.
    """
    check_alias_name(name)
    with changing_what_is_served(context) as session:
        _lock(session, name)
        alias = session.scalar(select(Alias).filter_by(name=name))
        actual, expected = alias and alias.model_id, body.expected_model_id
        if "expected_model_id" in body.model_fields_set and actual != expected:
            state = "does not exist" if actual is None else f"points to {actual}"
            wanted = "no alias" if expected is None else quoted(expected)
            detail = f"The alias {quoted(name)} {state}, and you expected {wanted}."
            raise Problem("conflict", f"{detail} Nothing changed.", field="expected_model_id")
        model = find_ready_model(session, body.model_id, lock=True)
        if alias is None:
            alias = Alias(name=name, model_id=model.id)
            session.add(alias)
        elif alias.model_id != model.id:  # a repeated request must not forget the way back
            alias.previous_model_id, alias.model_id = alias.model_id, model.id
        session.flush()
        return AliasReply.model_validate(alias)


@router.delete("/aliases/{name}", status_code=204)
def delete_alias(context: Ctx, name: NewName) -> None:
    """The model stays."""
    with room_to_delete(context.db), changing_what_is_served(context) as session:
        _lock(session, name)
        session.delete(find(session, Alias, name))


def _lock(session: Session, name: str) -> None:
    """By name, since two requests that both create the alias have no row to lock."""
    lock_name(session.connection(), f"alias {name!a}")


def check_alias_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise invalid(
            "name",
            f"{quoted(name)} cannot be an alias. Use up to 100 ASCII letters, digits, dots, "
            "hyphens and underscores, starting with a letter or a digit.",
        )
    if name.lower().startswith(f"{MODEL_ID_PREFIX}_"):
        raise invalid("name", f"{quoted(name)} looks like a model's id. Start it another way.")
    if name == "import":
        raise invalid("name", "/v1/models/import is a route, so choose another name.")
