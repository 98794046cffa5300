"""Topic and label quality: every system on every entry of the suite, over several seeds."""

import logging
from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np

from benchmarks import ours
from benchmarks.cache import Arrays, cached, source_digest
from benchmarks.context import Context
from benchmarks.evaluate import as_parameters, evaluate, perplexity_at_best_alpha
from benchmarks.peers import Job
from benchmarks.quality_report import report
from benchmarks.report import Figures
from benchmarks.systems import TUNED_LONG, TUNED_SHORT, Peer, default_peers
from benchmarks.word_labels import score_word_labels

__all__ = ["measure", "report"]

LABELLED_CORPUS = "bbc"
LONG_RUN_SECONDS = 120  # a peer that takes longer gets one seed

_EVALUATOR = ("benchmarks/evaluate.py", "slda_engine/lda/inference/*.py")
_ENGINE = ("benchmarks/evaluate.py", "benchmarks/word_labels.py", "slda_engine/**/*.py")

log = logging.getLogger(__name__)


def measure(context: Context) -> Figures:
    figures: Figures = {}
    for entry in context.suite:
        log.info("  %s", entry)
        seeds = [context.job(entry)._replace(seed=seed) for seed in range(context.n_seeds)]
        systems = {
            ours.NAME: _mean([our_scores(job, 1) for job in seeds]),
            ours.RAISED_NAME: _mean([our_scores(job, ours.RAISED_EFFORT) for job in seeds]),
        }
        for peer in (*default_peers(), TUNED_SHORT, TUNED_LONG):
            systems[peer.name] = _peer_mean(peer, seeds)
        figures[str(entry)] = {"n_topics": entry.n_topics, "systems": systems}
    return figures


def _peer_mean(peer: Peer, seeds: Sequence[Job]) -> Figures:
    first = peer_scores(peer, seeds[0])
    later = seeds[1:] if first["seconds"] < LONG_RUN_SECONDS else []
    scores = _mean([first, *(peer_scores(peer, job) for job in later)])
    del scores["seconds"]
    return scores | {"version": peer.version}


def peer_scores(peer: Peer, job: Job) -> dict[str, float]:
    """On one thread: there a sampler is exact and repeatable, where threads approximate it."""
    job = job._replace(n_threads=1)

    def score() -> dict[str, float]:
        topics = peer.fit_cached(job)
        parameters = as_parameters(topics)
        return evaluate(parameters, job.dataset)._asdict() | {
            "rescaled_perplexity": perplexity_at_best_alpha(parameters, job.dataset),
            "seconds": topics.seconds,
        }

    return _cached_scores(f"{peer.key(job)}-{source_digest(*_EVALUATOR)}", score)


def our_scores(job: Job, effort: float) -> dict[str, float]:
    def score() -> dict[str, float]:
        parameters = ours.train(job, effort=effort).model.parameters_
        scores = evaluate(parameters, job.dataset)._asdict()
        if job.dataset.name == LABELLED_CORPUS:
            scores |= score_word_labels(parameters, job.dataset)._asdict()
        return scores

    data = f"{job.dataset.name}-{job.dataset.digest}-k{job.n_topics}"
    return _cached_scores(f"{data}-ours-{source_digest(*_ENGINE)}-e{effort}-s{job.seed}", score)


def _cached_scores(key: str, score: Callable[[], dict[str, float]]) -> dict[str, float]:
    def as_arrays() -> Arrays:
        return {name: np.array(value) for name, value in score().items()}

    return {name: float(value) for name, value in cached(f"scores/{key}", as_arrays).items()}


def _mean(runs: Sequence[dict[str, float]]) -> Figures:
    return {name: fmean(run[name] for run in runs) for name in runs[0]} | {"seeds": len(runs)}
