"""The lease table: adding, claiming, renewing and ending jobs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, and_, case, func, literal, or_, select, update
from sqlalchemy.orm import Session

from app.core.errors import Problem, quoted
from app.core.settings import Settings
from app.core.storage.columns import DatabaseClock, JsonObject, UtcTime, new_id, now
from app.core.storage.database import Database
from app.jobs.tables import UNFINISHED, Job, Kind, MadeByJob
from app.jobs.turns import fits_beside, oldest_of_each_key, order_of_turns


class LeaseLost(Exception):
    """The job was canceled or taken over, so this attempt must stop."""


@dataclass(frozen=True)
class Lease:
    job_id: str
    attempt: int

    def update(self, session: Session, **values: Any) -> None:
        """Change the job if this attempt still holds it. Its row stays locked until the commit."""
        held = and_(Job.id == self.job_id, Job.attempt == self.attempt, Job.status == "running")
        change = update(Job).where(held).values(attempt=self.attempt, **values).returning(Job.id)
        if session.scalar(change.execution_options(synchronize_session=False)) is None:
            raise LeaseLost(self.job_id)


def enqueue(
    session: Session,
    kind: Kind,
    resource_id: str,
    *,
    corpus_id: str | None = None,
    model_id: str | None = None,
    payload: JsonObject | None = None,
    job_id: str | None = None,
) -> Job:
    job = Job(
        id=job_id or new_id("job"),
        kind=kind,
        resource_id=resource_id,
        corpus_id=corpus_id,
        model_id=model_id,
        payload=payload or {},
    )
    session.add(job)
    session.flush()
    return job


def claim(db: Database, settings: Settings, beside: Sequence[Job] = ()) -> Job | None:
    """Take a job that waits, or whose worker has stopped renewing its lease, in any workspace.

    `beside` is what the worker is running already.
    """
    db = db.everywhere()
    abandoned = and_(Job.status == "running", Job.lease_expires < DatabaseClock())
    waits = or_(Job.status == "queued", abandoned) & fits_beside(beside, settings.job_workspaces)
    waiting = select(Job.id).where(waits).limit(1)
    with db.read() as session:  # an idle worker should not take the write lock
        if session.scalar(waiting) is None:
            return None
    in_turn = waiting.where(oldest_of_each_key(waits)).order_by(*order_of_turns())
    first = in_turn.with_for_update(skip_locked=True)
    with db.write() as session:
        session.execute(
            update(Job)
            .where(Job.id.in_(select(Job.id).where(abandoned).with_for_update(skip_locked=True)))
            .where(Job.attempt - Job.hand_backs >= settings.job_max_attempts)
            .values(failure(attempts_exhausted(settings, "its worker stopped answering")))
        )
        return session.scalar(
            update(Job)
            .where(Job.id == first.scalar_subquery())
            .values(
                status="running",
                attempt=Job.attempt + 1,
                lease_expires=DatabaseClock() + settings.job_lease_seconds,
                started_at=func.coalesce(Job.started_at, literal(now(), UtcTime)),
            )
            .returning(Job)
        )


def heartbeat(settings: Settings, progress: float, stage: str | None) -> dict[str, Any]:
    return {
        "lease_expires": DatabaseClock() + settings.job_lease_seconds,
        # An attempt that resumes passes through the early stages again.
        "progress": case((Job.progress < progress, progress), else_=Job.progress),
        "stage": stage,
    }


def success() -> dict[str, Any]:
    return {"status": "succeeded", "progress": 1.0, "stage": None, "finished_at": now()}


def failure(problem: Problem) -> dict[str, Any]:
    return {"status": "failed", "error": problem.details().model_dump(), "finished_at": now()}


def attempts_exhausted(settings: Settings, cause: str) -> Problem:
    return Problem(
        "attempts_exhausted",
        f"The job was interrupted {settings.job_max_attempts} times (SLDA_JOB_MAX_ATTEMPTS). "
        f"The last time, {cause}.",
    )


def cancel(session: Session, which: ColumnElement[bool]) -> None:
    """Takes effect at once: no later write of the attempt passes, and its worker kills it."""
    unfinished = update(Job).where(which, Job.status.in_(UNFINISHED))
    session.execute(unfinished.values(status="canceled", finished_at=now()))


def restart(session: Session, which: ColumnElement[bool]) -> list[str]:
    """Ends running attempts as `cancel` does, and has the jobs start afresh. Gives their ids."""
    unfinished = update(Job).where(which, Job.status.in_(UNFINISHED))
    hand_backs = Job.hand_backs + case((Job.status == "running", 1), else_=0)
    afresh = unfinished.values(status="queued", stage=None, checkpoint=None, hand_backs=hand_backs)
    return list(session.scalars(afresh.returning(Job.id)))


def refuse_if_in_use(session: Session, what: str, uses: ColumnElement[bool]) -> None:
    job_id = session.scalar(select(Job.id).where(uses, Job.status.in_(UNFINISHED)).limit(1))
    if job_id:
        raise Problem("in_use", f"Job {job_id} is using this {what}. Wait for it or cancel it.")


def require_success(resource: MadeByJob, what: str, resource_id: str) -> None:
    if resource.status != "succeeded":
        raise Problem(
            "not_ready",
            f"The {what} {quoted(resource_id)} has the status {resource.status}. "
            f"See /v1/jobs/{resource.job_id}.",
        )
