"""The few things that training asks of Dask, with its failures sorted into two kinds.

`WorkerLost` can be mended by starting again elsewhere. `ConnectionError` ends the training.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from distributed import Client, Future, KilledWorker, wait

from slda_engine.lda.cluster.version import ENGINE, version_task
from slda_engine.progress import Tick

CONNECT_SECONDS = 10.0  # ample on a private network, and a wrong address still fails soon
WORKER_SECONDS = 120.0  # time for a worker to be restarted
_POLL_SECONDS = 0.5  # how soon a cancel or a lost worker is noticed


class WorkerLost(Exception):
    """A worker left, and its shard with it."""


class Connection:
    """`tick` is called while waiting, and may raise to cancel."""

    def __init__(self, scheduler: str, tick: Tick) -> None:
        self.scheduler, self._tick = scheduler, tick
        try:
            self._client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ConnectionError(
                f"Cannot reach the Dask scheduler at {scheduler}: {error}"
            ) from error

    def close(self) -> None:
        self._client.close()

    def wait_for_workers(self) -> dict[str, int]:
        """Each worker's address and threads, as soon as there is one."""
        deadline = time.monotonic() + WORKER_SECONDS
        while not (workers := self._workers()):
            if time.monotonic() > deadline:
                raise ConnectionError(
                    f"The Dask scheduler at {self.scheduler} has had no workers "
                    f"for {WORKER_SECONDS:g} seconds."
                )
            self._tick()
            time.sleep(_POLL_SECONDS)
        self._check_versions(workers)
        return dict(sorted(workers.items()))

    def send(self, value: object, worker: str) -> Future[Any]:
        """Put a value on a worker. As a task's argument it would stay in the scheduler."""
        with self._sorting_failures([worker]):
            # The timeout is how long Dask waits for a worker that has just left.
            sent: list[Future[Any]] = self._client.scatter([value], [worker], hash=False, timeout=2)
        return sent[0]

    def start(self, worker: str, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        with self._sorting_failures([worker]):
            task: Future[Any] = self._client.submit(
                function, *arguments, workers=[worker], pure=False
            )
        return task

    def results(self, tasks: dict[str, Future[Any]]) -> list[Any]:
        """The result of each worker's task. A task's own exception is raised as it is."""
        while not self._have_ended(tasks):
            self._tick()
            # A task that is tied to a worker would wait for ever for its return.
            if self._lacks(tasks):
                raise WorkerLost
        with self._sorting_failures(tasks):
            return list(self._client.gather(list(tasks.values())))

    def _check_versions(self, workers: Iterable[str]) -> None:
        tasks = {worker: self.start(worker, version_task()) for worker in workers}
        for worker, version in zip(tasks, self.results(tasks), strict=True):
            if version != ENGINE:
                raise ConnectionError(
                    f"The Dask worker at {worker} runs another version of slda (its engine is "
                    f"{version or 'older or missing'}, and ours is {ENGINE}). "
                    "Install this version there, and restart the worker."
                )

    def _have_ended(self, tasks: dict[str, Future[Any]]) -> bool:
        with self._sorting_failures(tasks), self._client.as_current():
            try:
                wait(list(tasks.values()), timeout=_POLL_SECONDS)
            except TimeoutError:
                return False
        return True

    def _lacks(self, workers: Iterable[str]) -> bool:
        return not self._workers().keys() >= set(workers)

    def _workers(self) -> dict[str, int]:
        try:
            if self._client.status == "running":
                return dict(self._client.nthreads(callback_timeout=CONNECT_SECONDS))
        except (OSError, CancelledError):
            pass
        raise ConnectionError(f"The connection to the Dask scheduler at {self.scheduler} was lost.")

    @contextmanager
    def _sorting_failures(self, workers: Iterable[str]) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._lacks(workers) or isinstance(error, OSError | CancelledError | KilledWorker):
                raise WorkerLost from error
            raise
