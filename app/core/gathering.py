"""Lets small requests that arrive together share one call, whose fixed cost is then paid once."""

import asyncio
import contextvars
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from anyio import to_thread

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass
class _Line:
    work: Callable[[list[Any]], list[Any]]
    waiting: list[tuple[Any, asyncio.Future[Any]]] = field(default_factory=list)
    running: dict[asyncio.Task[None], int] = field(default_factory=dict)  # each batch's size


class Gathering:
    """There is no timer, so a request that comes alone never waits. Only the event loop uses it."""

    def __init__(self, n_threads: int) -> None:
        self._n_threads = n_threads
        self._lines: dict[Hashable, _Line] = {}

    async def run(
        self, key: Hashable, work: Callable[[list[Item]], list[Result]], item: Item
    ) -> Result:
        """Return `work([item])[0]`. Callers with the same key must have the same `work`."""
        line = self._lines.setdefault(key, _Line(work))
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        line.waiting.append((item, result))
        self._start(key, line)
        return await asyncio.shield(result)

    def _start(self, key: Hashable, line: _Line) -> None:
        # Beside a running batch, wait for as many again, or batches would shrink back to one.
        is_enough = len(line.waiting) >= min(line.running.values(), default=1)
        if is_enough and len(line.running) < self._n_threads:
            batch, line.waiting = line.waiting, []
            # It has several callers, so none of them can stop it by hanging up.
            task = asyncio.create_task(_answer(line.work, batch), context=contextvars.Context())
            line.running[task] = len(batch)
            task.add_done_callback(lambda _: self._end(key, line, task))

    def _end(self, key: Hashable, line: _Line, task: asyncio.Task[None]) -> None:
        del line.running[task]
        self._start(key, line)
        if not line.running:
            del self._lines[key]


async def _answer(
    work: Callable[[list[Any]], list[Any]], batch: list[tuple[Any, asyncio.Future[Any]]]
) -> None:
    try:
        results = await to_thread.run_sync(work, [item for item, _ in batch])
    except Exception as error:
        if len(batch) == 1:
            batch[0][1].set_exception(error)
            return
        for each in batch:  # One caller's input must not fail another's request.
            await _answer(work, [each])
    else:
        for (_, future), result in zip(batch, results, strict=True):
            future.set_result(result)
