"""Waiting for a corpus's one writer to finish."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from app.core.errors import Problem
from app.http.access import WAIT_ASIDE

Result = TypeVar("Result")

_WAIT_SECONDS = 60
_POLL_SECONDS = 0.1


class Busy(Exception):
    """Another upload or erasure is writing to the corpus. Nothing was done."""


async def in_turn(request: Request, work: Callable[[], Result]) -> Result:
    """Repeats `work` while it raises `Busy`. Meanwhile it holds up no other request."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while time.monotonic() < deadline:
        with suppress(Busy):
            return await run_in_threadpool(work)
        await request.scope[WAIT_ASIDE](_POLL_SECONDS)
    raise Problem("overloaded", "Another upload to this corpus is running. Try again.")


def wait_for_turn(work: Callable[[], Result]) -> Result:
    """For a job, which waits as long as it takes."""
    while True:
        with suppress(Busy):
            return work()
        time.sleep(_POLL_SECONDS)
