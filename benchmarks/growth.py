"""Time and memory of the training job on many distinct tickets, and on a tenth of them."""

import random
import time
from collections.abc import Iterable
from functools import partial

import numpy as np

from benchmarks.cache import Arrays, cached, digest
from benchmarks.context import Context
from benchmarks.dataset import read_rows
from benchmarks.memory import watch_peaks
from benchmarks.report import Figures, Report, Target, hardware, table
from benchmarks.service import EMBEDDINGS, Service, code_version

CORPORA = ("banking77", "banking77-test", "stackoverflow", "healthtweets", "agnews")
N_TOPICS = 20
TICKET_WORDS = 12
MAX_GROWTH = 12


def measure(context: Context) -> Figures:
    corpora = context.preferred(*CORPORA)
    texts = (row["text"] for name in corpora for row in read_rows(context.path(name)))
    whole = make_tickets(texts, context.n_tickets)
    figures: Figures = {system: {} for system in EMBEDDINGS}
    with Service() as service:
        for system, runs in figures.items():
            for size, tickets in (("tenth", whole[::10]), ("whole", whole)):
                key = f"growth/{digest(*tickets, system, code_version(), hardware())}"
                run = cached(key, partial(_run, service, tickets, system))
                runs[size] = {"tickets": len(tickets)} | {k: float(v) for k, v in run.items()}
    return figures


def make_tickets(texts: Iterable[str], n_tickets: int) -> list[str]:
    """The texts' openings. If they are too few, the halves of two openings make one more."""
    chance = random.Random(0)
    openings = sorted({tuple(text.split()[:TICKET_WORDS]) for text in texts} - {()})
    tickets = set(openings)
    for _ in range(10 * n_tickets):
        if len(tickets) >= n_tickets:
            return [" ".join(words) for words in chance.sample(sorted(tickets), n_tickets)]
        first, second = chance.choices(openings, k=2)
        tickets.add(first[: len(first) // 2] + second[len(second) // 2 :])
    raise ValueError(f"{len(openings)} texts are too few to make {n_tickets} distinct tickets of.")


def _run(service: Service, tickets: list[str], system: str) -> Arrays:
    service.warm(tickets, system)
    service.upload(tickets)
    api = service.server.process
    with watch_peaks(api) as peaks:
        start = time.perf_counter()
        service.train(tickets, N_TOPICS, system)
        seconds = time.perf_counter() - start
    job_peak = max(peak for pid, peak in peaks.items() if pid != api.pid)
    return {"seconds": np.array(seconds), "megabytes": np.array(job_peak)}


def report(figures: Figures) -> Report:
    rows, targets = [], []
    for system, runs in figures.items():
        tenth, whole = runs["tenth"], runs["whole"]
        rows += [
            [system, f"{run['tickets']:,}", f"{run['seconds']:.1f}", f"{run['megabytes']:,.0f}"]
            for run in (tenth, whole)
        ]
        slower, larger = (whole[key] / tenth[key] for key in ("seconds", "megabytes"))
        targets.append(
            Target(
                f"{whole['tickets']:,} tickets: {system}",
                f"time and memory at most {MAX_GROWTH} times those of a tenth",
                f"{slower:.1f} and {larger:.1f} times",
                max(slower, larger) <= MAX_GROWTH,
            )
        )
    return Report(table([f"K={N_TOPICS}", "tickets", "seconds", "peak, MB"], rows), targets)
