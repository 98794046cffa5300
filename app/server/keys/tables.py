from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from app.core.storage.columns import Base, now
from app.core.storage.workspaces import InWorkspace


class ApiKey(InWorkspace, Base):
    __tablename__ = "api_keys"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)  # the key itself is never stored
    scopes: Mapped[list[str]]
    created_at: Mapped[datetime] = mapped_column(default=now)
    revoked_at: Mapped[datetime | None]
