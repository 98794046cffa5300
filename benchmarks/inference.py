"""Documents a second through each system's own inference, at K=100, on one thread."""

import pickle
import time
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import ours, peers
from benchmarks.cache import Arrays, cached, digest
from benchmarks.context import Context
from benchmarks.dataset import token_lists
from benchmarks.mallet import mallet_inference_seconds, mallet_version
from benchmarks.peers import Job
from benchmarks.report import Figures, Report, everywhere, span, table
from slda_engine.bags import Bags
from slda_engine.lda.inference import Predictor

N_TOPICS = 100
MIN_SECONDS = 0.5
ROUNDS = 8
MOST_SECONDS = 1.5  # a slower run is not repeated
MIN_LEAD = 20
CORPORA = ("agnews", "20ng", "ap", "bbc", "news-articles", "german-news", "sotu")
# Enough for topics to form, which is all that the cost of inference depends on.
SAMPLER_ITERATIONS = 100
VARIATIONAL_PASSES = 10
VARIATIONAL_DOCUMENTS = 2500

Run = Callable[[], object]


def measure(context: Context) -> Figures:
    figures = {}
    for corpus in context.chosen(*CORPORA):
        job = Job(context.dataset(corpus), N_TOPICS, 0, context.n_threads)
        seconds = _in_turns({name: prepare(job) for name, prepare in SYSTEMS.items()})
        if mallet_version():
            seconds["MALLET"] = mallet_inference_seconds(job, SAMPLER_ITERATIONS)
        n_documents = job.dataset.held_out.shape[0]
        figures[corpus] = {name: n_documents / value for name, value in seconds.items()}
    return figures


def _in_turns(runs: dict[str, Run]) -> dict[str, float]:
    """A shared machine's speed drifts over seconds, so no system gets only one moment."""
    seconds = {name: _fastest(run) for name, run in runs.items()}
    contenders = [name for name in runs if seconds[name] < MOST_SECONDS]
    for name in (ROUNDS - 1) * contenders:
        seconds[name] = min(seconds[name], _fastest(runs[name]))
    return seconds


def _fastest(run: Run) -> float:
    times: list[float] = []
    with threadpool_limits(1):
        while sum(times) < MIN_SECONDS:
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
    return min(times)


def _ours(job: Job) -> Run:
    predictor = Predictor(ours.train(job).model.parameters_)

    def run() -> object:
        return predictor.infer(Bags.from_matrix(job.dataset.held_out))

    run()
    return run


def _tomotopy(job: Job) -> Run:
    model = peers.tomotopy_model(job)
    peers.advance_tomotopy(model, SAMPLER_ITERATIONS, job)
    documents = [model.make_doc(tokens) for tokens in token_lists(job.dataset.held_out)]
    return lambda: model.infer(documents, workers=1)


def _variational(train: Callable[[Job, int], tuple[Any, float]], job: Job) -> Any:
    """Kept between runs, since these take minutes to train."""

    def pickled() -> Arrays:
        some = replace(job.dataset, train=job.dataset.train[:VARIATIONAL_DOCUMENTS])
        model, _ = train(job._replace(dataset=some), VARIATIONAL_PASSES)
        return {"model": np.frombuffer(pickle.dumps(model), np.uint8)}

    recipe = f"{N_TOPICS} {VARIATIONAL_PASSES} {VARIATIONAL_DOCUMENTS}"
    key = digest(job.dataset.digest, recipe, version("gensim"), version("scikit-learn"))
    return pickle.loads(cached(f"inference/{train.__name__}-{key}", pickled)["model"].tobytes())


def _gensim(job: Job) -> Run:
    model = _variational(peers.gensim_model, job)
    documents = peers.gensim_documents(job.dataset.held_out)
    return lambda: model.inference(documents)


def _sklearn(job: Job) -> Run:
    model = _variational(peers.sklearn_model, job)
    model.set_params(n_jobs=1)
    return lambda: model.transform(job.dataset.held_out)


SYSTEMS = {ours.NAME: _ours, "tomotopy": _tomotopy, "gensim": _gensim, "scikit-learn": _sklearn}


def report(figures: Figures) -> Report:
    systems = list(next(iter(figures.values())))
    leads = {
        corpus: rates[ours.NAME] / max(rate for name, rate in rates.items() if name != ours.NAME)
        for corpus, rates in figures.items()
    }
    rows = [
        [corpus, *(f"{rates[name]:,.0f}" for name in systems), f"{leads[corpus]:.1f}"]
        for corpus, rates in figures.items()
    ]
    target = everywhere(
        f"engine inference, K={N_TOPICS}",
        f"{MIN_LEAD} times the fastest peer",
        f"{span(leads.values(), '.1f')} times",
        {corpus: lead >= MIN_LEAD for corpus, lead in leads.items()},
    )
    return Report(table(["documents a second", *systems, "lead"], rows), [target])
