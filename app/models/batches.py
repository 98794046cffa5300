from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.core.storage.columns import Base, JsonObject, now
from app.jobs.tables import MadeByJob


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
