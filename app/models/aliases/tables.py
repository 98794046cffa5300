from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.core.storage.columns import Base, now
from app.core.storage.workspaces import NamedInWorkspace


class Alias(NamedInWorkspace, Base):
    __tablename__ = "aliases"

    name: Mapped[str] = mapped_column(primary_key=True)
    model_id: Mapped[str] = mapped_column(ForeignKey("models.id"), index=True)
    previous_model_id: Mapped[str | None]  # where a rollback would go
    updated_at: Mapped[datetime] = mapped_column(default=now, onupdate=now)
