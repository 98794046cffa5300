"""Variational EM: its start, its loop, its E-step and its M-step.

The E-step settles every document, and adds up the `Statistics` that the M-step needs.
"""

import math
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array, vstack
from scipy.sparse.linalg import norm

from slda_engine.arguments import Settings
from slda_engine.bags import Bags
from slda_engine.checkpoints import Checkpoints, load_matching
from slda_engine.geometry import unit_sparse
from slda_engine.lda.pruning import BACKGROUND_SMOOTHING, LDA_SMOOTHING, prune
from slda_engine.lda.vb import kernels, newton, posterior
from slda_engine.lda.vb.posterior import Estimate, Expectations
from slda_engine.parameters import Backend, Floats, Parameters
from slda_engine.progress import History, Report, Tick
from slda_engine.threads import Pool, split_rows

_RESTART_PASSES = 30  # an even mix has far to go, but each pass costs time
_RESUME_PASSES = 5  # the last iteration's state is nearly settled already
# A chunk has about this many (word, topic) pairs: a small part of a second on either back end.
_CHUNK_CELLS = {"numba": 500_000, "numpy": 100_000}
_CHUNKS_PER_THREAD = 4  # between reports: fewer leave threads idle, more delay a cancel

_STAGE = "variational EM"
_PI_STRENGTH = 100  # in tokens: enough that a document's lambda stays near `spike_share`
_ITERATIONS = 40  # as many with the priors free as with them fixed
_TOLERANCE = 1e-5  # of the bound: about 0.01% of perplexity, which is not worth an iteration
# Eq 15 makes alpha small, and then tokens no longer move between topics. So the priors wait.
_FIXED_PRIOR_ITERATIONS = 20
# Keeps products out of the slow subnormal range. It is far too small to move the bound.
_MIN_COUNT = 1e-30

_SAMPLE = 10_000  # documents: enough for rough clusters, and bounds the time on a large corpus
_CANDIDATES = 8  # for each centre: with one, an outlier is often chosen; each costs a pass
_ROUNDS = 5  # of k-means: the clusters need only be rough, since EM refines them
_CENTRES_TRIED = 80  # over up to 8 tries: few topics are cheap to retry, and one bad centre hurts
_CLUSTER_SHARE = 0.5  # against noise of weight 1, so that EM can still leave a wrong cluster


class Statistics(NamedTuple):
    bound: float  # the sum of the documents' bounds
    slab: Floats  # V x K expected counts
    spike: Floats  # V
    mean_log_theta: Floats  # K
    mean_log_rate: Floats  # of 1 - lambda and of lambda, in the order of pi


class _Settled(NamedTuple):
    bounds: Floats  # D
    evidence: Floats  # Z, aligned with the words
    logs: Expectations


class _Summary(NamedTuple):
    bound: float
    log_theta: Floats
    log_rate: Floats


class Documents:
    """The corpus in fixed chunks, with each document's expected slab and spike counts."""

    def __init__(self, bags: Bags, n_topics: int, backend: Backend) -> None:
        self._bags = bags
        self._settle = {"numba": kernels.settle, "numpy": posterior.settle}[backend]
        # Chunks ignore the thread count, so sums over them do too. The 50 and the 20 stand for
        # the fixed cost of a document, in words, and of a word, in topics.
        cells = (len(bags.words) + 50 * bags.n_documents) * max(n_topics, 20)
        self._chunks = split_rows(bags.indptr, 1 + cells // _CHUNK_CELLS[backend])
        self.counts = np.zeros((2, bags.n_documents, n_topics), np.float32)  # slab, spike
        self._slab_weights = np.empty((bags.n_documents, n_topics))  # a
        self._spike_weights = np.empty(bags.n_documents)  # S
        self._ratios = np.empty(len(bags.words))  # c / Z

    def update(self, model: Estimate, pool: Pool, report: Callable[[float], None]) -> Statistics:
        """Run the E-step, reporting the share of it that is done."""
        summaries: list[_Summary] = []
        stride = _CHUNKS_PER_THREAD * pool.n_threads
        for done in range(0, len(self._chunks), stride):
            report(done / len(self._chunks))
            chunks = self._chunks[done : done + stride]
            summaries += pool.map(lambda rows: self._update_chunk(model, *rows), chunks)
        bound, log_theta, log_rate = (np.sum(part, axis=0) for part in zip(*summaries, strict=True))
        by_word = _matrix(self._bags, self._ratios, model).T
        return Statistics(
            float(bound),
            model.beta * (by_word @ self._slab_weights),
            model.background * (by_word @ self._spike_weights),
            log_theta / self._bags.n_documents,
            log_rate / self._slab_weights.size,
        )

    def _update_chunk(self, model: Estimate, start: int, stop: int) -> _Summary:
        bags = self._bags.take(np.arange(start, stop))
        counts = self.counts[:, start:stop]
        # Resuming cannot lower the bound; starting afresh escapes poor optima.
        resumed = self._settled(model, bags, counts.astype(np.float64), _RESUME_PASSES)
        restarted = self._settled(model, bags, _even_counts(model, bags), _RESTART_PASSES)
        bounds, evidence, logs = _better(resumed, restarted, bags)

        a, s = logs.weights()
        ratios = _matrix(bags, bags.counts / evidence, model)
        counts[0] = a * (ratios @ model.beta)
        counts[1] = s * (ratios @ model.background)[:, None]
        self._slab_weights[start:stop], self._spike_weights[start:stop] = a, s.sum(axis=1)
        self._ratios[self._bags.indptr[start] : self._bags.indptr[stop]] = ratios.data
        log_rate = np.array([logs.log_spike.sum(), logs.log_slab.sum()])
        return _Summary(bounds.sum(), logs.log_theta.sum(axis=0), log_rate)

    def _settled(self, model: Estimate, bags: Bags, counts: Floats, max_passes: int) -> _Settled:
        slab, spike = counts
        evidence = np.empty(len(bags.words))
        self._settle(model, bags, slab, spike, evidence, max_passes)
        logs = Expectations.of(model, slab, spike)
        words = np.bincount(bags.owners(), bags.counts * np.log(evidence), bags.n_documents)
        return _Settled(words - posterior.divergence(model, slab, spike, logs), evidence, logs)


def _even_counts(model: Estimate, bags: Bags) -> Floats:
    """Each document's tokens spread evenly over the topics, and between slab and spike by pi."""
    n_topics = len(model.alpha)
    lengths = np.repeat(bags.lengths()[:, None] / n_topics, n_topics, axis=1)
    return np.stack([lengths * (part / model.pi.sum()) for part in model.pi[::-1]])


def _better(first: _Settled, second: _Settled, bags: Bags) -> _Settled:
    """For each document, the posterior with the higher bound."""
    wins = first.bounds >= second.bounds
    pairs = zip(first.logs, second.logs, strict=True)
    return _Settled(
        np.maximum(first.bounds, second.bounds),
        np.where(wins[bags.owners()], first.evidence, second.evidence),
        Expectations(*(np.where(wins[:, None], ours, theirs) for ours, theirs in pairs)),
    )


def _matrix(bags: Bags, values: Floats, model: Estimate) -> csr_array:
    return csr_array((values, bags.words, bags.indptr), (bags.n_documents, len(model.background)))


def train_vb(
    bags: Bags,
    start: csr_array,
    settings: Settings,
    report: Report,
    checkpoints: Checkpoints | None,
) -> tuple[Parameters, History]:
    """Train until the bound settles.

    `start` is K x V pseudo-counts: a prior that guides the topics, and is left out of the model.
    """
    (n_topics, n_words), share = start.shape, settings.usable_spike_share
    seed, effort, learn_pi = int(settings.seed), settings.effort, settings.learn_pi
    pi = _PI_STRENGTH * np.array([share, 1 - share])
    prior = coo_array(start, dtype=np.float64).T
    numbers = np.array([n_words, n_topics, seed % 2**32, effort, learn_pi, *pi])
    inputs = (numbers, *bags, prior.data)
    fingerprint = np.array([zlib.crc32(np.ascontiguousarray(part).data) for part in inputs])
    documents = Documents(bags, n_topics, settings.backend)
    if (state := load_matching(checkpoints, fingerprint)) is not None:
        documents.counts[:], bounds = state["counts"], state["bounds"].tolist()
        model = Estimate(*(np.array(state[name]) for name in Estimate._fields))
    else:
        topics = first_topics(bags, csr_array(prior.T), seed, partial(report, 0.0, _STAGE))
        model, bounds = _first_estimate(bags, topics, pi), []
    n_iterations = max(math.ceil(_ITERATIONS * effort), 2)

    def report_within(iteration: int, share: float) -> None:
        report((iteration + share) / (n_iterations + 1), _STAGE)

    with Pool(settings.n_threads) as pool:
        while True:
            statistics = documents.update(model, pool, partial(report_within, len(bounds)))
            bounds.append(statistics.bound + _log_prior(model, prior))
            if len(bounds) >= n_iterations or _has_settled(bounds, _TOLERANCE / effort):
                break
            model = _maximise_topics(model, statistics.slab + prior, statistics.spike)
            if len(bounds) >= min(_FIXED_PRIOR_ITERATIONS, n_iterations // 2):
                model = _maximise_priors(model, statistics, learn_pi)
            if checkpoints is not None and checkpoints.due():
                saved = {"counts": documents.counts.copy(), "bounds": np.array(bounds)}
                checkpoints.save({"fingerprint": fingerprint, **model._asdict(), **saved})
    history: History = [{"iteration": i, "bound": bound} for i, bound in enumerate(bounds, 1)]
    return prune(statistics.slab.T, statistics.spike, model.alpha, model.pi), history


def _first_estimate(bags: Bags, topics: Floats, pi: Floats) -> Estimate:
    n_topics, n_words = topics.shape
    frequencies = np.bincount(bags.words, bags.counts, n_words).astype(np.float64)
    background = _normalised(frequencies + BACKGROUND_SMOOTHING)
    # As loose as it can be without drowning a document's own words.
    mean_length = frequencies.sum() / bags.n_documents
    alpha = np.full(n_topics, np.clip(mean_length / n_topics / 2, 0.1, 1.0))
    return Estimate(_normalised(topics.T), background, alpha, pi.astype(np.float64))


def _maximise_topics(model: Estimate, slab: Floats, spike: Floats) -> Estimate:
    """Eq 14, and its like for the background."""
    return model._replace(
        beta=_normalised(slab + (_MIN_COUNT if model.pi[0] else LDA_SMOOTHING)),
        background=_normalised(spike + BACKGROUND_SMOOTHING),
    )


def _maximise_priors(model: Estimate, statistics: Statistics, learn_pi: bool) -> Estimate:
    """Eqs 15 and 16."""
    model = model._replace(alpha=newton.improve(model.alpha, statistics.mean_log_theta))
    if learn_pi and model.pi[0]:
        return model._replace(pi=newton.improve(model.pi, statistics.mean_log_rate))
    return model


def _log_prior(model: Estimate, prior: coo_array) -> float:
    """The terms that smoothing and pseudo-counts add to the bound that the M-step maximises."""
    steering = (prior.data * np.log(model.beta[prior.coords])).sum()
    if model.pi[0]:
        return float(steering + BACKGROUND_SMOOTHING * np.log(model.background).sum())
    return float(steering + LDA_SMOOTHING * np.log(model.beta).sum())


def _has_settled(bounds: Sequence[float], tolerance: float) -> bool:
    if len(bounds) <= _FIXED_PRIOR_ITERATIONS + 1:
        return False
    return bounds[-1] - bounds[-2] <= tolerance * abs(bounds[-1])


def _normalised(counts: Floats) -> Floats:
    return np.ascontiguousarray(counts / counts.sum(axis=0))


def first_topics(bags: Bags, prior: csr_array, seed: int, tick: Tick) -> Floats:
    """K x V positive weights. Topics that have pseudo-counts in `prior` gather around them.

    They come from clusters of documents: from pure noise, EM often ends with two true topics merged
    and another split in two.
    """
    random = np.random.default_rng(seed)
    n_topics, n_words = prior.shape
    sample = bags.take(random.permutation(bags.n_documents)[:_SAMPLE]).to_matrix(n_words)
    rarity = np.log((sample.shape[0] + 1) / (sample.count_nonzero(axis=0) + 0.5))  # smoothed IDF
    points = unit_sparse(sample.sqrt() * rarity)
    anchors = unit_sparse(prior.sqrt() * rarity)
    n_tries = min(max(_CENTRES_TRIED // n_topics, 1), 8)
    tries = [_cluster(points, anchors, random, tick) for _ in range(n_tries)]
    members = max(tries, key=lambda members: norm(members @ points, axis=1).sum())  # the tightest
    frequencies = np.bincount(bags.words, bags.counts, n_words) + 1
    weights = random.exponential(size=prior.shape) * (frequencies / frequencies.sum())
    clusters = (members @ sample).toarray()
    weights += _CLUSTER_SHARE * clusters / np.maximum(clusters.sum(axis=1, keepdims=True), 1)
    topics: Floats = weights + prior * (n_topics / frequencies.sum())
    return topics


def _cluster(
    points: csr_array, anchors: csr_array, random: np.random.Generator, tick: Tick
) -> csr_array:
    """Spherical k-means. The result is K x D, with 1 where a document belongs to a cluster."""
    members = _nearest(points, _spread_centres(points, anchors, random, tick), random)
    for _ in range(_ROUNDS):
        tick()
        members = _nearest(points, unit_sparse(unit_sparse(members @ points) + anchors), random)
    return members


def _spread_centres(
    points: csr_array, anchors: csr_array, random: np.random.Generator, tick: Tick
) -> csr_array:
    """Greedy k-means++: of a few documents far from all centres, take the one nearest to most."""
    closeness = (points @ anchors.T).max(axis=1).toarray()
    centres = []
    for topic in range(anchors.shape[0]):
        tick()
        centre = anchors[[topic]]
        if not centre.nnz:
            odds = np.maximum(1 - closeness, 1e-6)
            candidates = points[random.choice(len(odds), _CANDIDATES, p=odds / odds.sum())]
            covered = np.maximum(closeness[:, None], points @ candidates.toarray().T)
            best = covered.sum(axis=0).argmax()
            centre, closeness = candidates[[best]], covered[:, best]
        centres.append(centre)
    return vstack(centres, format="csr")


def _nearest(points: csr_array, centres: csr_array, random: np.random.Generator) -> csr_array:
    """Ties fall at random, or documents like no centre would all join the first."""
    similarity = (points @ centres.T).toarray()
    clusters = (similarity + 1e-9 * random.random(similarity.shape)).argmax(axis=1)
    documents = np.arange(len(clusters))
    return csr_array((np.ones(len(clusters)), (clusters, documents)), similarity.shape[::-1])
