"""Training on two threads against one, and what the machine's second core gives at best."""

import time
from concurrent.futures import ThreadPoolExecutor
from statistics import geometric_mean

from benchmarks import ours
from benchmarks.context import Context
from benchmarks.peers import Job
from benchmarks.report import Figures, Report, everywhere, span, table

MIN_SPEED_UP = 1.6
MIN_SHARE = 0.85  # or this much of what two separate trainings gain
ROUNDS = 3


def measure(context: Context) -> Figures:
    figures = {}
    for entry in context.suite:
        rounds = [_round(context.job(entry)) for _ in range(ROUNDS)]
        figures[str(entry)] = [min(times) for times in zip(*rounds, strict=True)]
    return figures


def _round(job: Job) -> tuple[float, float, float]:
    """Seconds for one thread, for two, and for two one-thread trainings side by side."""
    alone = job._replace(n_threads=1)
    one, two = ours.train(alone).seconds, ours.train(job._replace(n_threads=2)).seconds
    start = time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(ours.train, [alone, alone]))
    return one, two, time.perf_counter() - start


def report(figures: Figures) -> Report:
    gains = {entry: one / two for entry, (one, two, _) in figures.items()}
    limits = {entry: 2 * one / pair for entry, (one, _, pair) in figures.items()}
    rows = [
        [entry, *(f"{value:.2f}" for value in (one, two, gains[entry], limits[entry]))]
        for entry, (one, two, _) in figures.items()
    ]
    target = everywhere(
        "threads",
        f"2 are at least {MIN_SPEED_UP} times as fast as 1, or gain {MIN_SHARE:.0%} of what "
        "two trainings do",
        f"{span(gains.values(), '.2f')}, geometric mean {geometric_mean(gains.values()):.2f}",
        {
            entry: gain >= min(MIN_SPEED_UP, MIN_SHARE * limits[entry])
            for entry, gain in gains.items()
        },
    )
    header = ["seconds", "1 thread", "2 threads", "speed-up", "of two separate trainings"]
    return Report(table(header, rows), [target])
