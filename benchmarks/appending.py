"""A year of daily appends: what a day costs at its start and end, and how the database grows."""

import sqlite3
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from statistics import median

from benchmarks.context import Context
from benchmarks.dataset import read_rows
from benchmarks.growth import CORPORA, N_TOPICS, make_tickets
from benchmarks.report import Figures, Report, Target, table
from benchmarks.server import Server, serve

PAGE = "appending.md"
N_TRAINED, N_DAYS, ROWS_A_DAY = 3_000, 365, 100
WINDOW = 10  # days; a single one is too short to time
MAX_SLOWDOWN, MAX_GROWTH = 2, 1.2
_FIRST_DAY = date(2025, 1, 1)
_CHANNELS = ("email", "chat", "phone")


def measure(context: Context) -> Figures:
    corpora = context.preferred(*CORPORA)
    texts = (row["text"] for name in corpora for row in read_rows(context.path(name)))
    tickets = make_tickets(texts, N_TRAINED + N_DAYS * ROWS_A_DAY)
    with (
        tempfile.TemporaryDirectory() as data,
        serve(settings={"SLDA_DATA_DIR": data}) as server,
    ):
        trained = {"documents": _rows(tickets, range(N_TRAINED), 0)}
        corpus_id = server.post("/v1/corpora", trained)["id"]
        model_id = server.train(corpus_id, N_TOPICS)
        # Otherwise the first day would pay for loading the model and its kernels.
        server.post(f"/v1/models/{model_id}/infer", {"documents": tickets[:ROWS_A_DAY]})
        _read_counts(server, model_id, N_TRAINED)
        figures: Figures = {"seconds": [], "cpu_seconds": [], "bytes": [_database_bytes(data)]}
        for day in range(1, N_DAYS + 1):
            end = N_TRAINED + day * ROWS_A_DAY
            body = {"documents": _rows(tickets, range(end - ROWS_A_DAY, end), day)}
            start, cpu_start = time.perf_counter(), _cpu_seconds(server)
            server.post(f"/v1/corpora/{corpus_id}/documents", body)
            _read_counts(server, model_id, end)
            figures["seconds"].append(time.perf_counter() - start)
            figures["cpu_seconds"].append(_cpu_seconds(server) - cpu_start)
            figures["bytes"].append(_database_bytes(data))
    return figures


def _rows(tickets: Sequence[str], numbers: range, day: int) -> list[dict[str, object]]:
    written = f"{_FIRST_DAY + timedelta(days=day)}T09:30:00+02:00"
    return [
        {"id": n, "text": tickets[n], "date": written, "metadata": {"channel": _CHANNELS[n % 3]}}
        for n in numbers
    ]


def _read_counts(server: Server, model_id: str, n_rows: int) -> None:
    path = f"/v1/models/{model_id}"
    topics = server.get(f"{path}/topics")
    if topics["n_documents"] + topics["n_without_topic"] != n_rows:
        raise RuntimeError(f"The topics do not count all {n_rows:,} rows.")
    server.get(f"{path}/trends", by="month")
    server.get(f"{path}/trends", column="channel")


def _cpu_seconds(server: Server) -> float:
    """Of the serving process, which tags the rows, since a request comes before the worker."""
    times = server.process.cpu_times()
    return float(times.user + times.system)


def _database_bytes(folder: str) -> int:
    """With the pages that are still in the write-ahead log."""
    with closing(sqlite3.connect(Path(folder, "slda.db"))) as database:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return int(database.execute(query).fetchone()[0])


def report(figures: Figures) -> Report:
    sizes, n_days = figures["bytes"], len(figures["seconds"])
    rows, seconds = [], []
    for end in (WINDOW, n_days // 2, n_days):
        days = slice(end - WINDOW, end)
        seconds.append(median(figures["seconds"][days]))
        rows.append(
            [
                f"{days.start + 1} to {end}",
                f"{N_TRAINED + end * ROWS_A_DAY:,}",
                f"{1000 * seconds[-1]:.0f}",
                f"{1000 * median(figures['cpu_seconds'][days]):.0f}",
                f"{sizes[end] / 1e6:.1f}",
            ]
        )
    half, slowdown = n_days // 2, seconds[-1] / seconds[0]
    early, late = (sizes[half] - sizes[0]) / half, (sizes[-1] - sizes[half]) / (n_days - half)
    targets = [
        Target(
            f"A day after {n_days} daily appends",
            f"at most {MAX_SLOWDOWN} times the time of the first days",
            f"{slowdown:.2f} times",
            slowdown <= MAX_SLOWDOWN,
        ),
        Target(
            "The database's growth for each appended row",
            f"in the second half of the year, at most {MAX_GROWTH} times that of the first",
            f"{early / ROWS_A_DAY:,.0f} and then {late / ROWS_A_DAY:,.0f} bytes",
            late <= MAX_GROWTH * early,
        ),
    ]
    header = ["days", "rows", "a day, ms", "of CPU, ms", "database, MB"]
    return Report(table(header, rows), targets)
