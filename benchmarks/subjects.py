"""How often a label that only the new rows have is reported, and how often nothing should be."""

from collections.abc import Callable
from functools import partial
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.analysis.subjects.search import search_texts
from app.core.settings import ENGLISH_ENCODER
from app.encoders.assembly import assemble
from app.encoders.conversion import fastest_encoder
from app.encoders.sources import open_source
from app.text.options import Preprocessing
from benchmarks.cache import cached, digest
from benchmarks.context import Context
from benchmarks.dataset import read_rows
from benchmarks.report import Figures, Report, Target, table

PAGE = "new-subjects.md"
N_TRIALS = 20
N_OLD, N_NEW = 4_000, 800
PLANTED = (30, 40)
WANTED = {"encoder": 18, "words only": 12}
MAX_ALARMS = 1

Labels = NDArray[np.int64]


class Month(NamedTuple):
    rows: NDArray[np.intp]  # the old, then the new, of which the planted come last
    n_planted: int


def draw_trial(labels: Labels, kind: str, seed: int) -> Month:
    """A `new` label has no other rows. A `grown` one has its usual rows too."""
    random = np.random.default_rng(seed)
    order, size = random.permutation(len(labels)), random.integers(*PLANTED, endpoint=True)
    least = PLANTED[1] if kind == "new" else 3 * PLANTED[1]
    has_label = labels[order] == random.choice(np.flatnonzero(np.bincount(labels) >= least))
    planted = order[has_label][-size:] if kind != "ordinary" else order[:0]
    rest = order[~has_label] if kind == "new" else order[~np.isin(order, planted)]
    n_old = min(N_OLD, len(rest) - N_NEW)
    return Month(np.r_[rest[: n_old + N_NEW - len(planted)], planted], len(planted))


def subjects_in(
    texts: list[str], vectors: NDArray[np.float32] | None, month: Month
) -> list[tuple[float, float]]:
    """Of each subject, the share that was planted, and its share of what was."""
    pool, places = [texts[row] for row in month.rows], np.arange(len(month.rows))
    is_new, is_planted = places >= len(pool) - N_NEW, places >= len(pool) - month.n_planted
    own = None if vectors is None else vectors[month.rows]
    hits = [is_planted[s.rows] for s in search_texts(pool.__iter__, is_new, Preprocessing(), own)]
    return [(float(hit.mean()), hit.sum() / max(month.n_planted, 1)) for hit in hits]


def is_found(subjects: list[tuple[float, float]]) -> bool:
    return any(precision > 0.5 and recall >= 0.5 for precision, recall in subjects)


def measure(context: Context) -> Figures:
    figures = {}
    for corpus in context.chosen("banking77", "stackoverflow"):
        labelled = {row["text"].strip(): row["label"] for row in read_rows(context.path(corpus))}
        texts, labels = list(labelled), np.unique(list(labelled.values()), return_inverse=True)[1]
        vectors = cached(f"int8-vectors/{corpus}-{digest(*texts)}", partial(_encode, texts))[
            "vectors"
        ]
        for system, own in (("encoder", vectors), ("words only", None)):
            trials = _trials(labels, partial(subjects_in, texts, own))
            figures[f"{corpus}, {system}"] = {"system": system, **trials}
    return figures


def _encode(texts: list[str]) -> dict[str, NDArray[np.float32]]:
    return {"vectors": fastest_encoder(assemble(open_source(ENGLISH_ENCODER), None)).encode(texts)}


def _trials(labels: Labels, search: Callable[[Month], list[tuple[float, float]]]) -> Figures:
    new, ordinary, grown = (
        [search(draw_trial(labels, kind, seed)) for seed in range(N_TRIALS)]
        for kind in ("new", "ordinary", "grown")
    )
    scores = [max((2 * p * r / (p + r) for p, r in found if p), default=0) for found in new]
    return {
        "found": sum(map(is_found, new)),
        "f1": median(scores),
        "strays": sum(precision <= 0.5 for found in new for precision, _ in found),
        "alarms": sum(map(bool, ordinary)),
        "grown": sum(map(bool, grown)),
    }


def report(figures: Figures) -> Report:
    rows, targets = [], []
    for name, e in figures.items():
        rows.append([name, e["found"], f"{e['f1']:.2f}", e["strays"], e["alarms"], e["grown"]])
        least = WANTED[e["system"]]
        wanted = f"found in {least} of {N_TRIALS} trials, with at most {MAX_ALARMS} false alarm"
        met = e["found"] >= least and e["alarms"] <= MAX_ALARMS
        measured = f"{e['found']}, with {e['alarms']}"
        targets.append(Target(f"new subjects: {name}", wanted, measured, met))
    header = [f"of {N_TRIALS} trials", "found", "median F1", "stray subjects"]
    return Report(table([*header, "alarms: ordinary", "alarms: grown"], rows), targets)
