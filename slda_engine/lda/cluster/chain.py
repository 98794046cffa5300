"""The sampler's chain over many workers, which outlives any of them.

A draw depends only on the seed, the sweep, its block and the counts. So the cluster gives the same
model as one machine, and after a loss it can replay the sweeps since it last collected the topics.
"""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.bags import Bags
from slda_engine.lda.cluster.connection import Connection, WorkerLost
from slda_engine.lda.cluster.placement import Placement
from slda_engine.lda.collapsed.plan import Plan
from slda_engine.lda.collapsed.shard import Step, Summary
from slda_engine.progress import Tick, no_tick

Result = TypeVar("Result")

MAX_REPLAY = 25  # sweeps between collecting the topics: fewer cost traffic, more a longer replay
_ATTEMPTS = 5  # so many losses in one sweep are no accident

_log = logging.getLogger(__name__)


class ClusterChain:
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

    def __enter__(self) -> Self:
        return self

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
