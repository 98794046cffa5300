"""Saving a training part-way, so that another process can finish it."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

State = dict[str, NDArray[Any]]


class CheckpointMismatch(ValueError):
    """The saved state is not this training's."""


class Checkpoints(Protocol):
    """Where a training keeps its state. A resumed training gives the identical model."""

    def due(self) -> bool:
        """Whether to save now. Asked between sweeps."""

    def save(self, state: State, /) -> None:
        """Keep these plain arrays, in place of any earlier ones."""

    def load(self) -> State | None:
        """The arrays last saved, if any."""


def load_matching(checkpoints: Checkpoints | None, fingerprint: NDArray[Any]) -> State | None:
    state = None if checkpoints is None else checkpoints.load()
    if state is not None and not np.array_equal(state.get("fingerprint", ()), fingerprint):
        raise CheckpointMismatch("The checkpoint is from a training on other counts or settings.")
    return state
