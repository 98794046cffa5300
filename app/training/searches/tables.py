from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from app.core.storage.columns import Base, JsonObject, now
from app.jobs.tables import MadeByJob


class Search(MadeByJob, Base):
    __tablename__ = "searches"

    id: Mapped[str] = mapped_column(primary_key=True)
    corpus_id: Mapped[str] = mapped_column(index=True)
    corpus_version: Mapped[int]
    settings: Mapped[JsonObject]
    result: Mapped[JsonObject] = mapped_column(default=dict)
    created_at: Mapped[datetime] = mapped_column(default=now)
