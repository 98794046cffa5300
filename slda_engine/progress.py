"""How a training reports to its caller, and how the caller stops it."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """How far a training has come: `fraction` never falls, and ends at 1.

    >>> seen = []
    >>> model = SparseLDA(2).fit([[3, 0], [0, 2]], callback=seen.append)
    >>> seen[-1]
    Progress(fraction=1.0, stage='done')
    """

    fraction: float
    stage: str


Callback = Callable[[Progress], bool | None]
Report = Callable[[float, str], None]
Tick = Callable[[], None]  # A slow step calls it now and then. It raises to cancel the training.
History = list[dict[str, float | int | str]]


class TrainingCanceled(Exception):
    """The callback returned False.

    >>> SparseLDA(2).fit([[3, 0], [0, 2]], callback=lambda progress: False)
    Traceback (most recent call last):
    slda_engine.progress.TrainingCanceled: Training was canceled at 0%.
    """


def no_tick() -> None:
    """The `Tick` of work that cannot be canceled."""


class Reporter:
    """A `Report` that passes progress to a callback, and raises if that asks to stop."""

    def __init__(self, callback: Callback | None) -> None:
        self._callback = callback
        self._latest = Progress(0.0, "preparing")

    def __call__(self, fraction: float, stage: str) -> None:
        self._latest = Progress(fraction, stage)
        self.repeat()

    def repeat(self) -> None:
        """For a slow step with no progress to tell, so that it can be canceled all the same."""
        answer = None if self._callback is None else self._callback(self._latest)
        if answer is not None and not answer:
            raise TrainingCanceled(f"Training was canceled at {self._latest.fraction:.0%}.")
