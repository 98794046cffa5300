"""Accuracy from a few labelled rows, through the service and beside logistic regression."""

import logging
import warnings
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from app.core.settings import ENGLISH_ENCODER
from app.encoders.assembly import assemble
from app.encoders.conversion import fastest_encoder
from app.encoders.sources import open_source
from benchmarks.cache import Arrays, cached
from benchmarks.coded import Rows, draw_examples, shortened, tagged_topics, upload_coded
from benchmarks.context import Context
from benchmarks.labelled import Labelled, labelled_corpora
from benchmarks.report import Figures, Report, Target, everywhere, span, table
from benchmarks.server import Server, serve

PAGE = "labels.md"
CORPORA = ("banking77-test", "stackoverflow")
EXAMPLES = (1, 3, 10)
FLOORS = {"banking77-test": (0.63, 0.74, 0.86)}
NAMED, NUMBERED, WORDS = "sLDA, encoder", "sLDA, encoder, numbers as labels", "sLDA, words only"
ON_VECTORS, ON_WORDS = "logistic regression, same encoder", "logistic regression, TF-IDF"
CHECKED = "what sLDA, encoder reports of itself"
_INVERSE_PENALTIES = (1, 10, 100, 1000)

log = logging.getLogger("benchmarks")


def measure(context: Context) -> Figures:
    with serve() as server:
        corpora = map(shortened, labelled_corpora(context, CORPORA))
        return {corpus.name: _measure(server, corpus, context.n_seeds) for corpus in corpora}


def _measure(server: Server, corpus: Labelled, n_draws: int) -> Figures:
    """By system, then by the number of examples, a figure for each draw."""
    draws = {key: draw_examples(corpus, *key) for key in product(EXAMPLES, range(n_draws))}
    spellings = {"name": corpus.names, "number": [str(n) for n in range(corpus.n_labels)]}
    columns = {
        f"{kind} {n} {seed}": {row: names[corpus.labels[row]] for row in rows.tolist()}
        for (kind, names), ((n, seed), rows) in product(spellings.items(), draws.items())
    }
    corpus_id = upload_coded(server, corpus, columns)
    features = {
        ON_VECTORS: cached(f"int8-vectors/{corpus.key}", lambda: _encode(corpus))["vectors"],
        ON_WORDS: TfidfVectorizer(ngram_range=(1, 2), min_df=2).fit_transform(corpus.texts),
    }
    systems = (NAMED, "name", "auto"), (NUMBERED, "number", "auto"), (WORDS, "name", None)
    figures: Figures = {}
    for (n, seed), rows in draws.items():
        log.info("%s: %d examples a label, draw %d", corpus.name, n, seed)
        found = {peer: _best_regression(x, corpus, rows) for peer, x in features.items()}
        for system, kind, embedding in systems:
            column = f"{kind} {n} {seed}"
            model = server.train(
                corpus_id, corpus.n_labels, embedding=embedding, label_column=column
            )
            route = f"/v1/models/{model}"
            names = [topic["name"] for topic in server.get(f"{route}/topics", top_n=1)["items"]]
            given = np.array([*map(spellings[kind].index, names), -1])[tagged_topics(server, model)]
            found[system] = float(np.delete(given == corpus.labels, rows).mean())
            if system == NAMED:
                found[CHECKED] = server.get(f"{route}/metrics")["label_agreement"]["agreement"]
        for system, value in found.items():
            figures.setdefault(system, {}).setdefault(str(n), []).append(value)
    return figures


def _encode(corpus: Labelled) -> Arrays:
    return {
        "vectors": fastest_encoder(assemble(open_source(ENGLISH_ENCODER), None)).encode(
            corpus.texts
        )
    }


def _best_regression(features: Any, corpus: Labelled, rows: Rows) -> float:
    """Tuned on the very rows that it is scored on, which no real user could do."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")  # with one example each
        models = [
            LogisticRegression(C=c, max_iter=500).fit(features[rows], corpus.labels[rows])
            for c in _INVERSE_PENALTIES
        ]
    return max(float(np.delete(m.predict(features) == corpus.labels, rows).mean()) for m in models)


def _mean(entry: Figures, system: str, n_examples: int) -> float:
    return fmean(value for value in entry[system][str(n_examples)] if value is not None)


def _cell(entry: Figures, system: str) -> str:
    return " / ".join(
        "-" if None in entry[system][str(n)] else f"{100 * _mean(entry, system, n):.1f}"
        for n in EXAMPLES
    )


def report(figures: Figures) -> Report:
    if not figures:
        return Report("No corpus has labels.")
    systems = (NAMED, NUMBERED, ON_VECTORS, WORDS, ON_WORDS, CHECKED)
    rows = [[system, *(_cell(entry, system) for entry in figures.values())] for system in systems]
    n_draws = span((len(entry[NAMED]["1"]) for entry in figures.values()), "d")
    header = f"% right with 1 / 3 / 10 examples a label, mean of {n_draws} draws"
    targets = [
        Target(f"labels: {n} a label", f"at least {floor:.0%} on {name}", f"{v:.1%}", v >= floor)
        for name, entry in figures.items()
        for n, floor in zip(EXAMPLES, FLOORS.get(name, ()), strict=False)
        for v in [min(_mean(entry, NAMED, n), _mean(entry, NUMBERED, n))]
    ]
    leads = {
        f"{name}, {n}": 100
        * (min(_mean(e, NAMED, n), _mean(e, NUMBERED, n)) - _mean(e, ON_VECTORS, n))
        for (name, e), n in product(figures.items(), EXAMPLES)
    }
    above = everywhere(
        "labels",
        "never below logistic regression on the same vectors",
        f"{span(leads.values(), '+.1f')} points",
        {name: lead >= 0 for name, lead in leads.items()},
    )
    return Report(table([header, *figures], rows), [*targets, above])
