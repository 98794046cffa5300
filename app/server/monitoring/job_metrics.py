"""Metrics of the job queue, read from the database so that they cover every worker."""

from functools import partial
from itertools import product
from typing import get_args

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from sqlalchemy.exc import SQLAlchemyError

from app.core.storage.columns import now
from app.core.storage.database import Database
from app.jobs.tables import Job, Kind, Status

_COUNTS = select(Job.kind, Job.status, func.count()).group_by(Job.kind, Job.status)
_OLDEST_QUEUED = select(func.min(Job.created_at)).where(Job.status == "queued")


class JobMetrics(Collector):
    def __init__(self, db: Database) -> None:
        self._db = db

    def collect(self) -> list[Metric]:
        up = partial(GaugeMetricFamily, "slda_database_up", "1 if it answers.")
        try:
            with self._db.read() as session:
                counts = {(kind, status): n for kind, status, n in session.execute(_COUNTS)}
                oldest = session.scalar(_OLDEST_QUEUED)
        except SQLAlchemyError:
            return [up(0)]
        jobs = GaugeMetricFamily("slda_jobs", "Jobs on record.", labels=["kind", "status"])
        for labels in product(get_args(Kind), get_args(Status)):
            jobs.add_metric(labels, counts.get(labels, 0))
        depth = sum(n for (_, status), n in counts.items() if status == "queued")
        age = (now() - oldest).total_seconds() if oldest else 0.0
        return [
            up(1),
            jobs,
            GaugeMetricFamily("slda_job_queue_depth", "Jobs that wait for a worker.", depth),
            GaugeMetricFamily("slda_job_queue_age_seconds", "The oldest waiting job's age.", age),
        ]
