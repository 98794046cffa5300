from datetime import datetime

from sqlalchemy import BigInteger, ForeignKey, select
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, column_property, mapped_column

from app.codebook.tables import Lineage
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
    parent_model_id: Mapped[str | None]  # No foreign key: a version outlives its parent.
    lineage_id: Mapped[str] = mapped_column(ForeignKey(Lineage.id), index=True)
    current_model_id: Mapped[str] = column_property(
        select(Lineage.current_model_id)
        .where(Lineage.id == lineage_id)
        .correlate_except(Lineage)
        .scalar_subquery()
    )
    settings: Mapped[JsonObject]  # as asked for, and fully resolved once trained
    summary: Mapped[JsonObject] = mapped_column(default=dict)
    format_version: Mapped[int | None]
    stored_bytes: Mapped[int | None] = mapped_column(BigInteger)
    # By number, each topic's id in the lineage's codebook, and its automatic name in this version.
    topics: Mapped[list[JsonObject]] = mapped_column(default=list, deferred=True)
    file_revision: Mapped[int] = mapped_column(default=0)  # counts erasures that changed the blob
    created_at: Mapped[datetime] = mapped_column(default=now)

    @hybrid_property
    def superseded(self) -> bool:
        return self.id != self.current_model_id
