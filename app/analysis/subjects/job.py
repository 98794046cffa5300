"""The search as a job, which the first request for its result queues."""

from contextlib import suppress
from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.analysis.subjects.search import StoredSubjects, search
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
from app.tagging.tagging import batch_tagging, model_tagging

_MAX_WAITING = 10  # for each key
_RETRY = timedelta(seconds=10)  # long enough for every caller who waits to hear of a failure


def found_in(sides: Sides, *, compute_here: bool) -> StoredSubjects:
    tagging = sides.new.tagging
    with suppress(MissingBlob):
        return StoredSubjects(**read_arrays(tagging.context.db, tagging.id, sides.key))
    if not compute_here:
        job = _job_for(sides)
        raise Pending(job.id, job.progress, job.stage)
    found = search(sides, lambda *stage: lambda fraction: None)
    write_arrays(tagging.context.db.write, tagging.id, sides.key, vars(found))
    return found


def run(attempt: Attempt) -> None:
    context, asked = attempt.context, attempt.job.payload
    find_tagging = batch_tagging if asked["is_batch"] else model_tagging
    tagging = find_tagging(context, asked["id"], latest=asked["latest"])
    sides = find_sides(tagging, asked["from"], asked.get("time_zone", "UTC"))
    if not sides.obstacle:  # rows may have gone since it was queued
        write_arrays(attempt.write, tagging.id, sides.key, vars(search(sides, attempt.stage)))
    with attempt.succeed():
        pass


def _job_for(sides: Sides) -> Job:
    """The one that is under way, or else a new one. It never keeps anything from being deleted."""
    tagging = sides.new.tagging
    last = select(Job).filter_by(resource_id=sides.key).order_by(Job.id.desc()).limit(1)
    with tagging.context.db.read() as session:  # asking again should not take the write lock
        job = _under_way(session.scalar(last))
        if job and not _is_sooner_as_own(session, job):
            return job
    with tagging.context.db.write() as session:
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
            "id": tagging.id,
            "is_batch": tagging.id != tagging.model.id,
            "latest": tagging.latest,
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
