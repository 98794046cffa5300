"""What the spike and the sampler each add: the service's own training, with one part left out.

Its jobs run in this process, where a part can be replaced.
"""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import fmean
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy.sparse import csr_array

from app.core import context as service_context
from app.core.settings import Settings
from app.jobs import queue
from app.server.worker.handlers import load_handler
from benchmarks import evidence, tags
from benchmarks.coded_runs import FREE, CodedRuns
from benchmarks.coded_sets import CodedSet
from benchmarks.context import Context
from benchmarks.labelled import labelled_corpora, score
from benchmarks.report import Figures, Report, table
from benchmarks.server import Server, serve
from benchmarks.service import WITH_ENCODER
from slda_engine import arguments
from slda_engine.clustering import membership
from slda_engine.lda.fit import Corpus, fit_lda
from slda_engine.parameters import Parameters
from slda_engine.progress import History

PAGE = "spike.md"
_PI_STRENGTH = 8  # as the sampler's models have it


def _counted(
    corpus: Corpus, settings: arguments.Settings, *_: object
) -> tuple[Parameters, History]:
    """Each topic is the word counts of its group, and the background those of the corpus."""
    if not corpus.main_topic_weight:
        raise ValueError("These texts have no groups to count: the sampler finds their topics.")
    n_topics, n_words = corpus.steering.prior.shape
    members = membership(corpus.steering.start_topics.astype(np.intp), n_topics)
    counts = members.T @ corpus.bags.to_matrix(n_words)
    beta = csr_array(counts / np.maximum(counts.sum(axis=1), 1e-9)[:, None], dtype=np.float32)
    background, share = 1 + corpus.filler + counts.sum(axis=0), settings.spike_share
    priors = np.full(n_topics, 1 / n_topics), _PI_STRENGTH * np.array([share, 1 - share])
    return Parameters(beta, background / background.sum(), *priors), []


def _without_spike(corpus: Corpus, settings: arguments.Settings, *rest: Any) -> Any:
    plain = corpus._replace(filler=0 * corpus.filler)
    return fit_lda(plain, replace(settings, spike_share=0), *rest)


@contextmanager
def _without_passage_spike() -> Iterator[None]:
    """No text is off topic, and every passage that is read earns a tag."""
    with (
        patch("app.training.job.learn_scope", return_value=None),
        patch("app.models.analyzer.slab_passages", lambda _, read: read.is_slab),
    ):
        yield


_VARIANTS: dict[str, Callable[[], AbstractContextManager[Any]]] = {
    "everything": nullcontext,
    "no spike for passages": _without_passage_spike,
    "no spike for words": partial(patch, "slda_engine.training.fit_lda", _without_spike),
    "word counts for the sampler": partial(patch, "slda_engine.training.fit_lda", _counted),
}


@dataclass(frozen=True)
class _WorkingHere(Server):
    context: service_context.Context

    def wait(self, job_id: str) -> None:
        while job := queue.claim(self.context.db, self.context.settings):
            load_handler(job.kind)(queue.Attempt(self.context, job))
        super().wait(job_id)


class _Runs(CodedRuns):
    @cached_property
    def server(self) -> Server:
        url = f"sqlite:///{self.enter_context(tempfile.TemporaryDirectory())}/slda.db"
        api = self.enter_context(serve("--no-worker", settings={"SLDA_DATABASE_URL": url}))
        context = service_context.Context(Settings(database_url=url))
        return _WorkingHere(api.port, api.client, api.process, context)

    def measures(self, context: Context, seed: int) -> Iterator[tuple[str, float]]:
        for corpus in labelled_corpora(context, ["banking77-test"]):
            found = self.tags(corpus, WITH_ENCODER, seed)
            yield f"{corpus.name}: accuracy, %", 100 * score(corpus.labels, found)["accuracy"]
            yield f"{corpus.name}: perplexity", self._latest_perplexity()
        for coded in map(CodedSet.read, context.coded(*evidence.SETS)):
            run = self.run_afresh(coded, FREE, WITH_ENCODER, seed)
            figures = tags.scores(coded, FREE, run["probabilities"] > 0)
            figures |= evidence.scores(coded, FREE, run)
            for key, title in _TITLES.items():
                yield f"{coded.name}: {title}", figures[key]

    def _latest_perplexity(self) -> float:
        latest = max(model["id"] for model in self.server.get("/v1/models", limit=1000)["items"])
        return float(self.server.get(f"/v1/models/{latest}/metrics")["perplexity"])


_TITLES = {
    "kappa": "kappa, times 100",
    "tags_per_row": "tags a row",
    "held": "evidence holds the target, %",
    "words": "words in the evidence",
}


def measure(context: Context) -> Figures:
    """By measure and variant, a figure for each seed."""
    figures: Figures = {}
    with _Runs() as runs:
        for variant, leaving_out in _VARIANTS.items():
            with leaving_out():
                for seed in range(context.n_seeds):
                    for name, value in runs.measures(context, seed):
                        figures.setdefault(name, {}).setdefault(variant, []).append(value)
    return figures


def report(figures: Figures) -> Report:
    rows = [[name, *(f"{fmean(by[v]):.1f}" for v in _VARIANTS)] for name, by in figures.items()]
    n_seeds = len(next(iter(figures.values()))["everything"])
    return Report(table([f"mean of {n_seeds} seeds" if n_seeds > 1 else "", *_VARIANTS], rows))
