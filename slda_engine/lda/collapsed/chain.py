"""The sampler's state. A `Shard` holds a run of documents and their topics on one machine.

A `Chain` is what the training loop asks of the sampler, on one machine or on a cluster.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

from slda_engine.bags import Bags
from slda_engine.lda.collapsed import kernels, logs, reference, sweeps
from slda_engine.lda.collapsed.entries import TOKEN, Entries, lay_out, noise_offsets
from slda_engine.lda.collapsed.plan import SPIKE_STIFFNESS, Plan
from slda_engine.lda.collapsed.tables import (
    N_BINS,
    Bands,
    ExtraCounts,
    Weights,
    WordTable,
    aligned_zeros,
    padded_width,
)
from slda_engine.threads import Pool, split_rows

_TAPER = (0.7, 0.17, 0.08, 0.05)  # shares of a thread's work: few hand-overs, and a short last wait
_BAND_CELLS = 32_768  # 128 KB of counts, which stay in a core's own cache
# Less work than this is done sooner than a thread wakes.
_ENTRIES_PER_THREAD = 20_000
_DRAWN_AT_ONCE = 500_000_000  # entries x columns: a fifth of a second, so a cancel is soon heard
_BANDS_PER_THREAD = 4  # at least, so that threads end together


class Step(NamedTuple):
    """What a sweep needs besides the word-topic counts."""

    sweep: int
    alpha: NDArray[np.float64]  # K, in tokens
    spike_share: float
    totals: NDArray[np.int64]  # K + 1: the weight in each topic and the spike, over all shards


class Summary(NamedTuple):
    """A summary of the documents before a sweep. Those of several shards add up, field by field."""

    histogram: NDArray[np.int64]  # (K + 1) x N_BINS: documents, by count in a topic and in all
    word_fit: int  # the sum over entries of weight x log(the word's count in the entry's topic)


class Shard:
    """`count` and `sample` alternate. Counts are V x (K + 1), in sixteenths of a token."""

    def __init__(
        self,
        bags: Bags,
        start_topics: NDArray[np.int32],
        plan: Plan,
        pool: Pool,
        first_document: int = 0,
    ) -> None:
        self._plan, self._pool = plan, pool
        self._backend = {"numba": kernels, "numpy": reference}[plan.backend]
        entries = self._entries = lay_out(
            bags, start_topics, plan.n_topics, plan.seed, first_document, pool
        )
        self._first_documents = first_document + entries.first_documents[:-1]
        self._other_weights = np.maximum(entries.document_weights() - TOKEN, 0)
        self._main_topics = np.maximum(start_topics, 0)
        self._table = _empty_table(plan)
        self.totals: NDArray[np.int64] = np.zeros(plan.n_topics + 1, np.int64)  # as last counted
        width = self._table.logs.shape[1]
        n_noise = logs.NOISE_OFFSETS + int(np.diff(entries.starts).max()) + width
        self._noise = logs.gumbel_noise(plan.temperature, n_noise)
        self._n_threads = min(pool.n_threads, 1 + len(entries.words) // _ENTRIES_PER_THREAD)
        self._block_tasks = _shrinking_runs(entries.starts, self._n_threads)
        n_tasks = 1 if self._n_threads == 1 else _BANDS_PER_THREAD * self._n_threads
        self._bands, self._band_tasks = _divide_words(entries, plan.n_words, width, n_tasks)
        self.set_extra_counts(csr_array((plan.n_words, plan.n_topics + 1), dtype=np.int32))

    @property
    def topics(self) -> NDArray[np.uint16]:
        """Each entry's topic. To resume a chain, write into this and then `count`."""
        return self._entries.topics

    @property
    def sums(self) -> NDArray[np.float32]:
        """The entries' counts, added up over every `count` that kept them. Writable too."""
        return self._table.sums[:, : self._plan.n_topics + 1]

    def own_counts(self) -> csr_array:
        entries, shape = self._entries, (self._plan.n_words, self._plan.n_topics + 1)
        cells = (entries.words.view(np.int32), entries.topics.astype(np.int32))
        counts = coo_array((entries.weights.astype(np.int32), cells), shape)
        # A dense detour is quicker than sorting, unless most of it would stay empty.
        return csr_array(counts.toarray() if 4 * counts.nnz > shape[0] * shape[1] else counts)

    def set_extra_counts(self, counts: csr_array) -> None:
        """Counts that each later `count` adds to the entries' own: a prior, or other shards'."""
        starts, topics = counts.indptr.astype(np.int64), counts.indices.astype(np.int32)
        self._extra = ExtraCounts(starts, topics, counts.data.astype(np.int32))

    def count(self, keep: bool = False) -> NDArray[np.int64]:
        """Rebuild the word table. Returns the entries' weight in each topic and the spike."""
        arguments = (self._entries, self._table, self._bands, self._extra, keep)
        parts = self._pool.map(
            lambda task: self._backend.count(*arguments, *task), self._band_tasks
        )
        totals: NDArray[np.int64] = np.add.reduce(parts)[: self._plan.n_topics + 1]
        self.totals = totals
        return totals

    def sample(self, step: Step) -> None:
        """Draw a new topic for every entry, against the table as it was last counted."""
        arguments = (self._entries, self._table, self._weights(step))
        self._pool.map(lambda task: self._backend.sample(*arguments, *task), self._block_tasks)

    def sweep(self, step: Step, keeps: Sequence[bool]) -> int:
        """`sample` and `count` for as many of `keeps` as take a moment. Returns how many."""
        plan, size = self._plan, len(self._entries.words)
        # A small corpus is done sooner than `sweeps` would compile.
        if size < _ENTRIES_PER_THREAD or self._backend is reference:
            self.sample(step)
            self.count(keeps[0])
            return 1
        weights = self._weights(step)
        n_sweeps = min(len(keeps), 1 + _DRAWN_AT_ONCE // (size * len(weights.alpha)))
        numbers = range(step.sweep, step.sweep + n_sweeps)
        schedule = sweeps.Schedule(
            np.array(keeps[:n_sweeps], np.bool_),
            np.array([noise_offsets(self._first_documents, plan.seed, at) for at in numbers]),
            step.totals - self.totals,
            plan.n_words * self._table.smoothing,
            np.zeros((n_sweeps, sweeps.TOTALS + len(weights.alpha)), np.int64),
        )

        def work() -> bool:
            own = weights._replace(
                scales=weights.scales.copy(), noise_offsets=weights.noise_offsets.copy()
            )
            return sweeps.run(self._entries, self._table, own, self._bands, self._extra, schedule)

        self._pool.share(work, self._n_threads)
        self.totals = schedule.state[-1, sweeps.TOTALS :][: plan.n_topics + 1].copy()
        return n_sweeps

    def summarise(self) -> Summary:
        def of_blocks(task: tuple[int, int]) -> Summary:
            histogram = np.zeros((self._plan.n_topics + 1, N_BINS), np.int64)
            fit = self._backend.summarise(self._entries, self._table, histogram, *task)
            return Summary(histogram, fit)

        # A task for each thread, since more would take longer to hand out than to do.
        tasks = split_rows(self._entries.starts, self._n_threads)
        return add_summaries(self._pool.map(of_blocks, tasks))

    def _weights(self, step: Step) -> Weights:
        """The spike is drawn as one more topic, whose count in a document is mostly fixed.

        Were its share fixed at s, it would weigh s (length - 1) + s / (1 - s) sum(alpha) there.
        The real count supplies one part in SPIKE_STIFFNESS of the first term.
        """
        plan, smoothing = self._plan, self._table.smoothing
        spike, share = plan.n_topics, step.spike_share
        alpha = np.ones(len(smoothing), np.float32)
        alpha[:spike] = TOKEN * step.alpha
        main_weight = round(TOKEN * plan.main_topic_weight)
        alpha_sum = alpha[:spike].sum() + main_weight
        # The floor only keeps the logarithm in range when there is no spike.
        alpha[spike] = max(SPIKE_STIFFNESS * share / (1 - share) * alpha_sum, 1e-3)
        totals = step.totals + plan.n_words * smoothing[: spike + 1]
        totals[spike] *= SPIKE_STIFFNESS
        scales = np.full(len(smoothing), logs.NEVER, np.int16)
        n_used = spike + (share > 0)
        scales[:n_used] = -logs.log(totals[:n_used])
        offsets = noise_offsets(self._first_documents, plan.seed, step.sweep)
        pull = (SPIKE_STIFFNESS - 1) * share
        documents = self._other_weights, self._main_topics, main_weight
        return Weights(alpha, scales, spike, pull, *documents, self._noise, offsets)


def add_summaries(parts: list[Summary]) -> Summary:
    histograms, fits = zip(*parts, strict=True)
    return Summary(np.sum(histograms, axis=0), sum(fits))


def _empty_table(plan: Plan) -> WordTable:
    shape = (plan.n_words, padded_width(plan.n_topics))
    smoothing = np.full(shape[1], TOKEN * plan.smoothing, np.float32)
    smoothing[plan.n_topics] = TOKEN * plan.spike_smoothing
    return WordTable(aligned_zeros(shape, np.int16), smoothing, aligned_zeros(shape, np.float32))


def _shrinking_runs(work: NDArray[np.int64], n_threads: int) -> list[tuple[int, int]]:
    """Runs of items, given their cumulative work: one long run a thread, then ever shorter ones.

    Threads take the next run when they are free, so they end together even if one is slower.
    """
    if n_threads == 1:
        return [(0, len(work) - 1)]
    shares = np.repeat(_TAPER, n_threads) / n_threads
    edges = np.searchsorted(work, work[-1] * np.cumulative_sum(shares, include_initial=True)[:-1])
    return list(pairwise(np.unique([*edges, len(work) - 1]).tolist()))


def _divide_words(
    entries: Entries, n_words: int, width: int, n_tasks: int
) -> tuple[Bands, list[tuple[int, int]]]:
    """The bands, and runs of them that are about equal work to count."""
    blocks = entries.blocks()
    work = np.full(n_words, width // 8)  # in entries: a row's cells go about 8 to an instruction
    for span in blocks:
        np.add.at(work, entries.words[span], 1)
    shares = np.array(split_rows(np.cumulative_sum(work, include_initial=True), n_tasks))
    first_words = np.union1d(np.arange(0, n_words, max(_BAND_CELLS // width, 1)), shares)
    cuts = [span.start + np.searchsorted(entries.words[span], first_words) for span in blocks]
    tasks = [(first, stop) for first, stop in np.searchsorted(first_words, shares).tolist()]
    return Bands(first_words, np.stack(cuts, axis=1)), tasks


class Chain(Protocol):
    """The topics of every entry of the corpus. Counts are V x (K + 1), as a `Shard` has them."""

    def totals(self) -> NDArray[np.int64]:
        """K + 1: the entries' weight in each topic and the spike."""

    def sweep(self, step: Step, *, summarise: bool, keep: bool) -> Summary | None:
        """Summarise if asked, draw every entry, and if `keep` add the counts to the sums."""

    def sweep_plainly(self, step: Step, keeps: Sequence[bool]) -> int:
        """Do one or more of these sweeps, with no summary or new priors. Returns how many."""

    def sums(self) -> NDArray[np.float32]:
        """The counts, added up over the sweeps that were kept."""

    def topics(self) -> NDArray[np.uint16]:
        """Each entry's topic, block after block."""

    def restore(self, topics: NDArray[np.uint16], sums: NDArray[np.float32]) -> None:
        """Carry on from what `topics` and `sums` once returned."""


# From the documents, their start topics, the prior counts and the plan.
OpenChain = Callable[[Bags, NDArray[np.int32], csr_array, Plan], AbstractContextManager[Chain]]


class LocalChain(AbstractContextManager["LocalChain"]):
    """One shard, on this machine's threads."""

    def __init__(
        self,
        bags: Bags,
        start_topics: NDArray[np.int32],
        prior: csr_array,
        plan: Plan,
        n_threads: int | None = None,
    ) -> None:
        self._pool = Pool(n_threads)
        self._shard = Shard(bags, start_topics, plan, self._pool)
        self._shard.set_extra_counts(prior)
        self._shard.count()

    def __exit__(self, *error: object) -> None:
        self._pool.__exit__(*error)

    def totals(self) -> NDArray[np.int64]:
        return self._shard.totals

    def sweep(self, step: Step, *, summarise: bool, keep: bool) -> Summary | None:
        summary = self._shard.summarise() if summarise else None
        self.sweep_plainly(step, [keep])
        return summary

    def sweep_plainly(self, step: Step, keeps: Sequence[bool]) -> int:
        return self._shard.sweep(step, keeps)

    def sums(self) -> NDArray[np.float32]:
        return self._shard.sums

    def topics(self) -> NDArray[np.uint16]:
        return self._shard.topics

    def restore(self, topics: NDArray[np.uint16], sums: NDArray[np.float32]) -> None:
        self._shard.topics[:], self._shard.sums[:] = topics, sums
        self._shard.count()
