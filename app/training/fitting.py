"""The service's one call of the engine's training."""

from typing import Any

from app.core.errors import Problem
from app.core.settings import Settings
from app.jobs.attempt import Report
from app.models.schemas import TrainingOptions
from app.training.dataset import Dataset
from app.training.labels import Examples
from slda_engine import SparseLDA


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
            distinct=True,
            callback=lambda step: report(step.fraction),
            **steering,
        )
    except ConnectionError as error:
        raise Problem("cluster_unavailable", f"{error} Check SLDA_DASK_SCHEDULER.") from error
