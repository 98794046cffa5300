"""The E-step: settle every document, and add up what the M-step needs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from slda_engine.bags import Bags
from slda_engine.lda.vb import kernels, posterior
from slda_engine.lda.vb.posterior import Estimate, Expectations
from slda_engine.parameters import Backend, Floats
from slda_engine.threads import Pool, split_rows

_RESTART_PASSES = 30  # an even mix has far to go, but each pass costs time
_RESUME_PASSES = 5  # the last iteration's state is nearly settled already
# A chunk has about this many (word, topic) pairs: a small part of a second on either back end.
_CHUNK_CELLS = {"numba": 500_000, "numpy": 100_000}
_CHUNKS_PER_THREAD = 4  # between reports: fewer leave threads idle, more delay a cancel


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
