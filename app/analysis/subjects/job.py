"""The search as a job, which the first request for its result queues."""

from contextlib import suppress
from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.analysis.subjects.search import Found, search
from app.analysis.subjects.sides import Sides, find_sides
from app.core.caller import current_key_id
from app.core.errors import Problem
from app.core.storage.blobs import MissingBlob, read_arrays, write_arrays
from app.core.storage.columns import now
from app.core.storage.database import lock_name
from app.http.pending import Pending
from app.jobs.attempt import Attempt
from app.jobs.queue import enqueue
from app.jobs.tables import UNFINISHED, Job
from app.tagging.tagging import batch_source, model_source

_MAX_WAITING = 10  # for each key
_RETRY = timedelta(seconds=10)  # long enough for every caller who waits to hear of a failure


def found_in(sides: Sides, *, compute_here: bool) -> Found:
    source = sides.new.source
    with suppress(MissingBlob):
        return Found(**read_arrays(source.context.db, source.id, sides.key))
    if not compute_here:
        job = _job_for(sides)
        raise Pending(job.id, job.progress, job.stage)
    found = search(sides, lambda *stage: lambda fraction: None)
    write_arrays(source.context.db.write, source.id, sides.key, vars(found))
    return found


def run(attempt: Attempt) -> None:
    context, asked = attempt.context, attempt.job.payload
    if asked["is_batch"]:
        source = batch_source(context, asked["id"])
    else:
        source = model_source(context, asked["id"], latest=asked["latest"])
    sides = find_sides(source, asked["from"], asked.get("time_zone", "UTC"))
    if not sides.obstacle:  # rows may have gone since it was queued
        write_arrays(attempt.write, source.id, sides.key, vars(search(sides, attempt.stage)))
    with attempt.succeed():
        pass


def _job_for(sides: Sides) -> Job:
    """The one that is under way, or else a new one. It never keeps anything from being deleted."""
    source = sides.new.source
    last = select(Job).filter_by(resource_id=sides.key).order_by(Job.id.desc()).limit(1)
    with source.context.db.read() as session:  # asking again should not take the write lock
        job = _under_way(session.scalar(last))
        if job and not _is_sooner_as_own(session, job):
            return job
    with source.context.db.write() as session:
        lock_name(session.connection(), sides.key)
        if job := _under_way(session.scalar(last)):
            if _is_sooner_as_own(session, job):
                job.key_id = current_key_id()
            return job
        if _n_waiting(session, current_key_id()) >= _MAX_WAITING:
            raise Problem(
                "overloaded", f"{_MAX_WAITING} of your searches for new subjects are waiting."
            )
        asked = {
            "id": source.id,
            "is_batch": source.id != source.model.id,
            "latest": source.tagging_id != source.id,
            "from": sides.start and sides.start.isoformat(),
            "time_zone": sides.time_zone,
        }
        return enqueue(session, "subjects", sides.key, payload=asked)


def _is_sooner_as_own(session: Session, job: Job) -> bool:
    """Whether it waits in the line of a key that has asked for more than the caller would have."""
    return job.status == "queued" and (
        _n_waiting(session, job.key_id) > _n_waiting(session, current_key_id()) + 1
    )


def _n_waiting(session: Session, key_id: str | None) -> int:
    of_key = select(func.count(Job.id)).filter_by(kind="subjects", key_id=key_id)
    return session.scalar(of_key.where(Job.status.in_(UNFINISHED))) or 0


def _under_way(job: Job | None) -> Job | None:
    """One that has only just succeeded counts: its result came after the caller looked."""
    if job is None or (job.finished_at and now() - job.finished_at > _RETRY):
        return None
    if job.error:
        raise Problem(job.error["code"], job.error["detail"])
    if job.status == "canceled":
        raise Problem("conflict", f"Job {job.id} was canceled. Ask again soon to start another.")
    return job
