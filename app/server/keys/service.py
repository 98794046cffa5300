"""Making, listing, revoking and looking up API keys."""

import hashlib
import re
import secrets

from sqlalchemy import or_, select

from app.core.errors import Problem
from app.core.storage.columns import new_id, now
from app.core.storage.database import Database
from app.core.storage.workspaces import DEFAULT_WORKSPACE
from app.http.access import KeyScope
from app.server.keys.tables import ApiKey

# How long a replica goes on trusting what it has looked up: a key, or that there is none.
TRUST_SECONDS = 1.0

WORKSPACE_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,62}")

_PREFIX = "slda_"
# Marks a key of another workspace than `default`, which counts even where no key is needed.
WORKSPACE_PREFIX = "slda_ws_"


def create_key(
    db: Database, name: str, scope: KeyScope, workspace: str = DEFAULT_WORKSPACE
) -> tuple[ApiKey, str]:
    """The record, and the key itself, which cannot be had again."""
    prefix = _PREFIX if workspace == DEFAULT_WORKSPACE else WORKSPACE_PREFIX
    secret = prefix + secrets.token_hex(32)
    key = ApiKey(id=new_id("key"), name=name, digest=digest(secret), scopes=scope.with_included())
    with db.within(workspace).write() as session:
        session.add(key)
    return key, secret


def list_keys(db: Database) -> list[ApiKey]:
    with db.everywhere().read() as session:
        return list(session.scalars(select(ApiKey).order_by(ApiKey.id)))


def revoke_key(db: Database, reference: str) -> ApiKey:
    """`reference` is a key's id, its name, or the key itself, so messages never repeat it."""
    named = or_(
        ApiKey.id == reference, ApiKey.name == reference, ApiKey.digest == digest(reference)
    )
    with db.everywhere().write() as session:
        keys = session.scalars(select(ApiKey).where(named).order_by(ApiKey.id)).all()
        if not keys:
            raise Problem("not_found", "There is no such key. `slda keys list` shows the ids.")
        active = [key for key in keys if key.revoked_at is None]
        if len(active) > 1:
            ids = ", ".join(key.id for key in active)
            raise Problem("conflict", f"Several keys have that name. Give one of their ids: {ids}.")
        for key in active:
            key.revoked_at = now()
        return (active or keys)[-1]


def find_active_key(db: Database, key_digest: str) -> ApiKey | None:
    with db.everywhere().read() as session:
        return session.scalar(select(ApiKey).filter_by(digest=key_digest, revoked_at=None))


def has_keys(db: Database) -> bool:
    """Revoked ones count, or revoking the last key would open the service to all."""
    with db.everywhere().read() as session:
        return session.scalar(select(ApiKey.id).limit(1)) is not None


def digest(secret: str) -> str:
    # A key is 256 random bits, so a slow hash or a salt would add nothing.
    return hashlib.sha256(secret.encode("utf-8", "surrogatepass")).hexdigest()
