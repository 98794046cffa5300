"""The sampler's chain on a Dask cluster. Importing this needs the `dask` extra.

A `Placement` deals the corpus out over a `Connection`, as one `WorkerShard` to each worker, and
`ClusterChain` makes a new placement whenever a worker is lost.

A draw depends only on the seed, the sweep, its block and the counts. So the cluster gives the same
model as one machine, and after a loss it can replay the sweeps since it last collected the topics.
"""

import hashlib
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from operator import call
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import numpy as np
from distributed import Client, Future, KilledWorker, wait
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.bags import Bags
from slda_engine.lda.collapsed.chain import Shard, Step, Summary, add_summaries
from slda_engine.lda.collapsed.entries import block_edges
from slda_engine.lda.collapsed.plan import Plan
from slda_engine.progress import Tick, no_tick
from slda_engine.threads import Pool

CONNECT_SECONDS = 10.0  # ample on a private network, and a wrong address still fails soon
WORKER_SECONDS = 120.0  # time for a worker to be restarted
_POLL_SECONDS = 0.5  # how soon a cancel or a lost worker is noticed

Result = TypeVar("Result")

MAX_REPLAY = 25  # sweeps between collecting the topics: fewer cost traffic, more a longer replay
_ATTEMPTS = 5  # More losses in one sweep point to a lasting cause, such as too little memory.

_log = logging.getLogger(__name__)


def _engine_digest() -> str:
    """A hash of the code itself, since two checkouts may differ under one version number."""
    digest, package = hashlib.sha256(), Path(__file__).parents[1]
    for path in sorted(package.rglob("*.py")):
        digest.update(path.relative_to(package).as_posix().encode())
        digest.update(path.read_text("utf-8").encode())
    return digest.hexdigest()[:12]


# A worker with another engine would draw other topics, unnoticed. This is taken on import, so that
# a worker that was not restarted after an upgrade still shows the old one.
ENGINE = _engine_digest()


def version_task() -> Callable[[], str | None]:
    """A local function is sent whole, so it also runs where this module is missing."""

    def version() -> str | None:
        try:
            from slda_engine.lda.cluster import ENGINE
        except ImportError:
            return None
        return ENGINE

    return version


@dataclass(frozen=True)
class Packed:
    """Sparse V x (K + 1) counts, each array in the narrowest type that holds it."""

    sizes: NDArray[np.unsignedinteger]  # V: entries in each row
    topics: NDArray[np.unsignedinteger]
    counts: NDArray[np.unsignedinteger]
    width: int

    @classmethod
    def of(cls, matrix: csr_array) -> "Packed":
        parts = (np.diff(matrix.indptr), matrix.indices, matrix.data)
        sizes, topics, counts = (p.astype(np.min_scalar_type(p.max(initial=0))) for p in parts)
        return cls(sizes, topics, counts, matrix.shape[1])

    def matrix(self) -> csr_array:
        indptr = np.cumulative_sum(self.sizes, dtype=np.int32, include_initial=True)
        parts = (self.counts.astype(np.int32), self.topics.astype(np.int32), indptr)
        return csr_array(parts, shape=(len(self.sizes), self.width))

    @property
    def nbytes(self) -> int:
        return self.sizes.nbytes + self.topics.nbytes + self.counts.nbytes


class WorkerShard:
    """Lives as the result of a Dask task, so it is freed when its client leaves or dies."""

    def __init__(
        self, bags: Bags, start_topics: NDArray[np.int32], plan: Plan, n_threads: int, first: int
    ) -> None:
        pool = Pool(n_threads)  # its threads end when it is collected
        self._shard = Shard(bags, start_topics, plan, pool, first)

    def __reduce__(self) -> NoReturn:
        raise TypeError("A shard changes in place, so Dask must not copy or spill it.")

    def n_entries(self) -> int:
        return len(self._shard.topics)

    def topics(self) -> NDArray[np.uint16]:
        return self._shard.topics.copy()

    def start(self, topics: NDArray[np.uint16] | None) -> Packed:
        """Take these topics, or keep the first ones. Returns the shard's counts."""
        if topics is not None:
            self._shard.topics[:] = topics
        return self._recount()

    def sweep(self, everyone: Packed, step: Step, summarise: bool) -> tuple[Packed, Summary | None]:
        """Draw every entry against the counts of all shards, which include this one's."""
        self._shard.set_extra_counts(everyone.matrix() - self._own)
        self._shard.count()
        summary = self._shard.summarise() if summarise else None
        self._shard.sample(step)
        return self._recount(), summary

    def _recount(self) -> Packed:
        self._own = self._shard.own_counts()
        return Packed.of(self._own)


class WorkerLost(Exception):
    """A worker left, and its shard with it."""


class Connection:
    """What training asks of Dask. `tick` is called while waiting, and may raise to cancel.

    `WorkerLost` can be mended by starting again elsewhere. `ConnectionError` ends the training.
    """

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


class Placement:
    """A shard on each worker. After any method raises `WorkerLost`, all of it is of no use."""

    def __init__(
        self, connection: Connection, bags: Bags, start_topics: NDArray[np.int32], plan: Plan
    ) -> None:
        self._connection = connection
        self.bytes_exchanged = 0  # in the latest sweep
        threads = connection.wait_for_workers()
        self._shards = {}
        shares = _shares(bags, threads.values())
        for (worker, n_threads), (first, stop) in zip(threads.items(), shares, strict=True):
            if first < stop:
                documents = bags.take(np.arange(first, stop)), start_topics[first:stop]
                make = partial(WorkerShard, *documents, plan, n_threads, first)
                self._shards[worker] = connection.start(worker, call, connection.send(make, worker))
        self._sizes = self._ask_all(WorkerShard.n_entries)

    def start(self, topics: NDArray[np.uint16] | None) -> csr_array:
        """Set every entry's topic, or keep the first ones. Returns the corpus's counts."""
        if topics is None:
            return _add(self._ask_all(WorkerShard.start, None))
        send, start = self._connection.send, self._connection.start
        parts = np.split(topics, np.cumsum(self._sizes)[:-1])
        tasks = {
            worker: start(worker, WorkerShard.start, shard, send(part, worker))
            for (worker, shard), part in zip(self._shards.items(), parts, strict=True)
        }
        return _add(self._connection.results(tasks))

    def sweep(
        self, counts: csr_array, step: Step, summarise: bool
    ) -> tuple[csr_array, Summary | None]:
        """Draw every entry against `counts`. Returns the corpus's new counts."""
        packed = Packed.of(counts)
        sent = self._connection.send(packed, next(iter(self._shards)))  # the rest fetch it
        answers = self._ask_all(WorkerShard.sweep, sent, step, summarise)
        parts, summaries = zip(*answers, strict=True)
        self.bytes_exchanged = sum(packed.nbytes + part.nbytes for part in parts)
        return _add(parts), add_summaries(list(summaries)) if summarise else None

    def topics(self) -> NDArray[np.uint16]:
        return np.concatenate(self._ask_all(WorkerShard.topics))

    def _ask_all(self, method: Callable[..., Any], *arguments: Any) -> list[Any]:
        tasks = {
            worker: self._connection.start(worker, method, shard, *arguments)
            for worker, shard in self._shards.items()
        }
        return self._connection.results(tasks)


def _shares(bags: Bags, threads: Iterable[int]) -> Iterable[tuple[int, int]]:
    """Runs of whole blocks, in proportion to each worker's threads. A run may be empty."""
    edges, power = block_edges(bags), np.cumsum([0, *threads])
    cuts = np.searchsorted(bags.indptr[edges], len(bags.words) * power // power[-1])
    cuts[-1] = len(edges) - 1
    return pairwise(edges[cuts].tolist())


def _add(parts: Iterable[Packed]) -> csr_array:
    first, *rest = (part.matrix() for part in parts)
    return sum(rest, first)


class ClusterChain(AbstractContextManager["ClusterChain"]):
    """A `Chain`. `tick` is called at least once a second while it waits, and may raise."""

    def __init__(
        self,
        bags: Bags,
        start_topics: NDArray[np.int32],
        prior: csr_array,
        plan: Plan,
        scheduler: str,
        tick: Tick = no_tick,
    ) -> None:
        self._prior, self._tick = prior, tick
        self._sums = np.zeros((plan.n_words, plan.n_topics + 1), np.float32)
        self._connection = Connection(scheduler, tick)
        self._place = partial(Placement, self._connection, bags, start_topics, plan)
        self._placement: Placement | None = None
        self._counts = csr_array(self._sums.shape, dtype=np.int32)
        self._collected: NDArray[np.uint16] | None = None  # None: as the chain first starts
        self._steps_since: list[Step] = []

    def __exit__(self, *error: object) -> None:
        self._connection.close()

    @property
    def bytes_exchanged(self) -> int:
        """The counts sent to and from all workers in the latest sweep."""
        return self._placement.bytes_exchanged if self._placement else 0

    def totals(self) -> NDArray[np.int64]:
        return self._retrying(lambda _: np.asarray(self._counts.sum(axis=0, dtype=np.int64)))

    def sweep(self, step: Step, *, summarise: bool, keep: bool) -> Summary | None:
        if len(self._steps_since) >= MAX_REPLAY:
            self.topics()
        self._counts, summary = self._retrying(
            lambda placement: placement.sweep(self._counts + self._prior, step, summarise)
        )
        self._steps_since.append(step)
        if keep:
            cells = self._counts.tocoo()
            self._sums[cells.coords] += cells.data.astype(np.float32)
        return summary

    def sweep_plainly(self, step: Step, keeps: Sequence[bool]) -> int:
        self.sweep(step, summarise=False, keep=keeps[0])
        return 1

    def sums(self) -> NDArray[np.float32]:
        return self._sums

    def topics(self) -> NDArray[np.uint16]:
        topics = self._retrying(Placement.topics)
        self._collected, self._steps_since = topics, []
        return topics

    def restore(self, topics: NDArray[np.uint16], sums: NDArray[np.float32]) -> None:
        self._collected, self._steps_since, self._placement = topics, [], None
        self._sums[:] = sums

    def _retrying(self, action: Callable[[Placement], Result]) -> Result:
        for _ in range(_ATTEMPTS):
            try:
                self._placement = self._placement or self._rebuild()
                return action(self._placement)
            except WorkerLost:
                self._placement = None
                _log.warning("A Dask worker was lost; replaying %d sweeps.", len(self._steps_since))
        raise ConnectionError(
            f"The Dask cluster at {self._connection.scheduler} lost a worker {_ATTEMPTS} times "
            "in one sweep. Its workers may have too little memory for their shards."
        )

    def _rebuild(self) -> Placement:
        """Deal the corpus to the workers that there are now, and bring them up to date."""
        placement = self._place()
        self._counts = placement.start(self._collected)
        for step in self._steps_since:
            self._tick()
            self._counts, _ = placement.sweep(self._counts + self._prior, step, summarise=False)
        return placement
