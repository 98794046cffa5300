"""Seconds from raw texts to tagged rows, against tuned BERTopic. `accuracy` reuses both runs.

Reviews get several tags a row, so there BERTopic reads their sentences.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from benchmarks.bertopic_peers import TUNED, Peers, peer_key
from benchmarks.cache import Arrays, cached, digest, store
from benchmarks.coded_peers import sentences_of
from benchmarks.coded_runs import FREE, CodedRuns
from benchmarks.coded_sets import CodedSet
from benchmarks.context import Context
from benchmarks.dataset import find_corpora
from benchmarks.labelled import Labelled, labelled_corpora
from benchmarks.report import Figures, Report, everywhere, hardware, span, table
from benchmarks.service import WITH_ENCODER, Service, code_version, tags_key

SEED = 0
MAX_RATIO = 0.25
REVIEWS = ("hotels", "restaurants")


def measure(context: Context) -> Figures:
    # A change to our code times BERTopic again too, so that a ratio's two sides belong together.
    run = f"seconds-{digest(code_version(), hardware())}"
    figures = {}

    def compare(name: str, n_rows: int, ours: Callable[[], Arrays], theirs: Labelled) -> None:
        seconds = cached(peer_key(theirs, f"{run}-ours"), ours)
        seconds |= cached(peer_key(theirs, f"{run}-theirs"), partial(_theirs, theirs))
        figures[name] = {"documents": n_rows, **{k: float(v) for k, v in seconds.items()}}

    with CodedRuns() as service:
        coded_names = find_corpora(context.corpora / "coded")
        plain = replace(context, named=tuple(n for n in context.named if n not in coded_names))
        for corpus in labelled_corpora(plain) if plain.named or not context.named else ():
            compare(corpus.name, len(corpus.texts), partial(_ours, service, corpus), corpus)
        for coded in map(CodedSet.read, context.coded(*REVIEWS)):
            ours = partial(_ours_on_reviews, service, coded)
            compare(f"{coded.name}, by sentence", len(coded.rows), ours, sentences_of(coded)[0])
    return figures


def _ours(service: Service, corpus: Labelled) -> Arrays:
    service.warm(corpus.texts, WITH_ENCODER)
    start = time.perf_counter()
    tags = service.tags(corpus, WITH_ENCODER, SEED)
    seconds = time.perf_counter() - start
    store(tags_key(corpus, WITH_ENCODER, SEED), tags)
    return {"ours": np.array(seconds)}


def _ours_on_reviews(service: CodedRuns, coded: CodedSet) -> Arrays:
    service.warm(coded.texts[:200], WITH_ENCODER)
    start = time.perf_counter()
    service.run_afresh(coded, FREE, WITH_ENCODER, SEED)
    return {"ours": np.array(time.perf_counter() - start)}


@cache
def _warm_theirs() -> None:
    """Download the encoder, and fill the caches of the imports."""
    with Peers() as warming:
        warming.run("encode", ["warming"])


def _theirs(corpus: Labelled) -> Arrays:
    _warm_theirs()
    with Peers() as peers:
        start = time.perf_counter()
        vectors = peers.run("encode", corpus.texts)
        encoded = time.perf_counter()
        tags = peers.run("tuned", corpus.texts, **vectors, n_topics=corpus.n_labels, seed=SEED)
        seconds = time.perf_counter() - start
    store(peer_key(corpus, "vectors"), vectors)
    store(peer_key(corpus, f"{TUNED}-{SEED}"), tags)
    return {"theirs": np.array(seconds), "their_encoding": np.array(encoded - start)}


def report(figures: Figures) -> Report:
    if not figures:
        return Report("No corpus has labels.")
    ratios = {name: entry["ours"] / entry["theirs"] for name, entry in figures.items()}
    rows = [
        [
            name,
            f"{entry['documents']:,}",
            *(f"{entry[key]:.1f}" for key in ("ours", "theirs", "their_encoding")),
            f"{ratios[name]:.2f}",
        ]
        for name, entry in figures.items()
    ]
    header = ["seconds", "documents", WITH_ENCODER, TUNED, "of which to start and encode", "ratio"]
    target = everywhere(
        "whole job with the encoder",
        "a quarter of tuned BERTopic's time",
        span(ratios.values(), ".2f"),
        {name: ratio <= MAX_RATIO for name, ratio in ratios.items()},
    )
    return Report(table(header, rows), [target])
