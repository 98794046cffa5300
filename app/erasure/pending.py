"""Erasures that are not finished, and the jobs that finish them."""

from datetime import timedelta

from sqlalchemy import select, union
from sqlalchemy.orm import Session

from app.core.storage.columns import DatabaseClock, now
from app.core.storage.database import Database, lock_name
from app.corpora.tables import Corpus
from app.jobs import queue
from app.jobs.tables import UNFINISHED, Job
from app.models.erased import ErasedFrom, ErasedRow
from app.models.store import unstore
from app.models.tables import Model

_LEFT_TO_THE_REQUEST_SECONDS = 5
_AFTER_A_FAILURE = timedelta(minutes=1)


def is_pending(session: Session, corpus_id: str) -> bool:
    columns = ErasedRow.corpus_id, ErasedFrom.corpus_id
    return any(session.scalar(select(each).where(each == corpus_id).limit(1)) for each in columns)


def last_job(session: Session, corpus_id: str) -> Job | None:
    jobs = select(Job).filter_by(kind="erase", resource_id=corpus_id)
    return session.scalar(jobs.order_by(Job.id.desc()).limit(1))


def queue_job(db: Database, corpus_id: str) -> str:
    """One that is running may have looked for rows already, so only one that waits will do."""
    with db.write() as session:
        lock_name(session.connection(), f"erasure {corpus_id}")
        if (job := last_job(session, corpus_id)) is None or job.status != "queued":
            job = queue.enqueue(session, "erase", corpus_id, corpus_id=corpus_id)
        return job.id


def resume_erasures(db: Database) -> None:
    """For the sweep: a crash, a canceled job or an earlier release may have left one unfinished."""
    is_left = ErasedRow.asked_at < DatabaseClock() - _LEFT_TO_THE_REQUEST_SECONDS
    cut_short = select(Corpus.workspace, Corpus.id).join(ErasedRow).where(is_left)
    with db.read() as session:
        pending = union(cut_short, select(ErasedFrom.workspace, ErasedFrom.corpus_id))
        due = [each for each in session.execute(pending).all() if _needs_job(session, each[1])]
    for workspace, corpus_id in due:
        queue_job(db.within(workspace), corpus_id)
    _unstore_failed_trainings(db)


def _needs_job(session: Session, corpus_id: str) -> bool:
    if (job := last_job(session, corpus_id)) is None or job.status == "succeeded":
        return True
    return job.status not in UNFINISHED and now() - (job.finished_at or now()) > _AFTER_A_FAILURE


def _unstore_failed_trainings(db: Database) -> None:
    """A training fills in its model's row just before its last check for erasures."""
    has_ended = Model.job.has(Job.status.in_(("failed", "canceled")))
    stored = select(Model.id).where(has_ended, Model.format_version.is_not(None))
    with db.read() as session:
        model_ids = session.scalars(stored).all()
    if model_ids:
        with db.write() as session:
            unstore(session, model_ids)
