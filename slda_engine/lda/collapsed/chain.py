"""What the training loop asks of the sampler, on one machine or on a cluster."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.bags import Bags
from slda_engine.lda.collapsed.plan import Plan
from slda_engine.lda.collapsed.shard import Shard, Step, Summary
from slda_engine.threads import Pool


class Chain(Protocol):
    """The topics of every entry of the corpus. Counts are V x (K + 1), as a `Shard` has them."""

    def totals(self) -> NDArray[np.int64]:
        """K + 1: the entries' weight in each topic and the spike."""

    def sweep(self, step: Step, *, summarise: bool, keep: bool) -> Summary | None:
        """Summarise if asked, draw every entry, and if `keep` add the counts to the sums."""

    def sweep_plainly(self, step: Step, keeps: Sequence[bool]) -> int:
        """Do one or more of these sweeps, with no summary or new priors. Returns how many."""

    def sums(self) -> NDArray[np.float32]:
        """The counts, added up over the sweeps that were kept."""

    def topics(self) -> NDArray[np.uint16]:
        """Each entry's topic, block after block."""

    def restore(self, topics: NDArray[np.uint16], sums: NDArray[np.float32]) -> None:
        """Carry on from what `topics` and `sums` once returned."""


# From the documents, their start topics, the prior counts and the plan.
OpenChain = Callable[[Bags, NDArray[np.int32], csr_array, Plan], AbstractContextManager[Chain]]


class LocalChain:
    """One shard, on this machine's threads."""

    def __init__(
        self,
        bags: Bags,
        start_topics: NDArray[np.int32],
        prior: csr_array,
        plan: Plan,
        n_threads: int | None = None,
    ) -> None:
        self._pool = Pool(n_threads)
        self._shard = Shard(bags, start_topics, plan, self._pool)
        self._shard.set_extra_counts(prior)
        self._shard.count()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._pool.__exit__(*error)

    def totals(self) -> NDArray[np.int64]:
        return self._shard.totals

    def sweep(self, step: Step, *, summarise: bool, keep: bool) -> Summary | None:
        summary = self._shard.summarise() if summarise else None
        self.sweep_plainly(step, [keep])
        return summary

    def sweep_plainly(self, step: Step, keeps: Sequence[bool]) -> int:
        return self._shard.sweep(step, keeps)

    def sums(self) -> NDArray[np.float32]:
        return self._shard.sums

    def topics(self) -> NDArray[np.uint16]:
        return self._shard.topics

    def restore(self, topics: NDArray[np.uint16], sums: NDArray[np.float32]) -> None:
        self._shard.topics[:], self._shard.sums[:] = topics, sums
        self._shard.count()
