"""A connection to a Dask cluster, whose tasks are tied to workers. It needs the `dask` extra."""

import hashlib
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from distributed import Client, Future, KilledWorker, wait

from slda_engine.progress import Tick

CONNECT_SECONDS = 10.0  # ample on a private network, and a wrong address still fails soon
WORKER_SECONDS = 120.0  # time for a worker to be restarted
_POLL_SECONDS = 0.5  # how soon a cancel or a lost worker is noticed


@cache  # A worker that was not restarted after an upgrade must still show the old one.
def source_digest(package: str) -> str:
    """A hash of the code itself, since two checkouts may differ under one version number."""
    digest, folder = hashlib.sha256(), Path(str(files(package)))
    for path in sorted(folder.rglob("*.py")):
        digest.update(path.relative_to(folder).as_posix().encode())
        digest.update(path.read_text("utf-8").encode())
    return digest.hexdigest()[:12]


def version_task(packages: Sequence[str]) -> Callable[[], str | None]:
    """A local function is sent whole, so it also runs where this module is missing."""

    def version() -> str | None:
        try:
            from slda_engine.connection import source_digest

            return "-".join(map(source_digest, packages))
        except ImportError:
            return None

    return version


class WorkerLost(Exception):
    """A worker left, and with it all that it held."""


class Connection:
    """`tick` is called while waiting, and may raise to cancel.

    `WorkerLost` can be mended by starting again elsewhere. `ConnectionError` cannot. Workers must
    have the same code in `packages`, or they would give other results, unnoticed.
    """

    def __init__(
        self, scheduler: str, tick: Tick, packages: Sequence[str] = ("slda_engine",)
    ) -> None:
        self.scheduler, self._tick = scheduler, tick
        self._version = version_task(packages)
        try:
            self._client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ConnectionError(
                f"Cannot reach the Dask scheduler at {scheduler}: {error}"
            ) from error

    def close(self) -> None:
        self._client.close()

    def workers(self) -> dict[str, int]:
        """Each worker's address and threads."""
        try:
            if self._client.status == "running":
                return dict(self._client.nthreads(callback_timeout=CONNECT_SECONDS))
        except (OSError, CancelledError):
            pass
        raise ConnectionError(f"The connection to the Dask scheduler at {self.scheduler} was lost.")

    def wait_for_workers(self) -> dict[str, int]:
        """The same, as soon as there is one."""
        deadline = time.monotonic() + WORKER_SECONDS
        while not (workers := self.workers()):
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
        tasks = {worker: self.start(worker, self._version) for worker in workers}
        for worker, version in zip(tasks, self.results(tasks), strict=True):
            if version != self._version():
                raise ConnectionError(
                    f"The Dask worker at {worker} runs another version of slda (its code is "
                    f"{version or 'older or missing'}, and ours is {self._version()}). "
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
        return not self.workers().keys() >= set(workers)

    @contextmanager
    def _sorting_failures(self, workers: Iterable[str]) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._lacks(workers) or isinstance(error, OSError | CancelledError | KilledWorker):
                raise WorkerLost from error
            raise
