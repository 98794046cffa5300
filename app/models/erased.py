"""What each model learned from, and what erasures have yet to take out of models."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.core.storage.columns import Base, DatabaseClock, JsonObject
from app.core.storage.workspaces import InWorkspace


class LearnedFrom(InWorkspace, Base):
    """A corpus that taught a lineage: directly, or through a base, an edit or an imported file.

    It outlives both, since the words live on in heirs and in exported files.
    """

    __tablename__ = "learned_from"

    lineage_id: Mapped[str] = mapped_column(primary_key=True)
    corpus_id: Mapped[str] = mapped_column(primary_key=True, index=True)


class ErasedRow(Base):
    """A row whose erasure is under way. With it, any process can finish the work."""

    __tablename__ = "erased_rows"

    corpus_id: Mapped[str] = mapped_column(
        ForeignKey("corpora.id", ondelete="CASCADE"), primary_key=True
    )
    serial: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    asked_at: Mapped[float] = mapped_column(default=DatabaseClock())
    held: Mapped[JsonObject | None]  # its text and cells, once the corpus's own row is blank


class ErasedFrom(InWorkspace, Base):
    """A lineage that still holds words of rows which an earlier release erased."""

    __tablename__ = "erased_from"

    lineage_id: Mapped[str] = mapped_column(primary_key=True)
    corpus_id: Mapped[str] = mapped_column(primary_key=True)
