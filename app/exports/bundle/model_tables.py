"""The tables that have a row for each topic or word."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from app.exports.bundle.archive import matrix_header, table
from app.models.store import ServedModel
from app.models.topics import WordChoice, describe_topics

_TOPIC_FIELDS = (
    *("topic", "name", "theme", "hidden", "n_words"),
    *("merged_into", "dissolved", "coherence"),
)


def topic_word(model: ServedModel) -> Iterator[bytes]:
    """A topic with no words of its own draws them all from the background, so that is its row."""
    beta, background = model.trained.parameters.beta, model.trained.parameters.background
    sizes = beta.count_nonzero(axis=1)
    n_entries = int(np.where(sizes, sizes, len(background)).sum())
    yield matrix_header("real", len(sizes), len(background), n_entries)
    for topic, size in enumerate(sizes):
        row = beta[[topic]].toarray()[0] if size else background
        words = np.flatnonzero(row)
        entries = zip((words + 1).tolist(), row[words].tolist(), strict=True)
        yield "".join(f"{topic + 1} {word} {share!r}\n" for word, share in entries).encode()


def topics(model: ServedModel) -> Iterator[bytes]:
    described = describe_topics(model, WordChoice(top_n=1)).items
    alphas = model.trained.parameters.alpha.tolist()
    rows = (
        [*(getattr(topic, field) for field in _TOPIC_FIELDS), alpha]
        for topic, alpha in zip(described, alphas, strict=True)
    )
    return table([*_TOPIC_FIELDS, "alpha"], rows)


def vocabulary(model: ServedModel, counts: NDArray[np.int64]) -> Iterator[bytes]:
    pipeline, background = model.trained.pipeline, model.trained.parameters.background
    compounds = pipeline.compounds
    kinds = (compounds[n].kind if n in compounds else "word" for n in range(len(counts)))
    rows = zip(pipeline.words, kinds, counts.tolist(), background.tolist(), strict=True)
    return table(["word", "kind", "count", "background"], rows)
