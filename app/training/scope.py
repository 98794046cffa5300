"""Learns what a corpus is about, from a sample of its rows as the trained model reads them."""

from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from app.core.context import Context
from app.core.documents import Content
from app.corpora.rows import read_batches
from app.models.analyzer import Analyzer
from app.models.scope import Scope, Seen
from app.tagging.vectors import stored_source
from app.training.dataset import Dataset
from slda_engine.service import unit

_MOST_PASSAGES = 20_000
_MOST_TOKENS = 1_000_000
_UNRELATED = (
    "The volcano erupted in the spring.",
    "Whisk two eggs with sugar.",
    "Parliament rejected the treaty.",
    "How do I sort a list?",
    "She plays the cello beautifully.",
    "Our team lost on penalties.",
)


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
    if not found:
        return None
    seen, held_out = map(Seen.join, zip(*found, strict=True))
    undecided = 1 - np.isin(dataset.digests, analyzer.edits.digests).mean()
    with threadpool_limits(1, "blas"):  # On matrices so small, more threads only spin.
        scope = Scope.learn(seen, held_out, undecided)
    if scope is None or analyzer.get_encoder is None:
        return scope
    vectors = unit(analyzer.get_encoder().encode(_UNRELATED))
    cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
    return replace(scope, unrelated=float(cosines.mean()))
