from datetime import datetime

from sqlalchemy import BigInteger, func
from sqlalchemy.orm import Mapped, column_property, mapped_column

from app.core.storage.columns import Base, JsonObject, now
from app.jobs.tables import MadeByJob

MODEL_ID_PREFIX = "mod"


class Model(MadeByJob, Base):
    """The numbers themselves are the blob `model`, in the format of `app.models.file`."""

    __tablename__ = "models"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str | None]
    # No foreign key: a model outlives its corpus. An imported model has none.
    corpus_id: Mapped[str | None] = mapped_column(index=True)
    corpus_version: Mapped[int | None]
    # No foreign key: a version outlives its parent. The first version has neither.
    parent_model_id: Mapped[str | None]
    first_model_id: Mapped[str | None] = mapped_column()
    lineage_id: Mapped[str] = column_property(func.coalesce(first_model_id, id))
    superseded: Mapped[bool] = mapped_column(default=False)
    settings: Mapped[JsonObject]  # as asked for, and fully resolved once trained
    summary: Mapped[JsonObject] = mapped_column(default=dict)
    format_version: Mapped[int | None]
    stored_bytes: Mapped[int | None] = mapped_column(BigInteger)
    # Names, themes and hidden flags: all that users can change. `revision` counts the changes.
    topic_labels: Mapped[list[JsonObject]] = mapped_column(default=list, deferred=True)
    revision: Mapped[int] = mapped_column(default=0)
    file_revision: Mapped[int] = mapped_column(default=0)  # counts erasures that changed the blob
    created_at: Mapped[datetime] = mapped_column(default=now)
