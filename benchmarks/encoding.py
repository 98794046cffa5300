"""The default encoder's 8-bit copy against its float32 original, in speed and in what it loses."""

import time

import numpy as np
from more_itertools import chunked
from numpy.typing import NDArray

from app.core.settings import ENGLISH_ENCODER
from app.encoders.assembly import assemble
from app.encoders.conversion import fastest_encoder
from app.encoders.encoder import Encoder
from app.encoders.sources import open_source
from benchmarks.context import Context
from benchmarks.labelled import Labelled, labelled_corpora
from benchmarks.report import Figures, Report, everywhere, span, table

PAGE = "encoders.md"
MIN_RATIO, MAX_LOSS = 1.5, 0.5
_TEXTS_A_TURN = 500


def measure(context: Context) -> Figures:
    published = assemble(open_source(ENGLISH_ENCODER), None)
    encoders = {"float32": Encoder(published), "int8": fastest_encoder(published)}
    return {corpus.name: _contest(encoders, corpus) for corpus in labelled_corpora(context)}


def _contest(encoders: dict[str, Encoder], corpus: Labelled) -> Figures:
    """The sides take turns, so that a slow spell of the machine falls on both."""
    n_texts = len(corpus.texts)  # A sample of a thousand cannot show half a point.
    seconds = dict.fromkeys(encoders, 0.0)
    parts: dict[str, list[NDArray[np.float32]]] = {side: [] for side in encoders}
    for texts in chunked(corpus.texts, _TEXTS_A_TURN):
        for side, encoder in encoders.items():
            start = time.thread_time()
            parts[side].append(encoder.encode(texts))
            seconds[side] += time.thread_time() - start
    vectors = {side: np.concatenate(some) for side, some in parts.items()}
    cosines = np.vecdot(*vectors.values())
    return {
        "texts": n_texts,
        "per_second": {side: n_texts / spent for side, spent in seconds.items()},
        "accuracy": {side: _accuracy(own, corpus.labels) for side, own in vectors.items()},
        "cosine": {"mean": float(cosines.mean()), "least": float(cosines.min())},
    }


def _accuracy(vectors: NDArray[np.float32], labels: NDArray[np.int64]) -> float:
    """The % of texts that lie nearest to the centre of the other texts with their label."""
    sums = np.eye(labels.max() + 1)[labels].T @ vectors
    cosines = vectors @ sums.T / np.linalg.norm(sums, axis=1).clip(1e-9)
    others = sums[labels] - vectors
    own = np.vecdot(vectors, others) / np.linalg.norm(others, axis=1).clip(1e-9)
    cosines[np.arange(len(labels)), labels] = own
    return 100 * float((cosines.argmax(axis=1) == labels).mean())


def report(figures: Figures) -> Report:
    if not figures:
        return Report("No corpus has labels.")
    ratios = {n: e["per_second"]["int8"] / e["per_second"]["float32"] for n, e in figures.items()}
    changes = {n: e["accuracy"]["int8"] - e["accuracy"]["float32"] for n, e in figures.items()}
    rows = [
        [
            name,
            f"{entry['texts']:,}",
            "{float32:,.0f} / {int8:,.0f}".format(**entry["per_second"]),
            f"{ratios[name]:.1f}",
            "{mean:.3f} / {least:.3f}".format(**entry["cosine"]),
            "{float32:.1f} / {int8:.1f}".format(**entry["accuracy"]),
        ]
        for name, entry in figures.items()
    ]
    header = ["float32 / 8 bits", "texts", "texts a CPU-second", "ratio"]
    targets = [
        everywhere(
            "encoding in 8 bits",
            f"{MIN_RATIO} times float32's speed",
            span(ratios.values(), ".1f"),
            {name: ratio >= MIN_RATIO for name, ratio in ratios.items()},
        ),
        everywhere(
            "encoding in 8 bits",
            f"at most {MAX_LOSS} points of accuracy lost",
            span(changes.values(), "+.1f"),
            {name: change >= -MAX_LOSS for name, change in changes.items()},
        ),
    ]
    return Report(table([*header, "cosine, mean / least", "accuracy, %"], rows), targets)
