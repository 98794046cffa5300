"""A simulated analyst corrects 200 rows: those that the product asks about, or any."""

import logging
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from benchmarks.coded import Rows, draw_examples, shortened, tagged_topics, upload_coded
from benchmarks.context import Context
from benchmarks.labelled import Labelled, labelled_corpora
from benchmarks.report import Figures, Report, everywhere, span, table
from benchmarks.server import Server, serve

PAGE = "labels.md"
CORPORA = ("banking77-test", "stackoverflow")
N_CORRECTED = 200
ASKED, RANDOM = "asked", "random"
ROWS = {"all": "all rows", "unseen": "rows that neither saw"}

log = logging.getLogger("benchmarks")


def measure(context: Context) -> Figures:
    figures: Figures = {}
    with serve() as server:
        for corpus in map(shortened, labelled_corpora(context, CORPORA)):
            seeds = range(context.n_seeds)
            columns = {
                f"draw {seed}": {row: corpus.names[corpus.labels[row]] for row in rows.tolist()}
                for seed in seeds
                for rows in [draw_examples(corpus, 1, seed)]
            }
            corpus_id = upload_coded(server, corpus, columns)
            for seed, column in zip(seeds, columns, strict=True):
                for start, label_column in (("no labels", None), ("1 example a label", column)):
                    log.info("%s: from %s, seed %d", corpus.name, start, seed)
                    options = {"embedding": "auto", "seed": seed, "label_column": label_column}
                    model = server.train(corpus_id, corpus.n_labels, **options)
                    run = _session(server, corpus, model, seed, is_named=bool(label_column))
                    figures.setdefault(f"{corpus.name}, from {start}", []).append(run)
    return figures


def _session(server: Server, corpus: Labelled, model: str, seed: int, is_named: bool) -> Figures:
    """Accuracy before and after, for each way to choose the rows."""
    before = tagged_topics(server, model)
    if is_named:
        names = [topic["name"] for topic in server.get(f"/v1/models/{model}/topics")["items"]]
        right = np.array([*map(names.index, corpus.names)])[corpus.labels]
    else:  # the analyst takes each topic for the label that it matches best
        together = np.zeros((corpus.n_labels, corpus.n_labels + 1))
        np.add.at(together, (corpus.labels, before), 1)
        right = linear_sum_assignment(together[:, :-1], maximize=True)[1][corpus.labels]
    queue = server.get(f"/v1/models/{model}/documents", order="uncertain", limit=N_CORRECTED)
    chosen = {
        ASKED: np.array([int(row["id"]) for row in queue["items"]]),
        RANDOM: np.random.default_rng(seed).permutation(len(right))[:N_CORRECTED],
    }
    after = {way: _corrected(server, model, rows, right) for way, rows in chosen.items()}
    seen = np.concatenate(list(chosen.values()))
    return {
        way: {"all": is_right.mean(), "unseen": np.delete(is_right, seen).mean()}
        for way, topics in {"before": before, **after}.items()
        for is_right in [topics == right]
    }


def _corrected(
    server: Server, model: str, rows: Rows, right: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Rows that were right already are confirmed, as in the pages' queue."""
    edits = [
        {"op": "assign", "topic": topic, "document_ids": [*map(str, rows[right[rows] == topic])]}
        for topic in np.unique(right[rows]).tolist()
    ]
    edited = server.post(f"/v1/models/{model}/edits", {"edits": edits})
    if edited["status"] != "succeeded":
        server.wait(edited["job_id"])
    return tagged_topics(server, edited["id"])


def _gain(runs: list[Figures], way: str, rows: str) -> float:
    return 100 * fmean(run[way][rows] - run["before"][rows] for run in runs)


def report(figures: Figures) -> Report:
    if not figures:
        return Report("No corpus has labels.")
    lines = [
        [
            name,
            f"{fmean(run['before']['all'] for run in runs):.1%}",
            *(f"{_gain(runs, ASKED, r):+.1f} / {_gain(runs, RANDOM, r):+.1f}" for r in ROWS),
        ]
        for name, runs in figures.items()
    ]
    n_runs = span(map(len, figures.values()), "d")
    header = [f"points gained, asked / at random, mean of {n_runs} runs", "before", *ROWS.values()]
    targets = [
        everywhere(
            f"analyst: {wording}",
            f"the {N_CORRECTED} rows asked about gain more than {N_CORRECTED} at random",
            f"{span(leads.values(), '+.1f')} points",
            {name: lead > 0 for name, lead in leads.items()},
        )
        for rows, wording in ROWS.items()
        for leads in [
            {n: _gain(r, ASKED, rows) - _gain(r, RANDOM, rows) for n, r in figures.items()}
        ]
    ]
    return Report(table(header, lines), targets)
