"""The tone of right tags against the tone that people gave them, through the service."""

from statistics import fmean

import numpy as np

from benchmarks.cache import Arrays
from benchmarks.coded_runs import CODED, NAMES, TITLES, CodedRuns
from benchmarks.coded_sets import N_CODED_ROWS, CodedSet
from benchmarks.context import Context
from benchmarks.labelled import labelled_corpora
from benchmarks.report import Figures, Report, Target, shown, table
from benchmarks.service import WITH_ENCODER

PAGE = "tone.md"
FLOORS = {"restaurants": 83, "hotels": 83, "mams": 72, "gerestaurant": 80}
_QUESTIONS = ("banking77-test", "stackoverflow")
_TONES = ("neutral", "negative", "positive", "mixed")
_MEASURES = {
    "balanced": ("balanced accuracy, %", ".1f"),
    "positive": ("of those called positive", ".0f"),
    "negative": ("of those called negative", ".0f"),
    "neutral": ("% neutral, of those called neutral", ".0f"),
    "n_tags": ("right tags called positive or negative", ",.0f"),
}


def measure(context: Context) -> Figures:
    """A coded set has its runs by setting. A corpus of questions has the % of rows by `tones`."""
    with CodedRuns() as service:
        figures: Figures = {
            coded.name: {
                setting: [
                    scores(coded, service.run(coded, setting, WITH_ENCODER, seed))
                    for seed in range(context.n_seeds)
                ]
                for setting in filter(context.wants, (CODED, NAMES))
            }
            for coded in map(CodedSet.read, context.coded(*FLOORS, "patients"))
        }
        for corpus in labelled_corpora(context, _QUESTIONS) if context.wants_one_idea else ():
            tones = np.concatenate(
                [r["tones"] for r in service.cached_tags(corpus, context.n_seeds)]
            )
            figures[corpus.name] = {"tones": {t: 100 * np.mean(tones == t).item() for t in _TONES}}
    return figures


def scores(coded: CodedSet, run: Arrays) -> Figures:
    """Neutral or mixed is half right. Where only a row has a tone, it is that of all its codes."""
    called = np.array(
        [
            [
                row.get("sentiments", {}).get(code) or row.get("sentiment", "")
                for code in coded.codes
            ]
            for row in coded.rows
        ]
    )
    is_scored = coded.truth & (run["probabilities"] > 0)
    is_scored[:N_CODED_ROWS] = False
    called, given = called[is_scored], run["tones"][is_scored]
    is_half = np.isin(given, ["neutral", "mixed"]) & (called != "neutral")
    marks = 100 * (given == called) + 50 * is_half
    figures = {
        tone: float(marks[called == tone].mean())
        for tone in ("positive", "negative", "neutral")
        if tone in called
    }
    if "positive" in figures and "negative" in figures:
        figures["balanced"] = (figures["positive"] + figures["negative"]) / 2
    return figures | {"n_tags": int(np.isin(called, ["positive", "negative"]).sum())}


def _mean(entry: Figures, setting: str, measure: str) -> float | None:
    values = [run[measure] for run in entry.get(setting, ()) if measure in run]
    return fmean(values) if values else None


def report(figures: Figures) -> Report:
    questions = [
        [n, *(f"{e['tones'][t]:.0f}" for t in _TONES)] for n, e in figures.items() if "tones" in e
    ]
    figures = {name: entry for name, entry in figures.items() if "tones" not in entry}
    lines = [(CODED, measure) for measure in _MEASURES] + [(NAMES, "balanced")]
    rows = [
        [f"{TITLES[setting]}: {name}", *cells]
        for setting, measure in lines
        for name, style in [_MEASURES[measure]]
        if any(cells := [shown(_mean(e, setting, measure), style) for e in figures.values()])
    ]
    targets = [
        Target("tone: balanced accuracy", f"at least {floor}% on {name}", f"{v:.1f}%", v >= floor)
        for name, floor in FLOORS.items()
        if (v := _mean(figures.get(name, {}), CODED, "balanced")) is not None
    ]
    n_seeds = max((len(runs) for entry in figures.values() for runs in entry.values()), default=0)
    tables = (
        ([f"mean over seeds ({n_seeds})", *figures], rows),
        (["% of rows, by their first tag", *_TONES], questions),
    )
    return Report("\n\n".join(table(header, some) for header, some in tables if some), targets)
