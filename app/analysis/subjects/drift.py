"""How much of each retrained topic is new, by its documents."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from app.analysis.quotes import sample_rows
from app.analysis.subjects.search import OPENING_CHARS
from app.analysis.texts import read_openings
from app.core.context import Context
from app.core.errors import Problem
from app.models.trained import Trained
from app.tagging.assignments import Assignments
from app.tagging.tagging import model_tagging
from app.tagging.vectors import row_vectors
from slda_engine.service import unfamiliar_share

_DOCUMENTS, _PER_TOPIC = 10_000, (40, 300)  # read on each side
_MIN_DOCUMENTS = 5


def with_drift(
    context: Context, trained: Trained, corpus_id: str, table: Assignments, base_id: str
) -> Trained:
    """With `new_share` on the base's topics, unless the base's documents are not here."""
    try:
        base = model_tagging(context, base_id)
    except Problem as problem:
        if problem.code != "corpus_deleted":
            raise
        return trained
    before, n_topics = base.assignments, len(base.model.codebook)
    size = int(np.clip(_DOCUMENTS // n_topics, *_PER_TOPIC))
    topics = list(trained.facts.topics)
    # Each topic's rows, one for each text, in an order that makes the first a fair sample.
    texts = (sample_rows(each, n_topics, len(each.serials)) for each in (before, table))
    for topic, (had, has) in enumerate(zip(*texts, strict=True)):
        if min(len(had), len(has)) < _MIN_DOCUMENTS:
            continue
        arrived = has[~np.isin(table.digests[has], before.digests[had])]
        sides = [
            (base.corpus.id, before.serials[had[:size]]),
            (corpus_id, table.serials[arrived[:size]]),
        ]
        share = len(arrived) / len(has) * _unfamiliar_share(context, trained, sides)
        topics[topic] = topics[topic].model_copy(update={"new_share": share})
    return replace(trained, facts=trained.facts.model_copy(update={"topics": topics}))


def _unfamiliar_share(
    context: Context, trained: Trained, sides: list[tuple[str, NDArray[np.int64]]]
) -> float:
    """The earlier rows and then the later, each as a corpus and serials in it."""
    if len(sides[1][1]) < _MIN_DOCUMENTS:
        return 0.0
    texts, vectors, is_later = [], [], []
    for later, (corpus_id, serials) in enumerate(sides):
        contents = read_openings(context.db, corpus_id, serials, OPENING_CHARS)
        present = [serial for serial in serials.tolist() if contents.get(serial)]
        texts += [contents[serial] for serial in present]
        vectors.append(row_vectors(context, trained, corpus_id, present))
        is_later += [bool(later)] * len(present)
    counts = trained.pipeline.count(texts).bags.to_matrix(len(trained.pipeline.words))
    return unfamiliar_share(counts, np.array(is_later), np.concatenate(vectors))
