"""What runs on a worker: a shard that stays there, and the form in which its counts travel."""

from dataclasses import dataclass
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.bags import Bags
from slda_engine.lda.collapsed.plan import Plan
from slda_engine.lda.collapsed.shard import Shard, Step, Summary
from slda_engine.threads import Pool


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


@dataclass(frozen=True)
class ShardInput:
    """A worker's documents."""

    bags: Bags
    start_topics: NDArray[np.int32]
    first_document: int
    plan: Plan
    n_threads: int


class WorkerShard:
    """Lives as the result of a Dask task, so it is freed when its client leaves or dies."""

    def __init__(self, given: ShardInput) -> None:
        pool = Pool(given.n_threads)  # its threads end when it is collected
        self._shard = Shard(given.bags, given.start_topics, given.plan, pool, given.first_document)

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
