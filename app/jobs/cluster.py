"""Runs a job's functions on the workers of a Dask cluster, which need no database and no hub.

The functions only compute, so the tasks of a worker that dies are run again on another.
"""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from operator import call
from threading import Event, Lock
from typing import Any, TypeVar

import structlog

from app.core.errors import Problem
from app.core.settings import Settings

Tool = TypeVar("Tool")
Item = TypeVar("Item")
Result = TypeVar("Result")

_ATTEMPTS = 5  # A task that costs more workers than this is probably what kills them.
_TASKS_PER_THREAD = 2  # One runs while one travels, and another job's task waits for no more.
_MOST_BATCHES = 16  # under way at once, each with its vectors in the job's memory
_LISTING_SECONDS = 30  # how soon a new worker gets tasks


def unavailable(cause: object) -> Problem:
    return Problem("cluster_unavailable", f"{cause} Check SLDA_DASK_SCHEDULER.")


@contextmanager
def cluster_of(settings: Settings, *, is_wanted: bool = True) -> Iterator["Cluster | None"]:
    """None if there is no scheduler. When the block ends, the workers drop all that they got."""
    if not (settings.dask_scheduler and is_wanted):
        yield None
        return
    with _explained():
        cluster = Cluster(settings.dask_scheduler)
    with closing(cluster):
        yield cluster


def on_cluster_or_here(
    settings: Settings, work: Callable[["Cluster | None"], Result], *, is_wanted: bool
) -> Result:
    """For work that must neither fail with the cluster nor wait for its first worker."""
    if settings.dask_scheduler and is_wanted:
        try:
            with _explained():
                cluster = Cluster(settings.dask_scheduler, waits=False)
            with closing(cluster):
                return work(cluster)
        except Problem as problem:
            if problem.code != "cluster_unavailable":
                raise
            structlog.get_logger().warning("working without the cluster", cause=problem.detail)
    return work(None)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except ConnectionError as error:
        raise unavailable(error) from error
    except ImportError as error:
        remedy = "Install the extras `dask` and `embeddings` here and on every worker."
        raise unavailable(f"The cluster cannot be used: {error}. {remedy}") from error


class Cluster:
    """It is thread-safe. It places tasks itself: Dask would drop and move the workers' tools."""

    def __init__(self, scheduler: str, *, waits: bool = True) -> None:
        from slda_engine.connection import Connection, WorkerLost

        self._lost, self._closed, self._lock = WorkerLost, Event(), Lock()
        self._connection = Connection(scheduler, self._stop_if_closed, ("slda_engine", "app"))
        self._threads: dict[str, int] = {}
        self._listed_until = 0.0
        self._n_tasks: Counter[str] = Counter()
        self._tools: dict[tuple[str, Callable[[], Any]], Any] = {}
        try:
            if not (waits or self._connection.workers()):
                raise ConnectionError(f"The Dask scheduler at {scheduler} has no workers.")
            n_threads = self._retrying(lambda _: sum(self._threads.values()))
        except BaseException:
            self._connection.close()
            raise
        self._tasks = ThreadPoolExecutor(_TASKS_PER_THREAD * n_threads, "task")
        self._n_batches = min(n_threads + 1, _MOST_BATCHES)
        self._batches = ThreadPoolExecutor(self._n_batches, "batch")

    def close(self) -> None:
        self._closed.set()
        self._tasks.shutdown(cancel_futures=True)
        self._batches.shutdown(cancel_futures=True)
        self._connection.close()

    def submit(
        self, make_tool: Callable[[], Tool], function: Callable[[Tool], Result]
    ) -> Future[Result]:
        """Runs `function` on a worker. Each worker is sent the same `make_tool` only once."""

        def run_on(worker: str) -> Result:
            connection = self._connection
            with self._lock:
                if (worker, make_tool) not in self._tools:
                    sent = connection.send(make_tool, worker)
                    self._tools[worker, make_tool] = connection.start(worker, call, sent)
                tool = self._tools[worker, make_tool]
            task = connection.start(worker, call, connection.send(function, worker), tool)
            result: Result = connection.results({worker: task})[0]
            return result

        return self._tasks.submit(_explained()(self._retrying), run_on)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """In order, from as many threads of this process as will keep the workers busy."""
        under_way: deque[Future[Result]] = deque()
        for item in items:
            under_way.append(self._batches.submit(function, item))
            if len(under_way) >= self._n_batches:
                yield under_way.popleft().result()
        while under_way:
            yield under_way.popleft().result()

    def _retrying(self, action: Callable[[str], Result]) -> Result:
        for _ in range(_ATTEMPTS):
            try:
                with self._least_busy() as worker:
                    return action(worker)
            except self._lost:
                self._listed_until = 0.0
        raise ConnectionError(
            f"The Dask cluster at {self._connection.scheduler} lost a worker {_ATTEMPTS} times "
            "in one task. Its workers may have too little memory."
        )

    @contextmanager
    def _least_busy(self) -> Iterator[str]:
        with self._lock:
            if time.monotonic() >= self._listed_until:
                self._threads = self._connection.wait_for_workers()
                self._listed_until = time.monotonic() + _LISTING_SECONDS
            worker = min(self._threads, key=lambda w: (self._n_tasks[w] + 1) / self._threads[w])
            self._n_tasks[worker] += 1
        try:
            yield worker
        except self._lost:
            with self._lock:  # It may come back at the same address, with nothing.
                self._tools = {key: tool for key, tool in self._tools.items() if key[0] != worker}
            raise
        finally:
            with self._lock:
                self._n_tasks[worker] -= 1

    def _stop_if_closed(self) -> None:
        if self._closed.is_set():
            raise CancelledError
