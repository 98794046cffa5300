"""Saving a training part-way, so that another process can finish it."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

State = dict[str, NDArray[Any]]


class Checkpoints(Protocol):
    """Where a training keeps its state. A resumed training gives the identical model."""

    def due(self) -> bool:
        """Whether to save now. Asked between sweeps."""

    def save(self, state: State, /) -> None:
        """Keep these plain arrays, in place of any earlier ones."""

    def load(self) -> State | None:
        """The arrays last saved, if any."""


class DisposableCheckpoints:
    """Marks a store where another training's state is no mistake: the training starts afresh."""


def load_matching(checkpoints: Checkpoints | None, fingerprint: NDArray[Any]) -> State | None:
    state = None if checkpoints is None else checkpoints.load()
    if state is None or np.array_equal(state.get("fingerprint", ()), fingerprint):
        return state
    if isinstance(checkpoints, DisposableCheckpoints):
        return None
    raise ValueError("The checkpoint is from a training on other counts or settings.")
