"""Seconds from the request for an edit to a ready model, beside a training's."""

import time

from benchmarks.context import Context
from benchmarks.editing import N_TOPICS, edited, read_tags, sample, trials
from benchmarks.report import Figures, Report, Target, table
from benchmarks.service import EMBEDDINGS, Service

PAGE = "editing.md"
N_TICKETS = 10_000
MERGE_SECONDS, MOST_OF_TRAINING = 2, 1 / 3
_TRAINING = "training"


def measure(context: Context) -> Figures:
    texts, labels = sample(context, context.preferred("banking77")[0], N_TICKETS)
    figures = {}
    with Service() as service:
        service.upload(texts)
        for system in EMBEDDINGS:
            service.warm(texts, system)
            started = time.perf_counter()
            server, model_id = service.server, service.train(texts, N_TOPICS, system)["id"]
            seconds = figures[system] = {_TRAINING: time.perf_counter() - started}
            for name, edit, _ in trials(server, model_id, read_tags(server, model_id), labels):
                started = time.perf_counter()
                edited(server, model_id, edit)
                seconds[name] = time.perf_counter() - started
    return figures


def report(figures: Figures) -> Report:
    names = list(next(iter(figures.values())))
    rows = [[name, *(f"{seconds[name]:.2f}" for seconds in figures.values())] for name in names]
    merge = max(seconds["merge"] for seconds in figures.values())
    other = max(
        seconds[name] / seconds[_TRAINING]
        for seconds in figures.values()
        for name in seconds.keys() - {_TRAINING, "merge"}
    )
    size = f"{N_TICKETS:,} tickets"
    targets = [
        Target(f"a merge on {size}", "2 s", f"{merge:.2f} s at most", merge <= MERGE_SECONDS),
        Target(
            f"any other edit on {size}",
            "a third of a training's time",
            f"{other:.2f} at most",
            other <= MOST_OF_TRAINING,
        ),
    ]
    return Report(table(["seconds", *figures], rows), targets)
