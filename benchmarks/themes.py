"""How well the themes that a training proposes match those that people gave their codes."""

import json
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import adjusted_rand_score

from benchmarks.coded_runs import CodedRuns
from benchmarks.coded_sets import N_FREE_TOPICS, CodedSet, Table, agreement, as_codes, stands_for
from benchmarks.context import Context
from benchmarks.report import Figures, Report, table
from benchmarks.service import EMBEDDINGS

PAGE = "themes.md"
SETS = ("hotels", "patients", "restaurants")
_REQUESTS: dict[str, dict[str, Any]] = {
    "coded": {"label_column": "codes"},
    "free": {"n_topics": N_FREE_TOPICS},
}
_SHUFFLES = 50


def measure(context: Context) -> Figures:
    figures: Figures = {}
    with CodedRuns() as runs:
        for coded in map(CodedSet.read, context.coded(*SETS)):
            figures[coded.name] = [
                {"system": system, "kind": kind}
                | _means([_run(runs, coded, system, kind, seed) for seed in range(context.n_seeds)])
                for system in EMBEDDINGS
                for kind in _REQUESTS
            ]
    return figures


def _means(runs: list[dict[str, float]]) -> dict[str, float]:
    return {"n_seeds": len(runs)} | {key: fmean(run[key] for run in runs) for key in runs[0]}


def _run(runs: CodedRuns, coded: CodedSet, system: str, kind: str, seed: int) -> dict[str, float]:
    asked: dict[str, Any] = {
        "n_topics": None,
        "embedding": EMBEDDINGS[system],
        "seed": seed,
    } | _REQUESTS[kind]
    route = f"/v1/models/{runs.server.train(runs.upload_coded(coded), **asked)}"
    topics = runs.server.get(f"{route}/topics")["items"]
    reply = runs.server.client.get(f"{route}/assignments", params={"format": "jsonl"})
    tags = np.zeros((len(coded.rows), len(topics)), np.bool_)
    for row in map(json.loads, reply.raise_for_status().content.splitlines()):
        tags[int(row["id"]), [tag["topic"] for tag in row["slda_tags"]]] = True
    names = sorted({name for row in coded.rows for name in row["parents"]})
    parents = np.array([[name in row["parents"] for name in names] for row in coded.rows])
    if kind == "coded":  # A code's parent is the rarest that all its rows have.
        own = coded.truth[:, [coded.plain_names.index(topic["name"]) for topic in topics]]
        is_in_all = parents.T.astype(np.float64) @ own == own.sum(axis=0)
        sizes = np.where(is_in_all, parents.sum(axis=0)[:, None], np.inf)
        truth = is_in_all & (sizes == sizes.min(axis=0))
    else:
        truth = stands_for(parents, tags)
    themes = np.unique([topic["theme"] or "" for topic in topics], return_inverse=True)[1]
    return score(parents, tags, truth, themes)


def score(parents: Table, tags: Table, truth: Table, themes: NDArray[np.intp]) -> dict[str, float]:
    """`truth` is parents x topics. Chance deals the same themes out to the topics at random."""
    is_known, chance = truth.any(axis=0), np.random.default_rng(0)

    def kappa(themes: NDArray[np.intp]) -> float:
        has_theme = tags @ np.eye(themes.max() + 1, dtype=np.bool_)[themes]
        return agreement(parents, as_codes(parents, has_theme))["kappa"]

    return {
        "n_topics": len(themes),
        "n_themes": int(themes.max()) + 1,
        "n_parents": int(truth.any(axis=1).sum()),
        "rand": 100 * adjusted_rand_score(truth.argmax(axis=0)[is_known], themes[is_known]),
        "kappa": kappa(themes),
        "chance": fmean(kappa(chance.permutation(themes)) for _ in range(_SHUFFLES)),
        "best": kappa(np.where(is_known, truth.argmax(axis=0), len(truth))),
    }


def report(figures: Figures) -> Report:
    keys = "n_topics", "n_themes", "n_parents", "rand", "kappa", "chance", "best"
    rows = [
        [name, f"{run['kind']}, {run['system'].removeprefix('sLDA, ')}"]
        + [f"{run[key]:.0f}" for key in keys]
        for name, runs in figures.items()
        for run in sorted(runs, key=lambda run: run["kind"])
    ]
    header = ["set", "topics", "their number", "themes", "parents", "Rand", "kappa", "by chance"]
    n_seeds = min(run["n_seeds"] for runs in figures.values() for run in runs)
    return Report(f"{table([*header, 'by parents'], rows)}\n\nSeeds: {n_seeds}.", [])
