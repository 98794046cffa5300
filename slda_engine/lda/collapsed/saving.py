"""The state of a training, to and from a checkpoint's plain arrays."""

import zlib
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_engine.bags import Bags
from slda_engine.checkpoints import Checkpoints, load_matching
from slda_engine.lda.collapsed.chain import Chain
from slda_engine.lda.collapsed.plan import Plan
from slda_engine.lda.steering import Steering


@dataclass
class Run:
    """What the loop carries from sweep to sweep, besides the chain."""

    alpha: NDArray[np.float64]
    spike_share: float
    sweep: int = 0  # how many are done
    history: list[tuple[float, ...]] = field(default_factory=list)


class Samples(NamedTuple):
    """What a chain holds."""

    topics: NDArray[np.uint16]
    sums: NDArray[np.float32]


class Saver:
    def __init__(
        self, checkpoints: Checkpoints | None, bags: Bags, plan: Plan, steering: Steering
    ) -> None:
        self._checkpoints, self._plan = checkpoints, plan
        # The back end is left out, since both give the same chain.
        settings = repr({**vars(plan), "backend": None}).encode()
        arrays = () if checkpoints is None else (*bags, steering.start_topics, steering.prior.data)
        self._fingerprint = np.array([zlib.crc32(settings), *(zlib.crc32(a.data) for a in arrays)])

    def load(self) -> tuple[Run, Samples | None]:
        """The last checkpoint, or else the start."""
        plan = self._plan
        state = load_matching(self._checkpoints, self._fingerprint)
        if state is None:
            return Run(np.full(plan.stages()[0].n_topics, plan.first_alpha), plan.spike_share), None
        alpha, topics = state["alpha"], state["topics"]
        if topics.dtype != np.uint16 or topics.max() > len(alpha):  # kernels index with these
            raise ValueError("The checkpoint is damaged: it names topics that do not exist.")
        sums = np.zeros((plan.n_words, len(alpha) + 1), np.float32)
        sums.flat[state["sum_cells"]] = state["sum_values"]
        history = [tuple(row) for row in state["surveys"].tolist()]
        run = Run(alpha, state["spike_share"].item(), state["sweep"].item(), history)
        return run, Samples(topics, sums)

    def save_if_due(self, run: Run, chain: Chain) -> None:
        if self._checkpoints is None or not self._checkpoints.due():
            return
        sums = chain.sums()
        cells = np.flatnonzero(sums)
        state = {
            "fingerprint": self._fingerprint,
            "sweep": np.array(run.sweep),
            "alpha": run.alpha,
            "spike_share": np.array(run.spike_share),
            "surveys": np.array(run.history),
            "topics": chain.topics().copy(),
            "sum_cells": cells,
            "sum_values": sums.flat[cells],
        }
        self._checkpoints.save(state)
