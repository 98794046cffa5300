"""The sampler's chain on a Dask cluster. Importing this needs the `dask` extra.

A `Placement` deals the corpus out over a `Connection`, as one `WorkerShard` to each worker, and
`ClusterChain` makes a new placement whenever a worker is lost.

A draw depends only on the seed, the sweep, its block and the counts. So the cluster gives the same
model as one machine, and after a loss it can replay the sweeps since it last collected the topics.
"""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from operator import call
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.bags import Bags
from slda_engine.connection import Connection, WorkerLost
from slda_engine.lda.collapsed.chain import Shard, Step, Summary, add_summaries
from slda_engine.lda.collapsed.entries import block_edges
from slda_engine.lda.collapsed.plan import Plan
from slda_engine.progress import Tick, no_tick
from slda_engine.threads import Pool

Result = TypeVar("Result")

MAX_REPLAY = 25  # sweeps between collecting the topics: fewer cost traffic, more a longer replay
_ATTEMPTS = 5  # More losses in one sweep point to a lasting cause, such as too little memory.

_log = logging.getLogger(__name__)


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
