"""Threads for kernels that release the GIL.

Numba's own `parallel=True` aborts the process under concurrent callers or after a fork.
"""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from threading import Event
from typing import Self, TypeVar

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray

from slda_engine.progress import Tick, no_tick

Item = TypeVar("Item")
Result = TypeVar("Result")

_NAP = 5e-4  # seconds: lends the core to a thread that has lost its own


def split_rows(indptr: NDArray[np.int64], n_chunks: int) -> list[tuple[int, int]]:
    """At most `n_chunks` (start, stop) runs of rows, of about equal work, that cover every row."""
    work = indptr + np.arange(len(indptr))
    edges = np.searchsorted(work, np.linspace(work[0], work[-1], n_chunks + 1))
    return list(pairwise(np.unique(edges).tolist()))


class Pool:
    """Runs a function over items on `n_threads` threads (None: all cores). Use it in `with`."""

    def __init__(self, n_threads: int | None = None) -> None:
        self.n_threads = n_threads or cpu_count()  # within affinity and a container's quota
        # The caller is one of the threads, which saves a wake-up in every call.
        self._executor = ThreadPoolExecutor(max(self.n_threads - 1, 1), "slda")

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        tick: Tick = no_tick,
    ) -> list[Result]:
        """The results in the order of the items, so sums over them ignore the thread count.

        The calling thread calls `tick` after each item that it does itself.
        """
        waiting = deque(enumerate(items))
        results: dict[int, Result] = {}

        def work(tick: Tick = no_tick) -> None:
            try:
                while (taken := _take(waiting)) is not None:
                    results[taken[0]] = function(taken[1])
                    tick()
            finally:
                waiting.clear()  # after an error, the other threads stop too

        n_helpers = min(self.n_threads, len(waiting)) - 1
        helpers = [self._executor.submit(work) for _ in range(n_helpers)]
        try:
            work(tick)
        finally:
            errors = [helper.exception() for helper in helpers if not helper.cancel()]
        for error in errors:
            if error is not None:
                raise error
        return [results[number] for number in range(len(results))]

    def share(self, work: Callable[[], bool], n_threads: int) -> None:
        """For work that threads divide among themselves. It says whether all of it is done."""
        has_ended = Event()

        def persist(_: int) -> None:
            try:
                while not (work() or has_ended.wait(_NAP)):
                    pass
            finally:
                has_ended.set()  # after an error, the work would never be done

        self.map(persist, range(n_threads))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown()


def _take(waiting: deque[Item]) -> Item | None:
    try:
        return waiting.popleft()
    except IndexError:  # testing for emptiness first would race with the other threads
        return None
