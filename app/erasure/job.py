"""The steps of an erasure, once its rows are listed in `erased_rows`. Each is safe to repeat.

A request takes them itself. A job takes over if the request runs out of time or is cut short.
"""

import time
from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import delete, select, union
from sqlalchemy.orm import Session

from app.core.context import Context
from app.core.storage.columns import DatabaseClock, now
from app.core.storage.database import Database, lock_name
from app.core.storage.disk import PAUSE_SECONDS, owe_wipe, room_to_delete, wipe
from app.corpora.rows import one_step
from app.corpora.search.index import text_index
from app.corpora.tables import Corpus, DocumentRow
from app.corpora.writer import Writer, wait_for_turn
from app.erasure import models, records
from app.erasure.rows import blank_rows
from app.exports.scratch import sweep_scratch
from app.jobs import queue
from app.jobs.queue import Attempt
from app.jobs.tables import UNFINISHED, Job
from app.models.erasing.fragments import CheckTime
from app.models.erasing.tracking import ErasedFrom, ErasedRow
from app.models.store import unstore
from app.models.tables import Model
from app.tagging.blanking import blank_assignments
from app.watches.erasing import erase_from_alerts

_ROWS_PER_STEP = 1_000
_LEFT_TO_THE_REQUEST_SECONDS = 5
_AFTER_A_FAILURE = timedelta(minutes=1)


def run(attempt: Attempt) -> None:
    context, corpus_id = attempt.context, attempt.job.resource_id
    with room_to_delete(context.db):
        if listed_serials(context.db, corpus_id, is_blank=False):
            attempt.stage("erasing rows", 0.0, 0.2)
            wait_for_turn(lambda: blank_listed_rows(context, corpus_id))
        attempt.stage("erasing from models", 0.2, 0.95)
        finish(context, corpus_id, lambda: None)
        wipe_files(context.db)
    with attempt.succeed():
        pass


def blank_listed_rows(
    context: Context, corpus_id: str, list_rows: Callable[[Writer], None] = lambda _: None
) -> None:
    """As the corpus's one writer, so it raises `Busy`. `list_rows` may add to the list first."""
    db, row = context.db, DocumentRow
    writer = Writer(db, corpus_id, context.settings.job_lease_seconds)
    writer.take_turn()
    with writer.holding():
        list_rows(writer)
        left = listed_serials(db, corpus_id, is_blank=False)
        while left:
            with writer.transaction() as session:
                last = (row.corpus_id == corpus_id) & row.serial.in_(left[-_ROWS_PER_STEP:])
                corpus, some = session.get_one(Corpus, corpus_id), one_step(session, last)
                blanked = blank_rows(session, corpus, some)
                records.clear_messages(session, corpus)
                records.clear_searches(session, corpus_id, blanked.versions)
                records.clear_jobs(session, corpus_id, blanked.ids)
                erase_from_alerts(session, corpus_id, some)
            del left[-len(some) :]
            time.sleep(PAUSE_SECONDS)
        with db.write() as session:
            writer.release(session)


def finish(context: Context, corpus_id: str, check_time: CheckTime) -> None:
    """Clears everything else of the rows that are blank. Uploads and erasures go on meanwhile."""
    db = context.db
    if serials := listed_serials(db, corpus_id, is_blank=True):
        _purge_index(db, corpus_id)
        records.drop_leftovers(db, corpus_id)
        blank_assignments(db, corpus_id)
        models.erase_from_models(db, corpus_id, serials, check_time)
        records.refresh_statistics(db)
    models.finish_old_erasures(db, corpus_id, check_time)
    time.sleep(context.lookups.ttl)  # until no replica answers from a model as it was
    owe_wipe(db)  # once the list is empty, nothing else would tell the sweep
    for start in range(0, len(serials), _ROWS_PER_STEP):
        some = ErasedRow.serial.in_(serials[start : start + _ROWS_PER_STEP])
        with db.write() as session:
            session.execute(delete(ErasedRow).filter_by(corpus_id=corpus_id).where(some))


def wipe_files(db: Database) -> None:
    sweep_scratch()
    wipe(db)


def listed_serials(db: Database, corpus_id: str, *, is_blank: bool) -> list[int]:
    query = select(ErasedRow.serial).filter_by(corpus_id=corpus_id).order_by(ErasedRow.serial)
    with db.read() as session:
        return list(session.scalars(query.where(ErasedRow.held.is_not(None) == is_blank)))


def _purge_index(db: Database, corpus_id: str) -> None:
    has_more = True
    while has_more:
        with db.write() as session:
            has_more = text_index(session.connection(), corpus_id).purge_some()
        time.sleep(PAUSE_SECONDS)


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
