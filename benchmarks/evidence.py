"""Whether a right tag's evidence holds the word that people marked as its target."""

import json
import re
from collections import Counter
from statistics import fmean

import numpy as np
import Stemmer

from app.text.language.stop_words import stop_list
from benchmarks.cache import Arrays
from benchmarks.coded_runs import CODED, FREE, TITLES, CodedRuns
from benchmarks.coded_sets import N_CODED_ROWS, CodedSet, stands_for
from benchmarks.context import Context
from benchmarks.report import Figures, Report, everywhere, span, table
from benchmarks.service import WITH_ENCODER

PAGE = "spike.md"
SETS = "restaurants", "hotels"
_LEAST_HELD = 80
_COLUMNS = {
    "held": "% of tags that hold the target",
    "within": "% of those whose own passages have it",
    "by_any": "% of codes, by any of their tags",
    "words": "words in the evidence",
    "of": "words in the row",
}
_STEMMER = Stemmer.Stemmer("english")


def measure(context: Context) -> Figures:
    figures: Figures = {}
    with CodedRuns() as service:
        for coded in map(CodedSet.read, context.coded(*SETS)):
            for setting in FREE, CODED:
                figures.setdefault(coded.name, {})[setting] = [
                    scores(coded, setting, service.run(coded, setting, WITH_ENCODER, seed))
                    for seed in range(context.n_seeds)
                ]
    return figures


def scores(coded: CodedSet, setting: str, run: Arrays) -> Figures:
    """Over the right tags whose code has a target in that row."""
    is_tag, cases, within = run["probabilities"] > 0, [], []
    by_code: Counter[tuple[int, str]] = Counter()
    codes = stands_for(coded.truth, is_tag) if setting == FREE else np.eye(len(coded.codes))
    for row, topic in np.argwhere(is_tag & codes.any(axis=0)).tolist():
        text, code = coded.rows[row]["text"], coded.codes[codes[:, topic].argmax()]
        spans = [each for each in coded.rows[row].get("spans", ()) if each["label"] == code]
        targets = " ".join(text[slice(*each["target"])] for each in spans if each.get("target"))
        if targets and (setting == FREE or row >= N_CODED_ROWS):
            evidence = _stems(run["evidence"][row, topic])
            cases.append((bool(evidence & _stems(targets)), len(evidence), len(_stems(text))))
            by_code[row, code] += cases[-1][0]
            own = " ".join(text[slice(*span)] for span in json.loads(run["spans"][row, topic]))
            if _stems(own) & _stems(targets):
                within.append(cases[-1][0])
    if not cases:
        return {}
    held, words, of = map(fmean, zip(*cases, strict=True))
    by_any = fmean(map(bool, by_code.values()))
    shares = {"held": held, "within": fmean(within), "by_any": by_any}
    return {key: 100 * share for key, share in shares.items()} | {"words": words, "of": of}


def _stems(text: str) -> set[str]:
    return {*_STEMMER.stemWords({*re.findall(r"[^\W\d_]+", text.lower())} - stop_list("en"))}


def report(figures: Figures) -> Report:
    means = {
        f"{name}, {TITLES[setting]}": {key: fmean(run[key] for run in runs) for key in runs[0]}
        for name, settings in figures.items()
        for setting, runs in settings.items()
        if all(runs)
    }
    if not means:
        return Report("No set has targets.")
    rows = [[name, *(f"{m[key]:.1f}" for key in _COLUMNS)] for name, m in means.items()]
    target = everywhere(
        "evidence",
        f"holds the target of {_LEAST_HELD}% of right tags",
        f"{span((m['held'] for m in means.values()), '.1f')}%",
        {name: m["held"] >= _LEAST_HELD for name, m in means.items()},
    )
    return Report(table(["", *_COLUMNS.values()], rows), [target])
