"""Which models learned from rows that have since been erased."""

from sqlalchemy import select
from sqlalchemy.orm import Mapped, Session, mapped_column

from app.core.storage.columns import Base
from app.core.storage.workspaces import InWorkspace
from app.models.tables import Model


class ErasedFrom(InWorkspace, Base):
    """By lineage, since every later edit keeps the words. It outlives the corpus, as they do."""

    __tablename__ = "erased_from"

    lineage_id: Mapped[str] = mapped_column(primary_key=True)
    corpus_id: Mapped[str] = mapped_column(primary_key=True)


def holds_erased_rows(session: Session, model_id: str) -> bool:
    is_marked = Model.lineage_id.in_(select(ErasedFrom.lineage_id))
    return session.scalar(select(Model.id).where(Model.id == model_id, is_marked)) is not None
