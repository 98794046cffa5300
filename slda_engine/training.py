"""A training from end to end: what both methods share, and the choice between them."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from slda_engine.arguments import Settings, check_base, check_seed_words
from slda_engine.bags import Bags
from slda_engine.checkpoints import Checkpoints
from slda_engine.collapsed.chain import LocalChain, OpenChain
from slda_engine.collapsed.plan import make_plan
from slda_engine.collapsed.training import train_collapsed
from slda_engine.corpus import training_documents, warnings_about
from slda_engine.duplicates import RowIndex
from slda_engine.inference import Predictor
from slda_engine.parameters import Parameters
from slda_engine.progress import History, Reporter
from slda_engine.steering import carry_over, steer
from slda_engine.vb.training import train_vb

_VB_PI_STRENGTH = 100  # in tokens: enough that a document's lambda stays near `spike_share`
# The Beta prior needs both of its parts to be well above zero, unless there is no spike at all.
_SPIKE_SHARE_RANGE = (1e-4, 0.999)


class Trained(NamedTuple):
    parameters: Parameters
    history: History
    warnings: list[str]
    row_index: RowIndex  # between the rows given and the documents trained on


def train(
    bags: Bags,
    n_words: int,
    settings: Settings,
    report: Reporter,
    *,
    seed_words: Sequence[Sequence[int]],
    base: Parameters | None,
    checkpoints: Checkpoints | None,
    dask_scheduler: str | None,
) -> Trained:
    n_topics = int(settings.n_topics)
    check_seed_words(seed_words, n_topics, n_words)
    if base is not None:
        check_base(base, n_topics, n_words)
    report(0.0, "preparing")
    bags, row_index = training_documents(bags, n_words)
    reader = None if base is None else Predictor(base, settings.backend)
    steering = steer(bags, (n_topics, n_words), seed_words, reader, report.repeat)
    seed, share = int(settings.seed), settings.spike_share
    share = float(np.clip(share, *_SPIKE_SHARE_RANGE)) if share else 0.0
    if settings.method == "vb":
        parameters, history = train_vb(
            bags,
            n_words,
            n_topics,
            pi=_VB_PI_STRENGTH * np.array([share, 1 - share]),
            report=report,
            seed=seed,
            n_threads=settings.n_threads,
            effort=settings.effort,
            learn_pi=settings.learn_pi,
            backend=settings.backend,
            start=steering.prior,
            checkpoints=checkpoints,
        )
    else:
        plan = make_plan(
            bags,
            n_words,
            n_topics,
            seed=seed,
            backend=settings.backend,
            spike_share=share,
            learn_pi=bool(settings.learn_pi),
            effort=settings.effort,
            n_pinned=steering.n_seeded,
            has_base=steering.inherited.nnz > 0,
        )
        open_chain = _chain_opener(settings, dask_scheduler, report)
        parameters, history = train_collapsed(bags, plan, steering, open_chain, report, checkpoints)
    if base is not None:
        trained = Predictor(parameters, settings.backend)
        parameters = carry_over(base, trained, bags, steering, report.repeat)
    warnings = warnings_about(parameters, bags.n_documents)
    if dask_scheduler is not None and settings.method == "vb":
        warnings.append("Only the collapsed method runs on Dask, so vb trained on one machine.")
    report(1.0, "done")
    return Trained(parameters, history, warnings, row_index)


def _chain_opener(settings: Settings, dask_scheduler: str | None, report: Reporter) -> OpenChain:
    if dask_scheduler is None:
        return partial(LocalChain, n_threads=settings.n_threads)
    try:
        from slda_engine.cluster.chain import ClusterChain
    except ImportError as error:
        raise ImportError(
            'dask_scheduler needs Dask: in a checkout, pip install ".[dask]".'
        ) from error
    return partial(ClusterChain, scheduler=dask_scheduler, tick=report.repeat)
