"""Keeps a training's state in the database, where another worker can pick it up."""

import math
import time
from contextlib import suppress

from app.core.storage.blobs import MissingBlob, delete_blobs, read_arrays, write_arrays
from app.jobs.attempt import Attempt
from app.models.forgetting.racing import ErasureCheck
from slda_engine.service import DisposableCheckpoints, State

# However slow the database, saving takes at most about this share of the time.
_MAX_OVERHEAD = 0.1


class JobCheckpoints(DisposableCheckpoints):
    """The engine ignores one that does not fit, as after an upgrade or on another processor."""

    def __init__(self, attempt: Attempt, check: ErasureCheck) -> None:
        self._attempt, self._erasures = attempt, check
        self._name = attempt.job.checkpoint
        self._interval = attempt.context.settings.checkpoint_seconds
        self._due_at = time.monotonic() + self._interval

    def due(self) -> bool:
        return time.monotonic() >= self._due_at

    def save(self, state: State, /) -> None:
        """Two names take turns, so a crash while one is written leaves the other whole."""
        attempt, started = self._attempt, time.monotonic()
        if self._erasures.is_overtaken():  # it would hold erased rows, and fit no later attempt
            self._due_at = math.inf
            return
        old, new = self._name, "checkpoint-b" if self._name == "checkpoint-a" else "checkpoint-a"
        write_arrays(attempt.write, attempt.job.id, new, state)
        with attempt.context.db.write() as session:
            attempt.lease.update(session, checkpoint=new)
        self._name = new
        if old:
            delete_blobs(attempt.write, attempt.job.id, old)
        ended = time.monotonic()
        self._due_at = ended + max(self._interval, (ended - started) / _MAX_OVERHEAD)

    def load(self) -> State | None:
        if self._name is not None:
            with suppress(MissingBlob):  # an erasure dropped it as it was written
                return read_arrays(self._attempt.context.db, self._attempt.job.id, self._name)
        return None
