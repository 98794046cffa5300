"""The sampler's loop, its checkpoints, and the model that its samples average to."""

import zlib
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import digamma

from slda_engine.bags import Bags
from slda_engine.checkpoints import Checkpoints, load_matching
from slda_engine.clustering import ward
from slda_engine.lda.collapsed import logs
from slda_engine.lda.collapsed.chain import Chain, OpenChain, Step, Summary
from slda_engine.lda.collapsed.entries import TOKEN
from slda_engine.lda.collapsed.logs import EXP
from slda_engine.lda.collapsed.plan import Plan
from slda_engine.lda.collapsed.tables import BIN_SHIFT
from slda_engine.lda.pruning import prune
from slda_engine.lda.steering import Steering
from slda_engine.parameters import Floats, Parameters
from slda_engine.progress import History, Report

_LEARNED_SHARE_RANGE = (0.01, 0.95)  # a spike or slab that vanished could never return
_MOST_PLAIN_SWEEPS = 10  # sweeps: more save no time, and would delay progress and checkpoints
_MAX_PRIOR_COUNT = 2**30  # leaves half of an int32 for the real counts
_ALPHA_TRUST = 30.0  # in documents: steadies alpha on dozens of them, and fades on thousands
# Heated samples make documents look more mixed than they are, so the fitted alpha is too large.
_ALPHA_IN_SAMPLER = 0.9  # only a little less, since the next fit starts from its samples
_ALPHA_IN_MODEL = 0.6  # inference has no heat at all
_PI_STRENGTH = 8.0  # in tokens: weak, so that a text's own words soon set its lambda
# Leaving bursty words a little damped makes the topics' top words more distinct, at no cost.
_MAX_DAMPING_LEFT = 1.25

_ALPHA_ROUNDS = 3  # few, since each fit carries on from the last
_ALPHA_RANGE = (1e-4, 50.0)  # an unused topic can come back, and none drowns a document's counts


@dataclass
class Run:
    """What the loop carries from sweep to sweep, besides the chain."""

    alpha: NDArray[np.float64]
    spike_share: float
    sweep: int = 0  # how many are done
    history: list[tuple[float, ...]] = field(default_factory=list)


class Samples(NamedTuple):
    """What a chain holds."""

    topics: NDArray[np.uint16]
    sums: NDArray[np.float32]


class Checkpointer:
    def __init__(
        self, checkpoints: Checkpoints | None, bags: Bags, plan: Plan, steering: Steering
    ) -> None:
        self._checkpoints, self._plan = checkpoints, plan
        # The back end is left out, since both give the same chain.
        settings = repr({**vars(plan), "backend": None}).encode()
        arrays = () if checkpoints is None else (*bags, steering.start_topics, steering.prior.data)
        self._fingerprint = np.array([zlib.crc32(settings), *(zlib.crc32(a.data) for a in arrays)])

    def load(self) -> tuple[Run, Samples | None]:
        """The last checkpoint, or else the start."""
        plan = self._plan
        state = load_matching(self._checkpoints, self._fingerprint)
        if state is None:
            return Run(np.full(plan.stages()[0].n_topics, plan.first_alpha), plan.spike_share), None
        alpha, topics = state["alpha"], state["topics"]
        if topics.dtype != np.uint16 or topics.max() > len(alpha):  # kernels index with these
            raise ValueError("The checkpoint is damaged: it names topics that do not exist.")
        sums = np.zeros((plan.n_words, len(alpha) + 1), np.float32)
        sums.flat[state["sum_cells"]] = state["sum_values"]
        history = [tuple(row) for row in state["surveys"].tolist()]
        run = Run(alpha, state["spike_share"].item(), state["sweep"].item(), history)
        return run, Samples(topics, sums)

    def save_if_due(self, run: Run, chain: Chain) -> None:
        if self._checkpoints is None or not self._checkpoints.due():
            return
        sums = chain.sums()
        cells = np.flatnonzero(sums)
        state = {
            "fingerprint": self._fingerprint,
            "sweep": np.array(run.sweep),
            "alpha": run.alpha,
            "spike_share": np.array(run.spike_share),
            "surveys": np.array(run.history),
            "topics": chain.topics().copy(),
            "sum_cells": cells,
            "sum_values": sums.flat[cells],
        }
        self._checkpoints.save(state)


def train_collapsed(
    bags: Bags,
    plan: Plan,
    steering: Steering,
    open_chain: OpenChain,
    report: Report,
    checkpoints: Checkpoints | None = None,
    filler: Floats | float = 0.0,
) -> tuple[Parameters, History]:
    """`filler` is each word's tokens that `bags` lacks, since they are spike from the start."""
    checkpointer = Checkpointer(checkpoints, bags, plan, steering)
    run, samples = checkpointer.load()
    for stage in plan.stages():
        if len(run.alpha) < stage.n_topics:
            continue  # the checkpoint is from a later stage
        if samples is not None and len(run.alpha) > stage.n_topics:
            run.alpha, samples = _merge(run.alpha, samples, stage)
        prior = _prior_counts(steering.prior, stage)
        inherited = _prior_counts(steering.inherited, stage).sum(axis=0, dtype=np.int64)
        with open_chain(bags, steering.start_topics, prior, stage) as chain:
            if samples is not None:
                chain.restore(*samples)
            while run.sweep <= stage.last_sweep:
                report(run.sweep / (plan.n_sweeps + 1), plan.activity(run.sweep))
                _advance(run, chain, stage, inherited)
                checkpointer.save_if_due(run, chain)
            samples = Samples(chain.topics(), chain.sums())
    assert samples is not None  # the last stage always runs
    report(run.sweep / (plan.n_sweeps + 1), "pruning")
    taken = filler_share(bags, filler)
    history: History = [
        {
            "sweep": int(sweep),
            "word_log_likelihood": fit,
            "spike_share": taken + (1 - taken) * share,
        }
        for sweep, fit, share in run.history
    ]
    return _model(samples.sums, run.alpha, bags, filler, plan), history


def filler_share(bags: Bags, filler: Floats | float) -> float:
    return float(np.sum(filler) / (np.sum(filler) + bags.counts.sum(dtype=np.float64)))


def _merge(alpha: Floats, samples: Samples, plan: Plan) -> tuple[Floats, Samples]:
    n_topics = plan.n_topics
    groups = merge_topics(samples.sums[:, :-1], n_topics, plan.n_pinned)
    topics = np.append(groups, np.uint16(n_topics))[samples.topics]
    sums = np.zeros((len(samples.sums), n_topics + 1), np.float32)
    return np.bincount(groups, alpha).astype(np.float64), Samples(topics, sums)


def _prior_counts(prior: csr_array, plan: Plan) -> csr_array:
    """K x V pseudo-counts, as a chain has its counts."""
    counts = (TOKEN * prior).rint().minimum(_MAX_PRIOR_COUNT).astype(np.int32).T.tocsr()
    counts.resize((plan.n_words, plan.n_topics + 1))
    return counts


def _advance(run: Run, chain: Chain, plan: Plan, inherited: NDArray[np.int64]) -> None:
    totals = chain.totals()
    alpha = run.alpha * min(_ALPHA_IN_SAMPLER, plan.max_alpha_sum / run.alpha.sum())
    step = Step(run.sweep, alpha, run.spike_share, totals + inherited)
    coming = range(run.sweep, plan.last_sweep + 1)[:_MOST_PLAIN_SWEEPS]
    plain = takewhile(lambda at: not plan.summarises(at), coming)
    if keeps := [plan.keeps(at) for at in plain]:
        run.sweep += chain.sweep_plainly(step, keeps)
        return
    summary = chain.sweep(step, summarise=True, keep=plan.keeps(run.sweep))
    assert summary is not None
    run.sweep += 1
    share = float(totals[-1] / totals.sum())
    run.history.append((run.sweep, _word_log_likelihood(summary, totals, step, plan), share))
    if plan.fits_priors(step.sweep):
        run.alpha = fit_alpha(run.alpha, summary.histogram, plan.first_alpha, _ALPHA_TRUST)
        if plan.learn_pi and run.spike_share:
            run.spike_share = float(np.clip(share, *_LEARNED_SHARE_RANGE))


def _word_log_likelihood(
    summary: Summary, totals: NDArray[np.int64], step: Step, plan: Plan
) -> float:
    """The mean over tokens of log p(word | its sampled topic)."""
    smoothing = np.append(np.full(plan.n_topics, plan.smoothing), plan.spike_smoothing)
    sizes = step.totals + TOKEN * plan.n_words * smoothing
    mean_log_size = np.average(np.log(sizes), weights=totals)
    return float(logs.in_nats(summary.word_fit / totals.sum()) - mean_log_size)


def _model(
    sums: NDArray[np.float32], alpha: Floats, bags: Bags, filler: Floats | float, plan: Plan
) -> Parameters:
    """The samples say how a word divides between topics, and the corpus how frequent it is."""
    mean = sums / np.float32(TOKEN * plan.n_kept)
    sampled = mean.sum(axis=1, dtype=np.float64)
    frequency = np.bincount(bags.words, bags.counts, plan.n_words)
    damping = np.divide(frequency, sampled, out=np.ones_like(sampled), where=sampled > 0)
    scale = damping / np.sqrt(damping).clip(1, _MAX_DAMPING_LEFT)
    slab, spike = mean[:, :-1].T, mean[:, -1] + filler / scale
    share = (spike * scale).sum() / (sampled * scale + filler).sum()
    share = np.clip(share, 1e-3, 0.99) if plan.spike_share else 0.0  # pi's parts must be positive
    pi = _PI_STRENGTH * np.array([share, 1 - share])
    return prune(slab, spike, _ALPHA_IN_MODEL * alpha, pi, word_scale=scale)


def merge_topics(
    counts: NDArray[np.float32], n_topics: int, n_pinned: int = 0
) -> NDArray[np.uint16]:
    """For each column of `counts` (words x topics), its number among `n_topics` groups.

    Started with K topics, a chain often ends with two themes in one topic and another theme split
    in two, and no single draw leads out of that. With topics to spare, every theme gets its own.

    This is Ward's clustering under the Hellinger distance. Weighting topics by their full size
    would favour swallowing small, distinct ones; the square root does so less. The first
    `n_pinned` topics keep their numbers.
    """
    by_word = csr_array(counts, dtype=np.float64)
    sizes = by_word.sum(axis=0) + 1e-9
    roots = by_word.sqrt()
    overlap = (roots.T @ roots).toarray() / np.sqrt(np.outer(sizes, sizes))
    return ward(1 - overlap, np.sqrt(sizes), n_topics, n_pinned).astype(np.uint16)


def fit_alpha(alpha: Floats, histogram: NDArray[np.int64], centre: float, trust: float) -> Floats:
    """Rounds of Minka's fixed point, under a Gamma prior on each alpha with mean `centre`.

    `trust` is that prior's worth in documents. Without it, alpha explodes on a few documents.
    """
    n_topics = len(alpha)
    topics, bins = np.nonzero(histogram)
    n_documents, counts = histogram[topics, bins], EXP[bins << BIN_SHIFT] / TOKEN
    for _ in range(_ALPHA_ROUNDS):
        priors = np.append(alpha, alpha.sum())[topics]
        slopes = n_documents * (digamma(counts + priors) - digamma(priors))
        pulls = np.bincount(topics, slopes, n_topics + 1)
        alpha = (alpha * pulls[:-1] + trust * centre) / (pulls[-1] + trust)
    return alpha.clip(*_ALPHA_RANGE)
