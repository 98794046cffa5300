"""How near a sweep of the sampler comes to the speed at which one core can read memory."""

import timeit

import numpy as np

from benchmarks.context import Context, Entry
from benchmarks.report import Figures, Report, table
from slda_engine.bags import Bags
from slda_engine.lda.collapsed.chain import Shard, Step
from slda_engine.lda.collapsed.plan import make_plan
from slda_engine.lda.collapsed.tables import padded_width
from slda_engine.threads import Pool

STREAMED_BYTES = 2**29  # far more than any cache holds
SWEEPS = 40
# To draw: its word, document, weight and topic, the new topic, and new noise. To count: three.
_ENTRY_BYTES = (4 + 2 + 1 + 2) + 2 + 2 + (4 + 1 + 2)


def measure(context: Context) -> Figures:
    numbers = np.ones(STREAMED_BYTES // 8, np.int64)
    seconds = min(timeit.repeat(numbers.max, number=1, repeat=10))
    return {
        "bandwidth": STREAMED_BYTES / seconds,
        "sweeps": {str(entry): _sweep(context, entry) for entry in context.suite},
    }


def _sweep(context: Context, entry: Entry) -> Figures:
    counts = context.dataset(entry.corpus).train
    bags, n_words = Bags.from_matrix(counts), counts.shape[1]
    plan = make_plan(bags, n_words, entry.n_topics)
    shard = Shard(bags, np.full(bags.n_documents, -1, np.int32), plan, Pool(1))
    alpha, totals = np.full(plan.n_topics, plan.first_alpha), [shard.count()]

    def sweep() -> None:
        step = Step(len(totals), alpha, plan.spike_share, totals[-1])
        shard.sweep(step, [False])
        totals.append(shard.totals)

    n_entries, row_bytes = len(shard.topics), 2 * padded_width(entry.n_topics)
    return {
        "entries": n_entries,
        "bytes": n_entries * (_ENTRY_BYTES + row_bytes) + n_words * row_bytes,
        "seconds": min(timeit.repeat(sweep, number=1, repeat=SWEEPS)),
    }


def report(figures: Figures) -> Report:
    rows = [
        [
            entry,
            f"{1e9 * sweep['seconds'] / sweep['entries']:.1f}",
            f"{sweep['bytes'] / sweep['seconds'] / 1e9:.1f}",
            f"{sweep['bytes'] / sweep['seconds'] / figures['bandwidth']:.0%}",
        ]
        for entry, sweep in figures["sweeps"].items()
    ]
    limit = f"of the {figures['bandwidth'] / 1e9:.1f} GB/s that one core reads"
    return Report(table(["one thread", "ns an entry", "GB/s", limit], rows))
