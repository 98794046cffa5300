"""Which job a worker takes next, and which may run side by side."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, and_, case, func, select, true
from sqlalchemy.orm import aliased

from app.core.storage.columns import DatabaseClock, now
from app.jobs.tables import Job, Kind

# Jobs wait only for jobs of their own queue. Every other kind is short, and someone waits for it.
# Any `read` key can ask for new subjects, so those have a queue to themselves.
_QUEUES: dict[Kind, str] = {
    "upload": "long",
    "train": "long",
    "batch": "long",
    "search": "long",
    "subjects": "subjects",
}
_SHORT = "short"

# A worker that is busy with a queue leaves its next job to an idle worker for this long.
LEFT_TO_IDLE_WORKERS = timedelta(seconds=1)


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
    return _QUEUES.get(job.kind, _SHORT)


def _queue(jobs: type[Job]) -> ColumnElement[str]:
    return case(_QUEUES, value=jobs.kind, else_=_SHORT)
