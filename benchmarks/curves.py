"""Perplexity against training time for every system. Each point is a run of its own."""

import logging
import math
from pathlib import Path

from benchmarks import ours
from benchmarks.context import Context, Entry
from benchmarks.evaluate import as_parameters, topic_perplexity
from benchmarks.peers import Job, Topics
from benchmarks.plots import panels, styles
from benchmarks.report import Figures, Report, everywhere, span
from benchmarks.systems import GENSIM, MALLET, SKLEARN, TOMOTOPY, TUNED_LONG

# Articles and short texts. Five peers at several lengths on the whole suite would take an hour.
PLOTTED = (Entry("ap", 50), Entry("agnews", 50))
EFFORTS = (0.25, 0.35, 0.5, 1, 2, 4)
ITERATIONS = {
    TOMOTOPY: (50, 200, 1000),
    TUNED_LONG: (20, 50, 200, 1000),
    MALLET: (50, 200, 1000),
    GENSIM: (1, 3, 10, 30),
    SKLEARN: (5, 15, 50),
}
FILE = "perplexity-time.png"
CLOSE_RANGE = 1.12

log = logging.getLogger(__name__)


def measure(context: Context) -> Figures:
    figures = {}
    for entry in [entry for entry in context.suite if entry in PLOTTED] or context.suite[:2]:
        job = context.job(entry)
        curves = {ours.NAME: [our_point(job, effort) for effort in EFFORTS]}
        for peer, lengths in ITERATIONS.items():
            if peer.version:
                log.info("  %s: %s", entry, peer.family)
                curves[peer.family] = [peer_point(job, n, peer.train(job, n)) for n in lengths]
        figures[str(entry)] = curves
    return figures


def our_point(job: Job, effort: float) -> Figures:
    model, seconds = ours.train(job, effort=effort)
    value = topic_perplexity(model.parameters_, job.dataset)
    return {"setting": effort, "seconds": seconds, "perplexity": value}


def peer_point(job: Job, iterations: int, topics: Topics) -> Figures:
    value = topic_perplexity(as_parameters(topics), job.dataset)
    return {"setting": iterations, "seconds": topics.seconds, "perplexity": value}


def report(figures: Figures) -> Report:
    """The targets of `speed` again, since the two parts may run on different processors."""
    of_default = {entry: _share_of_default(curves) for entry, curves in figures.items()}
    of_tuned = {entry: _share_of_tuned(curves) for entry, curves in figures.items()}
    contests = [
        ("a tenth of default tomotopy's", of_default, 0.1),
        ("tuned tomotopy's 200-iteration perplexity in a fifth of its time", of_tuned, 0.2),
    ]
    targets = [
        everywhere(
            "time in `curves`",
            wanted,
            span(shares.values(), ".2f"),
            {entry: share <= most for entry, share in shares.items()},
        )
        for wanted, shares, most in contests
    ]
    plot = f"![Perplexity against seconds on {' and '.join(figures)}](figures/{FILE})"
    return Report(plot, targets)


def _at(curve: list[Figures], setting: int) -> Figures:
    return next(point for point in curve if point["setting"] == setting)


def _share_of_default(curves: Figures) -> float:
    return float(
        _at(curves[ours.NAME], 1)["seconds"] / _at(curves[TOMOTOPY.family], 1000)["seconds"]
    )


def _share_of_tuned(curves: Figures) -> float:
    tuned = _at(curves[TUNED_LONG.family], 200)
    matches = (p["seconds"] for p in curves[ours.NAME] if p["perplexity"] <= tuned["perplexity"])
    return float(next(matches, math.inf) / tuned["seconds"])


def draw(figures: Figures, folder: Path) -> None:
    """Every system above; below, the best of them close up, with each point's setting."""
    with panels(folder / FILE, 2, len(figures), sharex="col") as axes:
        for (entry, curves), (whole, close) in zip(figures.items(), axes.T, strict=True):
            best = min(point["perplexity"] for curve in curves.values() for point in curve)
            for (system, curve), style in zip(curves.items(), styles(), strict=False):
                places = [(point["seconds"], point["perplexity"]) for point in curve]
                for panel in (whole, close):
                    panel.plot(*zip(*places, strict=True), label=system, **style)
                for point, place in zip(curve, places, strict=True):
                    beside = {"xytext": (4, 3), "textcoords": "offset points", "fontsize": 8}
                    close.annotate(f"{point['setting']:,g}", place, color=style["color"], **beside)
            whole.set(title=entry, xscale="log", ylabel="perplexity")
            close.set(xlabel="seconds of training", ylabel="perplexity, close up")
            close.set_ylim(0.99 * best, CLOSE_RANGE * best)
            close.xaxis.set_major_formatter("{x:g}")
        axes[0, 0].figure.legend(
            *axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=6
        )
