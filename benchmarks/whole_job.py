"""Seconds from raw texts to tagged rows, against tuned BERTopic. `accuracy` reuses both runs."""

import time
from functools import partial

import numpy as np

from benchmarks.bertopic_peers import TUNED, Peers, peer_key
from benchmarks.cache import Arrays, cached, digest, store
from benchmarks.context import Context
from benchmarks.labelled import Labelled, labelled_corpora
from benchmarks.report import Figures, Report, everywhere, hardware, span, table
from benchmarks.service import WITH_ENCODER, Service, code_version, tags_key

SEED = 0
MAX_RATIO = 0.5


def measure(context: Context) -> Figures:
    # A change to our code times BERTopic again too, so that a ratio's two sides belong together.
    run = f"seconds-{digest(code_version(), hardware())}"
    figures = {}
    with Service() as service:
        for corpus in labelled_corpora(context):
            ours = cached(peer_key(corpus, f"{run}-ours"), partial(_ours, service, corpus))
            theirs = cached(peer_key(corpus, f"{run}-theirs"), partial(_theirs, corpus))
            seconds = {name: float(value) for name, value in (ours | theirs).items()}
            figures[corpus.name] = {"documents": len(corpus.texts), **seconds}
    return figures


def _ours(service: Service, corpus: Labelled) -> Arrays:
    service.warm(corpus.texts, WITH_ENCODER)
    start = time.perf_counter()
    tags = service.tags(corpus, WITH_ENCODER, SEED)
    seconds = time.perf_counter() - start
    store(tags_key(corpus, WITH_ENCODER, SEED), tags)
    return {"ours": np.array(seconds)}


def _theirs(corpus: Labelled) -> Arrays:
    with Peers() as warming:  # downloads the encoder, and fills the caches of the imports
        warming.run("encode", corpus.texts[:1])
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
        "half of tuned BERTopic's time",
        span(ratios.values(), ".2f"),
        {name: ratio <= MAX_RATIO for name, ratio in ratios.items()},
    )
    return Report(table(header, rows), [target])
