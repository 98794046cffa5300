"""A batch of tickets on one machine and on Dask workers: the same tags, and whose time it takes."""

import tempfile
import time
from pathlib import Path
from threading import Timer

import psutil

from benchmarks.cache import digest
from benchmarks.context import Context
from benchmarks.dataset import read_rows
from benchmarks.local_cluster import LocalCluster, local_cluster
from benchmarks.memory import cpu_seconds
from benchmarks.report import Figures, Report, Target, table
from benchmarks.server import Server, serve, write_rows

PAGE = "cluster.md"
N_WORKERS, N_TOPICS, N_TRAINING, N_WARMING = 2, 20, 500, 250
PAPER_ROWS, PAPER_THREADS = 10_000_000, 128


def measure(context: Context) -> Figures:
    [corpus] = context.chosen("banking77")
    rows = [{"text": row["text"]} for row in read_rows(context.path(corpus))]
    with tempfile.TemporaryDirectory() as scratch:
        training, warming, whole = (
            write_rows(Path(scratch, f"{number}.jsonl"), some)
            for number, some in enumerate(
                [rows[:: len(rows) // N_TRAINING], rows[:N_WARMING], rows]
            )
        )
        alone = {"SLDA_DATA_DIR": scratch}
        with serve(settings=alone) as server:
            model = server.train(server.upload(training), N_TOPICS, embedding="auto")
            runs = {"one machine": [_run(server, model, whole, None)]}
        with (
            local_cluster() as cluster,
            serve(settings=alone | {"SLDA_DASK_SCHEDULER": cluster.address}) as server,
        ):
            cluster.ensure_workers(N_WORKERS)
            runs["cluster"] = [_run(server, model, path, cluster) for path in (warming, whole)]
            fault = Timer(runs["cluster"][1]["seconds"] / 2, cluster.workers[0].kill)
            fault.start()
            runs["cluster, a worker killed halfway"] = [_run(server, model, whole, cluster)]
            fault.join()
    sizes = {"small": N_WARMING, "n_rows": len(rows)}
    return {"corpus": corpus, **sizes, "runs": runs}


def _run(server: Server, model: str, path: Path, cluster: LocalCluster | None) -> Figures:
    """Each upload is a new corpus, which has no vectors yet."""
    corpus_id = server.upload(path)
    groups = {
        "job": [server.process],
        "scheduler": [psutil.Process(cluster.scheduler.pid)] if cluster else [],
        "workers": [psutil.Process(worker.pid) for worker in cluster.workers] if cluster else [],
    }

    def clocks() -> dict[str, float]:
        spent = {name: sum(map(cpu_seconds, group)) for name, group in groups.items()}
        spent["job"] -= sum(server.process.cpu_times()[:2])  # the API's own, in answering polls
        return spent | {"seconds": time.perf_counter()}

    before = clocks()
    batch = server.post(f"/v1/models/{model}/batches", {"corpus_id": corpus_id})
    server.wait(batch["job_id"])
    figures: Figures = {name: now - before[name] for name, now in clocks().items()}
    if cluster and not figures["workers"]:
        raise RuntimeError("The service did without the cluster.")
    reply = server.client.get(f"/v1/batches/{batch['id']}/assignments", params={"format": "jsonl"})
    return figures | {"tags": digest(reply.raise_for_status().text)}


def report(figures: Figures) -> Report:
    runs = {name: each[-1] for name, each in figures["runs"].items()}
    keys = "job", "scheduler", "workers"
    rows = [[name, *(f"{run[key]:.1f}" for key in keys)] for name, run in runs.items()]
    small, large = figures["runs"]["cluster"]
    per_row = {k: (large[k] - small[k]) / (figures["n_rows"] - figures["small"]) for k in keys}
    threads = {"job": 1, "scheduler": 1, "workers": PAPER_THREADS}
    on_paper = [
        [name, f"{cost * 1e3:.2f}", threads[name], f"{cost * PAPER_ROWS / threads[name] / 60:.0f}"]
        for name, cost in per_row.items()
    ]
    same = len({run["tags"] for run in runs.values()}) == 1
    outcome = "identical downloads" if same else "different downloads"
    method = (
        f"A batch of {figures['n_rows']:,} {figures['corpus']} tickets with the encoder, at "
        f"K={N_TOPICS}. The {N_WORKERS} one-thread workers are on loopback and share the machine's "
        f"cores, so only their time counts. The three runs gave {outcome}."
    )
    header = ["", "processor seconds: job", "scheduler", "workers"]
    paper = (
        f"For {PAPER_ROWS:,} such tickets, on paper. A row's cost is what it adds to a batch of "
        f"{figures['small']}. The three work at once, so the slowest sets the pace."
    )
    paper_header = ["", "processor ms a row", "threads", "minutes"]
    target = Target(
        "Tagging on a cluster, and with a worker killed", "the same tags", outcome, same
    )
    parts = method, table(header, rows), paper, table(paper_header, on_paper)
    return Report("\n\n".join(parts), [target])
