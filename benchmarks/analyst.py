"""A simulated analyst corrects 200 rows: those that the product asks about, or any."""

import logging
from itertools import product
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
BY_PAGE = "50 at a time"  # as the pages ask
WAYS = {BY_PAGE: 4, "all at once": 1}  # and the number of edits that each makes
ROWS = {"all": "all rows", "unseen": "unseen rows"}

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
    """Accuracy at the start, and the gains from each way to ask, beside those from chance."""
    before = tagged_topics(server, model)
    if is_named:
        names = [topic["name"] for topic in server.get(f"/v1/models/{model}/topics")["items"]]
        right = np.array([*map(names.index, corpus.names)])[corpus.labels]
    else:  # the analyst takes each topic for the label that it matches best
        together = np.zeros((corpus.n_labels, corpus.n_labels + 1))
        np.add.at(together, (corpus.labels, before), 1)
        right = linear_sum_assignment(together[:, :-1], maximize=True)[1][corpus.labels]
    anyhow = np.random.default_rng(seed).permutation(len(right))[:N_CORRECTED]
    by_chance = tagged_topics(server, _corrected(server, model, anyhow, right))
    figures: Figures = {"before": (before == right).mean()}
    for way, n_pages in WAYS.items():
        edited, seen = model, [anyhow]
        for _ in range(n_pages):
            route, size = f"/v1/models/{edited}/documents", N_CORRECTED // n_pages
            queue = server.get(route, order="uncertain", limit=size)["items"]
            seen.append(np.array([int(row["id"]) for row in queue]))
            edited = _corrected(server, edited, seen[-1], right)
        gains = np.array([tagged_topics(server, edited) == right, by_chance == right], float)
        gains -= before == right
        unseen = np.delete(gains, np.concatenate(seen), axis=1)
        figures[way] = {"all": gains.mean(axis=1).tolist(), "unseen": unseen.mean(axis=1).tolist()}
    return figures


def _corrected(server: Server, model: str, rows: Rows, right: NDArray[np.int64]) -> str:
    """The new version. Rows that were right already are confirmed, as in the pages' queue."""
    edits = [
        {"op": "assign", "topic": topic, "document_ids": [*map(str, rows[right[rows] == topic])]}
        for topic in np.unique(right[rows]).tolist()
    ]
    server.post(f"/v1/models/{model}/restore", {})  # each way branches from the trained model
    edited = server.post(f"/v1/models/{model}/edits", {"edits": edits})
    if edited["status"] != "succeeded":
        server.wait(edited["job_id"])
    return str(edited["id"])


def _gains(runs: list[Figures], way: str, rows: str) -> tuple[float, float]:
    """In points: of the rows that were asked about, and of those taken at random."""
    asked, anyhow = 100 * np.mean([run[way][rows] for run in runs], axis=0)
    return asked, anyhow


def report(figures: Figures) -> Report:
    if not figures:
        return Report("No corpus has labels.")
    cells = list(product(WAYS, ROWS))
    lines = [
        [
            name,
            f"{fmean(run['before'] for run in runs):.1%}",
            *("{:+.1f} / {:+.1f}".format(*_gains(runs, *cell)) for cell in cells),
        ]
        for name, runs in figures.items()
    ]
    n_runs = span(map(len, figures.values()), "d")
    header = [
        f"points gained, asked / at random, mean of {n_runs} runs",
        "before",
        *(f"{way}: {ROWS[rows]}" for way, rows in cells),
    ]
    targets = []
    for rows, wording in ROWS.items():
        gains = {name: _gains(runs, BY_PAGE, rows) for name, runs in figures.items()}
        leads = {name: asked - anyhow for name, (asked, anyhow) in gains.items()}
        wanted = f"the {N_CORRECTED} rows asked about gain more than {N_CORRECTED} at random"
        measured = f"{span(leads.values(), '+.1f')} points"
        met = {name: bool(lead > 0) for name, lead in leads.items()}
        targets.append(everywhere(f"analyst: {wording}", wanted, measured, met))
    return Report(table(header, lines), targets)
