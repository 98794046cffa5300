"""Prometheus's metrics, and the layer that gives each request an id, a log line and a count."""

import asyncio
import os
import re
import time
from collections.abc import Sequence
from functools import partial
from http import HTTPMethod
from itertools import product
from pathlib import Path
from typing import get_args

import psutil
import structlog
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector, mark_process_dead
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from sqlalchemy.exc import SQLAlchemyError
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.core.context import Context
from app.core.storage.columns import now
from app.core.storage.database import Database
from app.core.storage.workspaces import DEFAULT_WORKSPACE
from app.jobs.tables import Job, Kind, Status
from app.server.gateway.calls import Call, HttpLayer, RouteTable
from app.server.gateway.lanes import Lane

_COUNTS = select(Job.kind, Job.status, func.count()).group_by(Job.kind, Job.status)
_OLDEST_QUEUED = select(func.min(Job.created_at)).where(Job.status == "queued")

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_SAMPLE_SECONDS = 1.0

disable_created_metrics()  # several processes have none, and the series should not depend on that

log = structlog.get_logger()

_PLAIN_ID = re.compile(rb"[\w.:=/+-]{1,128}")
_METHODS = frozenset(HTTPMethod)
_NO_REPLY = 499  # as nginx logs it


class JobMetrics(Collector):
    """Metrics of the job queue, read from the database so that they cover every worker."""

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


class Metrics:
    def __init__(self, context: Context, lanes: dict[str, Lane]) -> None:
        self._cache, self._lanes = context.cache, lanes
        self._own = registry = CollectorRegistry()
        self._requests = Counter(
            "slda_http_requests",
            "Requests answered.",
            ["method", "route", "status"],
            registry=registry,
        )
        self._durations = Histogram(
            "slda_http_request_duration_seconds",
            "From a request's headers to the end of its reply.",
            ["method", "route"],
            buckets=_BUCKETS,
            registry=registry,
        )
        self._open = self._gauge("slda_http_open_requests", "Requests in progress.", "lane")
        self._cache_bytes = self._gauge("slda_cache_bytes", "The size of the model cache.")
        self._cache_entries = self._gauge("slda_cache_entries", "Entries in the model cache.")
        self._memory = self._gauge("slda_api_resident_bytes", "Memory of the API's processes.")
        self._cache_counters = {
            name: Counter(f"slda_cache_{name}", f"The model cache's {name}.", registry=registry)
            for name in ("hits", "misses", "evictions")
        }
        self._cache_counted = dict.fromkeys(self._cache_counters, 0)
        # Looking a series up by its labels costs more than counting in it.
        self._series: dict[tuple[str, str, int], tuple[Counter, Histogram]] = {}

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        labels = method, route, status
        if labels not in self._series:
            series = self._requests.labels(*labels), self._durations.labels(method, route)
            self._series[labels] = series
        count, durations = self._series[labels]
        count.inc()
        durations.observe(seconds)

    async def keep_sampling(self) -> None:
        """Write down this process's gauges each second, as a scrape may reach another process."""
        while True:
            self._sample()
            await asyncio.sleep(_SAMPLE_SECONDS)

    async def render(self, context: Context) -> bytes:
        self._sample()
        # The operator's scraper has a key of `default`, and watches the whole queue.
        db = context.db.everywhere() if context.workspace == DEFAULT_WORKSPACE else context.db
        return await asyncio.to_thread(self._collect, JobMetrics(db))

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(name, meaning, labels, registry=self._own, multiprocess_mode="livesum")

    def _sample(self) -> None:
        for name, lane in self._lanes.items():
            self._open.labels(name).set(lane.n_open)
        usage = self._cache.usage()
        self._cache_bytes.set(usage.nbytes)
        self._cache_entries.set(usage.entries)
        self._memory.set(psutil.Process().memory_info().rss)
        for name, counter in self._cache_counters.items():
            total = getattr(usage, name)
            counter.inc(total - self._cache_counted[name])
            self._cache_counted[name] = total

    def _collect(self, jobs: JobMetrics) -> bytes:
        folder = os.environ.get("PROMETHEUS_MULTIPROC_DIR")
        processes = _of_all_processes(folder) if folder else self._own
        return generate_latest(processes) + generate_latest(jobs)


def _of_all_processes(folder: str) -> MultiProcessCollector:
    for path in Path(folder).glob("gauge_live*.db"):
        if not psutil.pid_exists(pid := int(path.stem.rpartition("_")[2])):
            mark_process_dead(pid, folder)
    return MultiProcessCollector(None, folder)


class RequestLogger(HttpLayer):
    def __init__(self, app: ASGIApp, routes: Sequence[BaseRoute], metrics: Metrics) -> None:
        super().__init__(app)
        self._routes = RouteTable(routes)
        self._metrics = metrics

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), _NO_REPLY
        call = self._routes.begin_call(scope)
        request_id = call.headers.get(b"x-request-id", b"")
        if not _PLAIN_ID.fullmatch(request_id):
            request_id = os.urandom(16).hex().encode()
        structlog.contextvars.bind_contextvars(request_id=request_id.decode())

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", request_id)]
            await send(message)

        try:
            await self.app(scope, receive, send_with_id)
        finally:
            self._record(scope, call, status, time.perf_counter() - started)

    def _record(self, scope: Scope, call: Call, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in _METHODS else "OTHER"
        self._metrics.count_request(method, call.route, status, seconds)
        if status >= 500:
            write = log.warning
        else:
            write = log.debug if status < 400 and call.access.is_routine else log.info
        # The route stands in for the path and the query, which can hold users' text.
        fields = {"method": method, "route": call.route, "status": status}
        if call.key_id:
            fields |= {"key_id": call.key_id, "workspace": call.workspace}
        write("request", **fields, duration_ms=round(seconds * 1000, 2))
