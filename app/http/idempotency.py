"""`Idempotency-Key`: a repeated request gets the resource that the first one made."""

import hashlib
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated

from fastapi import Depends, Header, Request
from sqlalchemy import delete, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from app.core.errors import Problem
from app.core.storage.columns import Base, now
from app.core.storage.database import Database, lock_name
from app.core.storage.workspaces import NamedInWorkspace

KEPT_FOR = timedelta(hours=24)


class IdempotencyRecord(NamedInWorkspace, Base):
    __tablename__ = "idempotency_records"

    digest: Mapped[str] = mapped_column(primary_key=True)  # of the path and the key
    fingerprint: Mapped[str]  # of the request's content
    resource_id: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)


@dataclass(frozen=True)
class IdempotencyKey:
    """Call `earlier`, then `record`, in the write transaction that makes the resource visible."""

    digest: str | None = None

    def earlier(self, session: Session, content: str) -> str | None:
        """The id of what an earlier request with this key made."""
        if self.digest is None:
            return None
        lock_name(session.connection(), self.digest)
        record = session.scalar(select(IdempotencyRecord).filter_by(digest=self.digest))
        if record is None:
            return None
        if record.fingerprint != _digest(content):
            raise Problem(
                "idempotency_key_reused",
                "This Idempotency-Key came before with other content. Use a new key.",
                field="Idempotency-Key",
            )
        return record.resource_id

    def record(self, session: Session, content: str, resource_id: str) -> None:
        if self.digest is not None:
            session.add(
                IdempotencyRecord(
                    digest=self.digest, fingerprint=_digest(content), resource_id=resource_id
                )
            )


NO_KEY = IdempotencyKey()


async def _from_header(
    request: Request,
    idempotency_key: Annotated[
        str | None,
        Header(
            alias="Idempotency-Key",
            max_length=255,
            description="A repeat with the same key within 24 hours creates nothing new.",
        ),
    ] = None,
) -> IdempotencyKey:
    if not idempotency_key:
        return NO_KEY
    path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
    return IdempotencyKey(_digest(f"{path}\n{idempotency_key}"))


Idempotent = Annotated[IdempotencyKey, Depends(_from_header)]


def forget_old_keys(db: Database) -> None:
    is_old = IdempotencyRecord.created_at < now() - KEPT_FOR
    with db.read() as session:
        digests = session.scalars(
            select(IdempotencyRecord.digest).where(is_old).limit(10_000)
        ).all()
    if digests:
        with db.write() as session:
            old = delete(IdempotencyRecord).where(is_old, IdempotencyRecord.digest.in_(digests))
            session.execute(old)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()
