"""Making, listing, revoking and looking up API keys."""

import asyncio
import hashlib
import re
import secrets
import time
from datetime import datetime
from typing import NamedTuple

from anyio import CapacityLimiter, to_thread
from sqlalchemy import or_, select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Mapped, mapped_column

from app.core.errors import Problem
from app.core.storage.columns import Base, new_id, now
from app.core.storage.database import Database
from app.core.storage.workspaces import DEFAULT_WORKSPACE, InWorkspace
from app.http.access import KeyScope

# How long a replica goes on trusting what it has looked up: a key, or that there is none.
TRUST_SECONDS = 1.0

WORKSPACE_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,62}")

_PREFIX = "slda_"
# Marks a key of another workspace than `default`, which counts even where no key is needed.
WORKSPACE_PREFIX = "slda_ws_"


class ApiKey(InWorkspace, Base):
    __tablename__ = "api_keys"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)  # the key itself is never stored
    scopes: Mapped[list[str]]
    created_at: Mapped[datetime] = mapped_column(default=now)
    revoked_at: Mapped[datetime | None]


Answer = ApiKey | SQLAlchemyError | None


def create_key(
    db: Database, name: str, scope: KeyScope, workspace: str = DEFAULT_WORKSPACE
) -> tuple[ApiKey, str]:
    """Return the record and the secret, which is not stored and cannot be had again."""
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
    """Revoke a key by its id, name or secret. It may be the secret, so no message repeats it."""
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
    """Whether a key was ever made. Revoking the last one must not open the service to all."""
    with db.everywhere().read() as session:
        return session.scalar(select(ApiKey.id).limit(1)) is not None


def digest(secret: str) -> str:
    # A key is 256 random bits, so a slow hash or a salt would add nothing.
    return hashlib.sha256(secret.encode("utf-8", "surrogatepass")).hexdigest()


class _Lookup(NamedTuple):
    expires: float  # counted from before the query, so that it bounds the delay of a revocation
    task: asyncio.Task[Answer]


class TrustedKeys:
    """Remembers keys for a moment, so that a request rarely waits for the database."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._trusted: dict[str, tuple[float, ApiKey]] = {}  # only real keys, so it stays small
        self._pending: dict[str, _Lookup] = {}
        # Anyone can send made-up keys, so their lookups have a few threads of their own.
        self._unknown_keys = CapacityLimiter(4)
        self._are_any = False
        self._asking: asyncio.Task[bool] | None = None
        self._ask_again_at = 0.0

    async def are_any(self) -> bool:
        """Whether a key was ever made. Requests share one lookup, and a yes holds for good."""
        if not self._are_any:
            now = time.monotonic()
            if self._asking is None or now >= self._ask_again_at:
                self._ask_again_at = now + TRUST_SECONDS
                self._asking = asyncio.create_task(to_thread.run_sync(has_keys, self._db))
            try:
                if await asyncio.shield(self._asking):
                    self._are_any = True
            except SQLAlchemyError:
                self._asking = None
                raise
        return self._are_any

    async def find(self, digest: str) -> Answer:
        now = time.monotonic()
        expires, key = self._trusted.get(digest, (now, None))
        if expires - now > TRUST_SECONDS / 2:
            return key
        # Requests share one lookup, which begins early enough that a key in use never expires.
        lookup = self._pending.get(digest)
        if lookup is None or lookup.expires <= now:
            task = asyncio.create_task(self._look_up(digest, now + TRUST_SECONDS))
            lookup = self._pending[digest] = _Lookup(now + TRUST_SECONDS, task)
        return key if now < expires else await asyncio.shield(lookup.task)

    async def _look_up(self, digest: str, expires: float) -> Answer:
        limiter = None if digest in self._trusted else self._unknown_keys
        try:
            key = await to_thread.run_sync(find_active_key, self._db, digest, limiter=limiter)
        except SQLAlchemyError as error:
            return error  # not raised, since nobody may be waiting for it
        finally:
            self._pending.pop(digest, None)
        if key is None:
            self._trusted.pop(digest, None)
        else:
            self._trusted[digest] = expires, key
        return key
