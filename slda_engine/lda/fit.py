"""Fits the topics' words and the priors, by the sampler or by variational EM."""

from functools import partial
from typing import NamedTuple

import numpy as np

from slda_engine.arguments import Settings
from slda_engine.bags import Bags
from slda_engine.checkpoints import Checkpoints
from slda_engine.clustering import membership
from slda_engine.lda.collapsed.chain import LocalChain, OpenChain
from slda_engine.lda.collapsed.plan import make_plan
from slda_engine.lda.collapsed.training import filler_share, train_collapsed
from slda_engine.lda.steering import Steering
from slda_engine.lda.vb.training import train_vb
from slda_engine.parameters import Floats, Parameters
from slda_engine.progress import History, Reporter

_VB_PI_STRENGTH = 100  # in tokens: enough that a document's lambda stays near `spike_share`
# The Beta prior needs both of its parts to be well above zero, unless there is no spike at all.
_SPIKE_SHARE_RANGE = (1e-4, 0.999)
# Filler counts toward `spike_share`, but the words that are left keep this part of it.
_LEAST_SPIKE_LEFT = 0.6


class Corpus(NamedTuple):
    bags: Bags  # less their filler, so that some may be empty
    filler: Floats  # V: the tokens that were taken out
    steering: Steering
    main_topic_weight: float  # if above 0, the start topics are main topics


def fit_lda(
    corpus: Corpus,
    settings: Settings,
    report: Reporter,
    checkpoints: Checkpoints | None,
    dask_scheduler: str | None,
) -> tuple[Parameters, History]:
    if settings.method == "vb":
        return _by_vb(corpus, settings, report, checkpoints)
    open_chain = _chain_opener(settings, dask_scheduler, report)
    return _by_sampling(corpus, settings, open_chain, report, checkpoints)


def _by_vb(
    corpus: Corpus, settings: Settings, report: Reporter, checkpoints: Checkpoints | None
) -> tuple[Parameters, History]:
    start, share = corpus.steering.prior, _spike_share(settings)
    n_topics, n_words = start.shape
    if corpus.main_topic_weight:  # its updates have one alpha, so the prior goes on the words
        members = membership(corpus.steering.start_topics.astype(np.intp), n_topics)
        start = start + members.T @ corpus.bags.to_matrix(n_words)
    return train_vb(
        corpus.bags,
        n_words,
        n_topics,
        pi=_VB_PI_STRENGTH * np.array([share, 1 - share]),
        report=report,
        seed=int(settings.seed),
        n_threads=settings.n_threads,
        effort=settings.effort,
        learn_pi=settings.learn_pi,
        backend=settings.backend,
        start=start,
        checkpoints=checkpoints,
    )


def _by_sampling(
    corpus: Corpus,
    settings: Settings,
    open_chain: OpenChain,
    report: Reporter,
    checkpoints: Checkpoints | None,
) -> tuple[Parameters, History]:
    bags, filler, steering, main_topic_weight = corpus
    if len(with_words := np.flatnonzero(np.diff(bags.indptr))) < bags.n_documents:
        bags = bags.take(with_words)
        steering = steering._replace(start_topics=steering.start_topics[with_words])
    share, taken = _spike_share(settings), filler_share(bags, filler)
    n_topics, n_words = map(int, steering.prior.shape)
    plan = make_plan(
        bags,
        n_words,
        n_topics,
        seed=int(settings.seed),
        backend=settings.backend,
        spike_share=float(max((share - taken) / (1 - taken), _LEAST_SPIKE_LEFT * share)),
        learn_pi=bool(settings.learn_pi),
        effort=settings.effort,
        n_pinned=steering.n_seeded,
        has_base=steering.inherited.nnz > 0,
        main_topic_weight=main_topic_weight,
    )
    return train_collapsed(bags, plan, steering, open_chain, report, checkpoints, filler)


def _spike_share(settings: Settings) -> float:
    share = settings.spike_share
    return float(np.clip(share, *_SPIKE_SHARE_RANGE)) if share else 0.0


def _chain_opener(settings: Settings, dask_scheduler: str | None, report: Reporter) -> OpenChain:
    if dask_scheduler is None:
        return partial(LocalChain, n_threads=settings.n_threads)
    try:
        from slda_engine.lda.cluster.chain import ClusterChain
    except ImportError as error:
        raise ImportError(
            'dask_scheduler needs Dask: in a checkout, pip install ".[dask]".'
        ) from error
    return partial(ClusterChain, scheduler=dask_scheduler, tick=report.repeat)
