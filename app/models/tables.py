"""A version of a model, and the aliases and batches that point to it."""

from datetime import datetime

from sqlalchemy import BigInteger, ForeignKey, select
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, column_property, mapped_column

from app.codebook.tables import Lineage
from app.core.storage.columns import Base, JsonObject, now
from app.core.storage.workspaces import NamedInWorkspace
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


class Alias(NamedInWorkspace, Base):
    __tablename__ = "aliases"

    name: Mapped[str] = mapped_column(primary_key=True)
    model_id: Mapped[str] = mapped_column(ForeignKey("models.id"), index=True)
    previous_model_id: Mapped[str | None]  # where a rollback would go
    updated_at: Mapped[datetime] = mapped_column(default=now, onupdate=now)


class Batch(MadeByJob, Base):
    """A request that a model keep a corpus tagged. The tags are stored by version and corpus."""

    __tablename__ = "batches"

    id: Mapped[str] = mapped_column(primary_key=True)
    model_id: Mapped[str] = mapped_column(ForeignKey("models.id", ondelete="CASCADE"), index=True)
    # If so, `model_id` moves to whichever version of the lineage becomes current.
    follows_edits: Mapped[bool]
    corpus_id: Mapped[str]
    corpus_version: Mapped[int]  # when the batch was made
    created_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def warnings(self) -> list[JsonObject]:
        """Its job leaves them in its payload."""
        return list(self.job.payload.get("warnings", ())) if self.job else []
