"""The queue of jobs: adding, claiming, renewing and ending them, and whose turn is next."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, and_, case, func, literal, or_, select, true, update
from sqlalchemy.orm import Session, aliased

from app.core.context import Context
from app.core.errors import Problem, quoted
from app.core.settings import Settings
from app.core.storage.columns import DatabaseClock, JsonObject, UtcTime, new_id, now
from app.core.storage.database import Database
from app.jobs.tables import UNFINISHED, Job, Kind, MadeByJob

# Jobs wait only for jobs of their own queue. Each kind has one, but these join another.
_QUEUES: dict[Kind, Kind] = {"search": "train", "erase": "edit"}

# A worker that is busy with a queue leaves its next job to an idle worker for this long.
LEFT_TO_IDLE_WORKERS = timedelta(seconds=1)

Report = Callable[[float], None]
Item = TypeVar("Item")


def in_steps(
    items: list[Item], size: int, report: Report | None
) -> Iterator[tuple[list[Item], Report]]:
    """Each step's items, and what takes that step's own progress."""
    for start in range(0, len(items), size):
        step = items[start : start + size]

        def report_step(part: float, start: int = start, size: int = len(step)) -> None:
            if report:
                report((start + part * size) / len(items))

        yield step, report_step
        report_step(1.0)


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
        f"It was interrupted {settings.job_max_attempts} times (SLDA_JOB_MAX_ATTEMPTS). "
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
        raise Problem(
            "in_use",
            f"A training, tagging or upload is using this {what}.",
            remedy=f"Wait for {job_id} or cancel it.",
            job_id=job_id,
        )


def require_success(resource: MadeByJob, what: str, resource_id: str) -> None:
    if resource.status != "succeeded":
        raise Problem(
            "not_ready",
            f"The {what} {quoted(resource_id)} has the status {resource.status}. "
            f"See /v1/jobs/{resource.job_id}.",
        )


def fits_beside(running: Sequence[Job], most_workspaces: int) -> ColumnElement[bool]:
    """In each queue, a worker runs one job for each of at most `most_workspaces` workspaces."""
    conditions = []
    for name in {_queue_name(job) for job in running}:
        served = [job.workspace for job in running if _queue_name(job) == name]
        fits = _queue(Job) != name
        if len(served) < most_workspaces:
            has_waited = Job.created_at <= now() - LEFT_TO_IDLE_WORKERS
            fits |= Job.workspace.not_in(served) & has_waited
        conditions.append(fits)
    return and_(true(), *conditions)


def oldest_of_each_key(waits: ColumnElement[bool]) -> ColumnElement[bool]:
    """Only these can be next, so a long queue takes no longer to order than a short one."""
    oldest = select(func.min(Job.id)).where(waits).group_by(Job.workspace, Job.key_id, Job.kind)
    return Job.id.in_(oldest.correlate(None))


def order_of_turns() -> tuple[ColumnElement[Any], ...]:
    """Workspaces take turns, and so do a workspace's keys.

    The one with the fewest jobs running goes first, then the one that was served longest ago.
    """
    other = aliased(Job)
    is_held = and_(other.status == "running", other.lease_expires >= DatabaseClock())
    of_workspace = and_(other.workspace == Job.workspace, _queue(other) == _queue(Job))
    order: list[ColumnElement[Any]] = []
    for is_own in (of_workspace, of_workspace & other.key_id.is_not_distinct_from(Job.key_id)):
        n_running = select(func.count(other.id)).where(is_own, is_held).scalar_subquery()
        last_served = select(func.max(other.started_at)).where(is_own).scalar_subquery()
        order += [n_running, last_served.nulls_first()]
    return *order, Job.id.asc()


def _queue_name(job: Job) -> str:
    return _QUEUES.get(job.kind, job.kind)


def _queue(jobs: type[Job]) -> ColumnElement[str]:
    return case(_QUEUES, value=jobs.kind, else_=jobs.kind)


class Attempt:
    """One attempt at a job, as its handler sees it."""

    def __init__(self, context: Context, job: Job) -> None:
        self.context = context.within(job.workspace)
        self.job = job
        self.lease = Lease(job.id, job.attempt)
        self.progress = self.stage_end = job.progress or 0.0  # as an earlier attempt left it
        self.stage_name = "starting"

    def stage(self, name: str, start: float, end: float) -> Report:
        """Enter a stage. The result takes the stage's own progress, from 0 to 1."""
        self.stage_name, self.progress, self.stage_end = name, start, end

        def report(fraction: float) -> None:
            self.progress = start + (end - start) * min(max(float(fraction), 0.0), 1.0)

        return report

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that raises `LeaseLost` unless this attempt still holds the job."""
        with self.context.db.write() as session:
            self.lease.update(session)
            yield session

    @contextmanager
    def succeed(self) -> Iterator[Session]:
        """The last transaction: it publishes the result and ends the job."""
        with self.context.db.write() as session:
            self.lease.update(session, **success())
            yield session
