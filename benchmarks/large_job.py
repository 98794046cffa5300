"""Many reviews and a tenth of them, with no settings, from upload to tagged rows."""

import random
import tempfile
import time
from pathlib import Path

from benchmarks.context import Context
from benchmarks.dataset import read_rows
from benchmarks.memory import cpu_seconds, watch_peaks
from benchmarks.report import Figures, Report, Target, table
from benchmarks.server import Server, serve, write_rows

PAGE = "jobs.md"
MAX_MEGABYTES = 2000
MAX_GROWTH = 12
MAX_BAR_ERROR = 0.15
_POLL_SECONDS = 1


def measure(context: Context) -> Figures:
    [corpus] = context.chosen("imdb")
    texts = [row["text"] for row in read_rows(context.path(corpus))]
    texts = random.Random(0).sample(texts, min(context.n_tickets, len(texts)))
    runs = []
    with tempfile.TemporaryDirectory() as scratch:
        # The first run compiles the kernels, which would flatter the ratio.
        for size in (300, len(texts) // 10, len(texts)):
            path = write_rows(Path(scratch, "rows.jsonl"), ({"text": t} for t in texts[:size]))
            with serve() as server:
                runs.append(run(server, path))
    return {"corpus": corpus, "tenth": runs[1], "whole": runs[2]}


def run(server: Server, path: Path) -> Figures:
    start, idle = time.perf_counter(), cpu_seconds(server.process)
    with watch_peaks(server.process) as peaks:
        model = server.post("/v1/models", {"corpus_id": server.upload(path)})
        asked, shown = time.perf_counter(), []
        while (job := server.get(f"/v1/jobs/{model['job_id']}"))["status"] in ("queued", "running"):
            shown.append((time.perf_counter() - asked, job["progress"]))
            time.sleep(_POLL_SECONDS)
        training = time.perf_counter() - asked
        model = server.get(f"/v1/models/{model['id']}")
        if not model["encoder"]:
            raise RuntimeError(f"The service made no model with an encoder: {model}")
        route = f"/v1/models/{model['id']}/assignments"
        with server.client.stream("GET", route, params={"format": "jsonl"}) as reply:
            n_rows = sum(1 for _ in reply.raise_for_status().iter_lines())
    return {
        "rows": n_rows,
        "learned_from": model["n_training_documents"],
        "seconds": time.perf_counter() - start,
        "cpu_seconds": cpu_seconds(server.process) - idle,
        "peak": max(peaks.values()),
        "all_peaks": sum(peaks.values()),
        "bar_error": max(abs(progress - seconds / training) for seconds, progress in shown),
    }


_ROWS = {
    "rows": ("rows tagged and downloaded", ",d"),
    "learned_from": ("texts that the topics are learned from", ",d"),
    "seconds": ("seconds", ",.0f"),
    "cpu_seconds": ("seconds of processor time", ",.0f"),
    "peak": ("peak of the job's process, MB", ",.0f"),
    "all_peaks": ("sum of every process's peak, MB", ",.0f"),
    "bar_error": ("widest gap between the bar and the share of the time gone", ".0%"),
}


def report(figures: Figures) -> Report:
    tenth, whole = figures["tenth"], figures["whole"]
    rows = [
        [title, format(tenth[key], style), format(whole[key], style)]
        for key, (title, style) in _ROWS.items()
    ]
    name = f"{whole['rows']:,} reviews with the encoder"
    growth, peak = whole["seconds"] / tenth["seconds"], whole["all_peaks"]
    targets = [
        Target(name, f"under {MAX_MEGABYTES:,} MB", f"{peak:,.0f} MB", peak < MAX_MEGABYTES),
        Target(
            name,
            f"at most {MAX_GROWTH} times the time of a tenth",
            f"{growth:.1f} times",
            growth <= MAX_GROWTH,
        ),
        Target(
            name,
            f"a progress bar within {MAX_BAR_ERROR:.0%} of the time gone",
            f"{whole['bar_error']:.0%}",
            whole["bar_error"] <= MAX_BAR_ERROR,
        ),
    ]
    method = "Each size has a new server on SQLite, and a training with no settings."
    return Report(f"{method}\n\n{table([figures['corpus'], 'a tenth', 'whole'], rows)}", targets)
