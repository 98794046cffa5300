"""Learns what a corpus is about, from a sample of its rows as the trained model reads them."""

from itertools import compress

import numpy as np
from numpy.typing import NDArray

from app.core.context import Context
from app.core.documents import Content
from app.corpora.rows import read_batches
from app.models.analyzer import Analyzer
from app.models.scope import Scope, Seen
from app.tagging.vectors import stored_source
from app.training.dataset import Dataset

_MOST_PASSAGES = 20_000
_MOST_TOKENS = 1_000_000


def learn_scope(
    context: Context, analyzer: Analyzer, corpus_id: str, version: int, dataset: Dataset
) -> Scope | None:
    excess = max(dataset.counts.shape[0] / _MOST_PASSAGES, dataset.counts.sum() / _MOST_TOKENS)
    own = dataset.training_index.rows
    # By digest, so that the sample depends on the texts and not on their order.
    own = own[np.argsort(dataset.digests[own])][:: 1 + int(excess)]
    wanted = dataset.serials[own], dataset.serials[dataset.held_out_index.rows]

    def read(batch: list[int], contents: list[Content], serials: NDArray[np.int64]) -> Seen:
        is_wanted = np.isin(batch, serials)
        contents = list(compress(contents, is_wanted))
        vectors = stored_source(context, analyzer, corpus_id, list(compress(batch, is_wanted)))
        counted = analyzer.pipeline.count(contents)
        return analyzer.read(contents, counted, context.settings.job_threads, vectors).seen()

    found = [
        [read([*batch], [each.content for each in batch.values()], serials) for serials in wanted]
        for batch in read_batches(context.db, corpus_id, version)
    ]
    return Scope.learn(*map(Seen.join, zip(*found, strict=True))) if found else None
