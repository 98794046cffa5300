"""Training time beside tomotopy's, on the same threads, one after the other and never cached."""

import logging
import time
from statistics import geometric_mean

from benchmarks import ours
from benchmarks.context import Context
from benchmarks.curves import our_point, peer_point
from benchmarks.peers import TUNED_ETA, Job, advance_tomotopy, tomotopy_model
from benchmarks.report import Figures, Report, Target, everywhere, span, table
from benchmarks.systems import TOMOTOPY, TUNED_LONG, TUNED_SHORT

EFFORTS = (0.25, 0.35, 0.5, 0.7, 1, 2)
STEP = 50

log = logging.getLogger(__name__)


def measure(context: Context) -> Figures:
    figures = {}
    for entry in context.suite:
        figures[str(entry)] = _contest(context.job(entry))
        log.info("  %s: %s", entry, figures[str(entry)])
    return figures


def _contest(job: Job) -> Figures:
    default = ours.train(job).seconds
    raised = ours.train(job, effort=ours.RAISED_EFFORT).seconds
    tuned = peer_point(job, TUNED_SHORT.iterations, TUNED_SHORT.fit(job))
    points = (our_point(job, effort) for effort in EFFORTS)
    return {
        "threads": job.n_threads,
        "ours": default,
        "tomotopy": TOMOTOPY.fit(job).seconds,
        "tuned": tuned,
        "matched": next((p for p in points if p["perplexity"] <= tuned["perplexity"]), None),
        "raised": raised,
        "overtaken": tuned["setting"] if tuned["seconds"] > raised else _race_tuned(job, raised),
    }


def _race_tuned(job: Job, allowed: float) -> int | None:
    """An iteration by which tuned tomotopy has taken longer than `allowed`, if it ever does.

    It stops there: the rest of its 1,000 would take minutes and could not change the verdict.
    """
    model = tomotopy_model(job, eta=TUNED_ETA)
    start = time.perf_counter()
    for iteration in range(STEP, TUNED_LONG.iterations + 1, STEP):
        advance_tomotopy(model, STEP, job)
        if time.perf_counter() - start > allowed:
            return iteration
    return None


def report(figures: Figures) -> Report:
    of_default = {entry: row["ours"] / row["tomotopy"] for entry, row in figures.items()}
    of_tuned = {
        entry: row["matched"]["seconds"] / row["tuned"]["seconds"] if row["matched"] else None
        for entry, row in figures.items()
    }
    header = ["seconds", ours.NAME, TOMOTOPY.name, TUNED_SHORT.name, "sLDA, to match it"]
    rows = [_row(entry, row) for entry, row in figures.items()]
    mean, worst = geometric_mean(of_default.values()), max(of_default.values())
    against_default = Target(
        f"time in `speed`, {span((row['threads'] for row in figures.values()), 'd')} threads",
        "a tenth of default tomotopy's (geometric mean), nowhere over a quarter",
        f"{mean:.3f}, at worst {worst:.3f}",
        mean <= 0.1 and worst <= 0.25,
    )
    return Report(
        table([*header, ours.RAISED_NAME], rows),
        [against_default, *_tuned_targets(figures, of_tuned)],
    )


def _row(entry: str, row: Figures) -> list[str]:
    matched = row["matched"]
    return [
        entry,
        f"{row['ours']:.2f}",
        f"{row['tomotopy']:.1f}",
        f"{row['tuned']['seconds']:.1f}",
        f"{matched['seconds']:.2f} (effort {matched['setting']:g})" if matched else "not reached",
        f"{row['raised']:.1f}",
    ]


def _tuned_targets(figures: Figures, ratios: dict[str, float | None]) -> list[Target]:
    reached = [ratio for ratio in ratios.values() if ratio]
    overtaken = {entry: row["overtaken"] for entry, row in figures.items()}
    in_time = all(overtaken.values())
    return [
        everywhere(
            "time in `speed`",
            "tuned tomotopy's 200-iteration perplexity in a fifth of its time",
            span(reached, ".2f") if reached else "not reached",
            {entry: ratio is not None and ratio <= 0.2 for entry, ratio in ratios.items()},
        ),
        everywhere(
            "time in `speed`",
            f"effort {ours.RAISED_EFFORT} ends before tuned tomotopy's 1,000 iterations",
            f"before iteration {max(overtaken.values()):,}" if in_time else "not always",
            {entry: iteration is not None for entry, iteration in overtaken.items()},
        ),
    ]
