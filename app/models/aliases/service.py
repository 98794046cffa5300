"""Names for models, which can move from one model to another."""

import re

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.core.context import Context
from app.core.errors import Problem, quoted
from app.core.storage.database import find, lock_name
from app.core.storage.disk import room_to_delete
from app.http.pagination import Page, PageRequest, paginate
from app.http.schemas import invalid
from app.models.aliases.schemas import AliasReply, AliasRequest
from app.models.aliases.tables import Alias
from app.models.store import changing_what_is_served, find_ready_model
from app.models.tables import MODEL_ID_PREFIX

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


def set_alias(context: Context, name: str, request: AliasRequest) -> AliasReply:
    check_alias_name(name)
    with changing_what_is_served(context) as session:
        _lock(session, name)
        alias = session.scalar(select(Alias).filter_by(name=name))
        if "expected_model_id" in request.model_fields_set:
            _check_expectation(name, alias.model_id if alias else None, request.expected_model_id)
        model = find_ready_model(session, request.model_id, lock=True)
        if alias is None:
            alias = Alias(name=name, model_id=model.id)
            session.add(alias)
        elif alias.model_id != model.id:  # a repeated request must not forget the way back
            alias.previous_model_id, alias.model_id = alias.model_id, model.id
        session.flush()
        return AliasReply.model_validate(alias)


def get_alias(context: Context, name: str) -> AliasReply:
    with context.db.read() as session:
        return AliasReply.model_validate(find(session, Alias, name))


def list_aliases(context: Context, paging: PageRequest, model_id: str | None) -> Page[AliasReply]:
    query = select(Alias) if model_id is None else select(Alias).filter_by(model_id=model_id)
    with context.db.read() as session:
        reply = AliasReply.model_validate
        return paginate(session, query, Alias.name, paging, reply, descending=False)


def delete_alias(context: Context, name: str) -> None:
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


def _check_expectation(name: str, actual: str | None, expected: str | None) -> None:
    if actual != expected:
        state = "does not exist" if actual is None else f"points to {actual}"
        wanted = "no alias" if expected is None else quoted(expected)
        detail = f"The alias {quoted(name)} {state}, and you expected {wanted}. Nothing changed."
        raise Problem("conflict", detail, field="expected_model_id")
