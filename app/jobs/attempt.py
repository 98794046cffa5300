"""One attempt at a job, as its handler sees it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

from app.core.context import Context
from app.jobs.queue import Lease, success
from app.jobs.tables import Job

Report = Callable[[float], None]


class Attempt:
    def __init__(self, context: Context, job: Job) -> None:
        self.context = context.within(job.workspace)
        self.job = job
        self.lease = Lease(job.id, job.attempt)
        self.progress = 0.0
        self.stage_name = "starting"

    def stage(self, name: str, start: float, end: float) -> Report:
        """Enter a stage. The result takes the stage's own progress, from 0 to 1."""
        self.stage_name, self.progress = name, start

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
