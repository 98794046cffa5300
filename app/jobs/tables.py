from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, Index, Text
from sqlalchemy.orm import Mapped, declared_attr, mapped_column, relationship

from app.core.caller import current_key_id
from app.core.storage.columns import Base, JsonObject, now
from app.core.storage.workspaces import InWorkspace

Status = Literal["queued", "running", "succeeded", "failed", "canceled"]
Kind = Literal[
    "upload", "train", "batch", "search", "edit", "subjects", "tagging", "erase", "watch"
]

UNFINISHED: tuple[Status, ...] = ("queued", "running")


class Job(InWorkspace, Base):
    __tablename__ = "job_queue"
    __table_args__ = (Index(None, "workspace", "started_at"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[Kind] = mapped_column(Text)
    resource_id: Mapped[str] = mapped_column(index=True)  # what the job makes
    # What it reads, and so what cannot be deleted until it has finished.
    corpus_id: Mapped[str | None]
    model_id: Mapped[str | None]
    payload: Mapped[JsonObject] = mapped_column(default=dict)
    key_id: Mapped[str | None] = mapped_column(default=current_key_id)  # whose turn it uses

    status: Mapped[Status] = mapped_column(Text, index=True, default="queued")
    progress: Mapped[float] = mapped_column(default=0.0)
    stage: Mapped[str | None]
    error: Mapped[JsonObject | None]

    attempt: Mapped[int] = mapped_column(default=0)  # grows with each claim; fences all writes
    hand_backs: Mapped[int] = mapped_column(default=0)  # attempts ended by a clean shutdown
    lease_expires: Mapped[float | None]
    checkpoint: Mapped[str | None]  # the name of the last whole checkpoint blob

    created_at: Mapped[datetime] = mapped_column(default=now)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]


class MadeByJob(InWorkspace):
    """A resource whose status is its job's, so that the two can never disagree."""

    job_id: Mapped[str | None] = mapped_column(ForeignKey("job_queue.id"))

    @declared_attr
    def job(cls) -> Mapped[Job | None]:
        return relationship(Job, lazy="joined")

    @property
    def status(self) -> Status:
        return self.job.status if self.job else "succeeded"

    @property
    def error(self) -> JsonObject | None:
        return self.job.error if self.job else None
