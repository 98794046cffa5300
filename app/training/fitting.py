"""The service's one call of the engine's training, and the checkpoints that let it resume."""

import math
import time
from contextlib import suppress
from typing import Any

from app.core.settings import Settings
from app.core.storage.blobs import MissingBlob, delete_blobs, read_arrays, write_arrays
from app.jobs.cluster import unavailable
from app.jobs.queue import Attempt, Report
from app.models.erasing.tracking import ErasureCheck
from app.models.schemas import TrainingOptions
from app.training.dataset import Dataset
from app.training.labels import Examples
from slda_engine import SparseLDA
from slda_engine.service import DisposableCheckpoints, State

# However slow the database, saving takes at most about this share of the time.
_MAX_OVERHEAD = 0.1


def fit(
    settings: Settings,
    dataset: Dataset,
    n_topics: int,
    options: TrainingOptions,
    report: Report,
    examples: Examples | None = None,
    **steering: Any,
) -> SparseLDA:
    """`steering` is passed on to `SparseLDA.fit`."""
    estimator = SparseLDA(
        n_topics,
        seed=options.seed,
        n_threads=settings.job_threads,
        method=options.method,
        effort=options.effort,
        spike_share=options.spike_share,
        backend=settings.backend,
    )
    if settings.dask_scheduler:
        steering["dask_scheduler"] = settings.dask_scheduler
    counts, wording = dataset.counts, dataset.wording
    vectors = dataset.encoded.vectors if dataset.encoded else None
    if examples is not None:
        counts, (vectors, wording, steering["labels"]) = examples.counts, examples.facts
    try:
        return estimator.fit(
            counts,
            vectors=vectors if dataset.encoded else None,
            wording=wording,
            filler=dataset.filler,
            distinct=True,
            callback=lambda step: report(step.fraction),
            **steering,
        )
    except ConnectionError as error:
        raise unavailable(error) from error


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
        if self._erasures.erased_meanwhile():  # it would hold erased rows, and fit no later attempt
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
