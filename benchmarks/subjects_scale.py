"""The time and memory of a search for new subjects, in 10,000 tickets against 100,000."""

from statistics import mode

import psutil

from benchmarks.context import Context
from benchmarks.dataset import read_rows
from benchmarks.growth import N_TOPICS, make_tickets
from benchmarks.memory import watch_peaks
from benchmarks.report import Figures, Report, table
from benchmarks.service import EMBEDDINGS, Service

PAGE = "new-subjects.md"
USUAL, OTHER = ("stackoverflow", "healthtweets", "agnews"), "banking77"
NEW_SHARE, PLANTED_SHARE = 0.1, 0.01


def measure(context: Context) -> Figures:
    """A hundredth of the new tickets are of the commonest label of another corpus."""
    n_old, n_new = context.n_tickets, int(NEW_SHARE * context.n_tickets)
    rows = read_rows(context.path(OTHER))
    label = mode(row["label"] for row in rows)
    planted = [row["text"] for row in rows if row["label"] == label][: int(PLANTED_SHARE * n_new)]
    texts = (row["text"] for name in USUAL for row in read_rows(context.path(name)))
    usual = make_tickets(texts, n_old + n_new - len(planted))
    with Service() as service:
        return {
            system: _search(service, system, usual[:n_old], planted + usual[n_old:], len(planted))
            for system in EMBEDDINGS
        }


def _search(
    service: Service, system: str, old: list[str], new: list[str], n_planted: int
) -> Figures:
    server, model = service.server, service.train(old, N_TOPICS, system, effort=0.1)
    batch = server.post(f"/v1/models/{model['id']}/batches", {"corpus_id": service.upload(new)})
    server.wait(batch["job_id"])
    path = f"/v1/batches/{batch['id']}/new-subjects"
    with watch_peaks(server.process) as peaks:
        before = _cpu_seconds(server.process)
        server.wait(server.get(path)["job_id"])
        subjects = server.get(path)["items"]
    seconds = _cpu_seconds(server.process) - before
    hits = [sum(int(id) < n_planted for id in subject["document_ids"]) for subject in subjects]
    return {
        "seconds": seconds,
        "megabytes": max(peak for pid, peak in peaks.items() if pid != server.process.pid),
        "subjects": len(subjects),
        "recall": max(hits, default=0) / n_planted,
    }


def _cpu_seconds(process: psutil.Process) -> float:
    """With those of its jobs that have ended."""
    times = process.cpu_times()
    return times.user + times.system + times.children_user + times.children_system


def report(figures: Figures) -> Report:
    rows = [
        [
            system,
            f"{e['seconds']:.0f}",
            f"{e['megabytes']:.0f}",
            e["subjects"],
            f"{e['recall']:.0%}",
        ]
        for system, e in figures.items()
    ]
    return Report(
        table(["", "CPU seconds", "the job's peak MB", "subjects", "of the planted one"], rows)
    )
