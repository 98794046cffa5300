"""Searches, ranked documents, similar documents, trends and exports on a large corpus."""

import tempfile
import time
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.context import Context
from benchmarks.dataset import read_rows
from benchmarks.memory import MEGABYTE, peak_megabytes, resident_megabytes
from benchmarks.report import Figures, Report, Target, table
from benchmarks.server import Server, serve, write_rows

N_TOPICS = 100
_N_DAYS = 3650
_N_PRODUCTS = 200
_PROCESSES, _REPEATS = 3, 5
_TARGET_SECONDS = 0.5
_FORMATS = ("csv", "jsonl", "xlsx")
_REQUESTS: dict[str, tuple[str, dict[str, Any] | None]] = {
    "a topic's 100 best documents": ("topics/0/documents", None),
    "rows with a rare word": ("documents?q=zombies", None),
    "rows with a common phrase": ('documents?q="of the"', None),
    "rows by words, column and year": (
        "documents?q=bad acting&where=product:product 7&to=2019",
        None,
    ),
    "the newest rows": ("documents?order=date", None),
    "the least sure rows": ("documents?order=uncertain", None),
    "10 similar documents": ("similar", {"document_id": "0"}),
    "trends by month": ("trends?by=month", None),
    "trends by week": ("trends?by=week", None),
    "trends by a column": ("trends?column=product", None),
}


def measure(context: Context) -> Figures:
    corpus = context.preferred("imdb")[0]
    with tempfile.TemporaryDirectory() as data:
        settings = {"SLDA_DATA_DIR": data}
        with serve(settings=settings) as server:
            rows = write_rows(Path(data) / "rows.jsonl", _dated(context.path(corpus)))
            # The quality of the topics plays no part here.
            model_id = server.train(server.upload(rows), N_TOPICS, effort=0.3)
            n_documents = server.get(f"/v1/models/{model_id}")["n_documents"]
        figures = measure_model(settings, f"/v1/models/{model_id}")
    return {"corpus": corpus, "n_documents": n_documents, **figures}


def measure_model(settings: dict[str, str], model: str) -> Figures:
    requests = {}
    for name, (route, body) in _REQUESTS.items():
        runs = [_from_cold(settings, f"{model}/{route}", body) for _ in range(_PROCESSES)]
        cold, warm = [run[0] for run in runs], [time for run in runs for time in run[1:]]
        requests[name] = {"cold": median(cold), "warm": median(warm)}
    exports = {}
    for kind in _FORMATS:
        with serve("--no-worker", settings=settings) as server:
            server.get(f"{model}/trends?by=year")  # loads the model, which is no part of an export
            exports[kind] = _export(server, f"{model}/assignments?format={kind}")
    return {"requests": requests, "exports": exports}


def _from_cold(settings: dict[str, str], path: str, body: dict[str, Any] | None) -> list[float]:
    with serve("--no-worker", settings=settings) as server:
        return [_seconds(server, path, body) for _ in range(1 + _REPEATS)]


def report(figures: Figures) -> Report:
    requests, size = figures["requests"], f"{figures['n_documents']:,} documents"
    times = [
        [name, f"{1000 * seconds['cold']:.0f}", f"{1000 * seconds['warm']:.0f}"]
        for name, seconds in requests.items()
    ]
    exports = [
        [kind, f"{export['megabytes']:.0f}", f"{export['seconds']:.1f}", f"{export['growth']:.0f}"]
        for kind, export in figures["exports"].items()
    ]
    parts = [
        f"{figures['corpus']} ({size}, K={N_TOPICS}) on SQLite, with made-up dates over ten years "
        f"and a column of {_N_PRODUCTS} values. Cold is the first request to a new server process, "
        "which has to load the model and the documents' topics. "
        f"Warm is the next {_REPEATS}. Each is the median over {_PROCESSES} processes.",
        table(["request", "cold, ms", "warm, ms"], times),
        table(["export of all rows", "MB", "seconds", "growth of the API's memory, MB"], exports),
    ]
    slowest = {state: max(row[state] for row in requests.values()) for state in ("warm", "cold")}
    targets = [
        Target(
            f"exploring and searching {size}",
            f"under {_TARGET_SECONDS} s, {state}",
            f"{seconds:.2f} s at most",
            seconds < _TARGET_SECONDS,
        )
        for state, seconds in slowest.items()
    ]
    return Report("\n\n".join(parts), targets)


def _dated(path: Path) -> Iterator[dict[str, str]]:
    for number, row in enumerate(read_rows(path)):
        yield {
            "id": str(number),
            "text": row["text"],
            "date": str(date(2015, 1, 1) + timedelta(number % _N_DAYS)),
            "product": f"product {number % _N_PRODUCTS}",
            "order": f"order {number}",  # so that no two rows have the same metadata
        }


def _seconds(server: Server, path: str, body: dict[str, Any] | None) -> float:
    started = time.perf_counter()
    server.client.request("GET" if body is None else "POST", path, json=body).raise_for_status()
    return time.perf_counter() - started


def _export(server: Server, path: str) -> Figures:
    before, started = resident_megabytes(server.process), time.perf_counter()
    with server.client.stream("GET", path) as reply:
        n_bytes = sum(map(len, reply.raise_for_status().iter_raw()))
    seconds, growth = time.perf_counter() - started, peak_megabytes(server.process) - before
    return {"megabytes": n_bytes / MEGABYTE, "seconds": seconds, "growth": growth}
