"""What belongs to all the versions of a model: its codebook, and people's decisions."""

from datetime import datetime
from typing import Literal

from sqlalchemy import BigInteger, ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column

from app.core.storage.columns import Base
from app.core.storage.workspaces import InWorkspace

# `label` and `seed` are names that a training took from `label_column` and from `seed_words`.
Namer = Literal["model", "label", "seed", "person"]


class Lineage(InWorkspace, Base):
    """A trained or imported model, with the versions that edits made of it."""

    __tablename__ = "lineages"

    id: Mapped[str] = mapped_column(primary_key=True)  # also that of its first version
    current_model_id: Mapped[str]
    next_topic_id: Mapped[int] = mapped_column(default=0)
    codebook_revision: Mapped[int] = mapped_column(default=0)  # tells caches of a change
    n_rewrites: Mapped[int] = mapped_column(default=0)  # how often an erasure changed a version


class OfLineage:
    lineage_id: Mapped[str] = mapped_column(
        ForeignKey("lineages.id", ondelete="CASCADE"), primary_key=True, sort_order=-1
    )


class TopicRow(OfLineage, Base):
    """A topic, known by an id. Its number would not do, since an undone topic frees its number."""

    __tablename__ = "topics"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    # Null if the model names it. An automatic name describes one version, which keeps it.
    name: Mapped[str | None]
    named_by: Mapped[Namer] = mapped_column(Text)
    theme: Mapped[str | None]
    hidden: Mapped[bool]


class Decision(OfLineage, Base):
    """A person's word that a text has a topic, or lacks it. It holds for every row with that text.

    It is in force in the versions whose history has its request, unless a later one overrides it.
    """

    __tablename__ = "decisions"

    model_id: Mapped[str] = mapped_column(primary_key=True)  # the version that its request made
    digest: Mapped[int] = mapped_column(BigInteger, primary_key=True)  # of the text, as signed
    topic_id: Mapped[int] = mapped_column(primary_key=True)
    is_present: Mapped[bool] = mapped_column(default=True)
    tone: Mapped[str | None]
    is_only: Mapped[bool]  # whether the text's other tags went
    is_label: Mapped[bool]  # from `label_column`, and not from an edit
    created_at: Mapped[datetime]
