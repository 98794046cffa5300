"""The corpus, dealt out as one shard to each worker."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.bags import Bags
from slda_engine.lda.cluster.connection import Connection
from slda_engine.lda.cluster.worker_shard import Packed, ShardInput, WorkerShard
from slda_engine.lda.collapsed.entries import block_edges
from slda_engine.lda.collapsed.plan import Plan
from slda_engine.lda.collapsed.shard import Step, Summary, add_summaries


class Placement:
    """Any method may raise `WorkerLost`, after which the whole placement is of no use."""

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
                documents = bags.take(np.arange(first, stop))
                given = ShardInput(documents, start_topics[first:stop], first, plan, n_threads)
                sent = connection.send(given, worker)
                self._shards[worker] = connection.start(worker, WorkerShard, sent)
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
