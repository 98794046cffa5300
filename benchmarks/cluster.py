"""What a sweep costs on a Dask cluster, in bytes and seconds, as the corpus grows."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from benchmarks.context import Context
from benchmarks.local_cluster import local_cluster
from benchmarks.report import Figures, Report, Target, table
from slda_engine.bags import Bags
from slda_engine.lda.cluster import ClusterChain
from slda_engine.lda.collapsed.chain import Chain, LocalChain, Step
from slda_engine.lda.collapsed.plan import make_plan

PAGE = "cluster.md"
N_TOPICS = 100
N_WORKERS = 2
SHARES = (0.01, 0.1, 1.0)
# Counts start dense and thin out, so both chains carry on from one that has settled.
SETTLING_SWEEPS = 60
TIMED_SWEEPS = 7


def measure(context: Context) -> Figures:
    corpus = context.preferred("imdb")[0]
    counts = context.dataset(corpus).train
    with local_cluster() as cluster:
        cluster.ensure_workers(N_WORKERS)
        sizes = [max(round(share * counts.shape[0]), 1) for share in SHARES]
        runs = [_measure_size(counts[:size], cluster.address) for size in sizes]
    return {"corpus": corpus, "n_words": counts.shape[1], "runs": runs}


def _measure_size(counts: csr_array, scheduler: str) -> Figures:
    bags, n_words = Bags.from_matrix(counts), counts.shape[1]
    plan = make_plan(bags, n_words, N_TOPICS)
    start_topics = np.full(bags.n_documents, -1, np.int32)
    corpus = (bags, start_topics, csr_array((n_words, N_TOPICS + 1), dtype=np.int32), plan)
    step = partial(Step, alpha=np.full(N_TOPICS, plan.first_alpha), spike_share=plan.spike_share)
    timed = range(SETTLING_SWEEPS, SETTLING_SWEEPS + TIMED_SWEEPS)
    with LocalChain(*corpus, N_WORKERS) as local, ClusterChain(*corpus, scheduler) as remote:
        _sweep(local, step, range(SETTLING_SWEEPS))
        remote.restore(local.topics().copy(), local.sums())
        local_seconds, cluster_seconds = (_sweep(chain, step, timed) for chain in (local, remote))
        return {
            "n_documents": bags.n_documents,
            "n_entries": len(local.topics()),
            "bytes": remote.bytes_exchanged,
            "local_seconds": float(np.median(local_seconds)),
            "cluster_seconds": float(np.median(cluster_seconds)),
            "identical": np.array_equal(local.topics(), remote.topics()),
        }


def _sweep(chain: Chain, step: Callable[..., Step], sweeps: range) -> NDArray[np.float64]:
    """The seconds that each took."""
    clock = [time.perf_counter()]
    for sweep in sweeps:
        chain.sweep(step(sweep, totals=chain.totals()), summarise=False, keep=False)
        clock.append(time.perf_counter())
    return np.diff(clock)


def report(figures: Figures) -> Report:
    runs = figures["runs"]
    header = ["documents", "entries", "MB a sweep", "ms, cluster", "ms, one process"]
    rows = [
        [
            f"{run['n_documents']:,}",
            f"{run['n_entries']:,}",
            f"{run['bytes'] / 1e6:.1f}",
            f"{run['cluster_seconds'] * 1e3:.0f}",
            f"{run['local_seconds'] * 1e3:.0f}",
        ]
        for run in runs
    ]
    method = (
        f"The median of {TIMED_SWEEPS} sweeps that follow {SETTLING_SWEEPS} others, on "
        f"{figures['corpus']} ({figures['n_words']:,} words) at K={N_TOPICS}. The cluster is a "
        f"scheduler and {N_WORKERS} one-thread workers on loopback, sharing the machine's cores; "
        f"the one process has {N_WORKERS} threads. Bytes are the counts to and from all workers. "
        "An entry is what the sampler draws a topic for: about one a distinct word of a document."
    )
    same = all(run["identical"] for run in runs)
    outcome = "identical samples" if same else "different samples"
    target = Target("Dask cluster against one machine", "the same model", outcome, same)
    return Report(f"{method}\n\n{table(header, rows)}", [target])
