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
from slda_engine.lda.filler import LONG_WORDS
from slda_engine.lda.steering import Steering
from slda_engine.lda.vb.training import train_vb
from slda_engine.parameters import Floats, Parameters
from slda_engine.progress import History, Reporter

# Filler counts toward `spike_share`, but the words that are left keep this part of it.
_LEAST_SPIKE_LEFT = 0.6
_EFFORT_WITH_MAIN_TOPICS = 0.2  # The sampler then starts from the topics, and need not find them.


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
    bags, filler, steering, main_topic_weight = corpus
    n_topics, n_words = map(int, steering.prior.shape)
    if settings.method == "vb":
        start = steering.prior
        if main_topic_weight:  # Its updates have one alpha, so the prior goes on the words.
            members = membership(steering.start_topics.astype(np.intp), n_topics)
            start = start + members.T @ bags.to_matrix(n_words)
        return train_vb(bags, start, settings, report, checkpoints)

    open_chain = _chain_opener(settings, dask_scheduler, report)
    if len(with_words := np.flatnonzero(np.diff(bags.indptr))) < bags.n_documents:
        bags = bags.take(with_words)
        steering = steering._replace(start_topics=steering.start_topics[with_words])
    share, taken = settings.usable_spike_share, filler_share(bags, filler)
    # A long text has other topics besides its main one, and those take all the sweeps.
    is_placed = main_topic_weight and len(bags.words) <= LONG_WORDS * bags.n_documents
    plan = make_plan(
        bags,
        n_words,
        n_topics,
        seed=int(settings.seed),
        backend=settings.backend,
        spike_share=float(max((share - taken) / (1 - taken), _LEAST_SPIKE_LEFT * share)),
        learn_pi=bool(settings.learn_pi),
        effort=settings.effort * (_EFFORT_WITH_MAIN_TOPICS if is_placed else 1),
        n_pinned=steering.n_seeded,
        has_base=steering.inherited.nnz > 0,
        main_topic_weight=main_topic_weight,
    )
    return train_collapsed(bags, plan, steering, open_chain, report, checkpoints, filler)


def _chain_opener(settings: Settings, dask_scheduler: str | None, report: Reporter) -> OpenChain:
    if dask_scheduler is None:
        return partial(LocalChain, n_threads=settings.n_threads)
    try:
        from slda_engine.lda.cluster import ClusterChain
    except ImportError as error:
        raise ImportError(
            'dask_scheduler needs Dask: in a checkout, pip install ".[dask]".'
        ) from error
    return partial(ClusterChain, scheduler=dask_scheduler, tick=report.repeat)
