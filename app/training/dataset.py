"""A corpus as training sees it: each distinct text once, with a share held out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from app.core.context import Context
from app.core.documents import Content, digest
from app.corpora.rows import read_batches
from app.jobs.attempt import Report
from app.text.learning import learn_pipeline
from app.text.options import Preprocessing
from app.text.pipeline import Counted, TextPipeline
from slda_engine.service import RowIndex, merge_equal_rows

# A smaller corpus needs every document for its topics.
MIN_DOCUMENTS_TO_HOLD_OUT = 200


@dataclass(frozen=True)
class Dataset:
    pipeline: TextPipeline
    counts: csr_array  # training documents x words
    held_out: Counted  # these shaped neither the vocabulary nor the topics
    # Between the corpus's rows, numbered in read order, and the documents of each part above.
    training_index: RowIndex
    held_out_index: RowIndex
    warnings: list[str]

    @property
    def n_documents(self) -> int:
        return len(self.training_index.documents)


def prepare(
    context: Context,
    corpus_id: str,
    version: int,
    options: Preprocessing,
    report: Report,
    *,
    base: TextPipeline | None = None,
    keep_words: Sequence[str] = (),
    min_to_hold_out: int = MIN_DOCUMENTS_TO_HOLD_OUT,
) -> Dataset:
    def contents() -> Iterator[Content]:
        for documents in read_batches(context.db, corpus_id, version):
            yield from (document.content for document in documents.values())

    def chosen(index: RowIndex) -> Iterator[Content]:
        wanted = set(index.rows.tolist())
        return (content for row, content in enumerate(contents()) if row in wanted)

    digests = np.fromiter(map(digest, contents()), np.uint64)
    distinct = merge_equal_rows(digests)
    n_distinct = len(distinct.rows)
    n_held_out = _held_out_size(n_distinct) if n_distinct >= min_to_hold_out else 0
    # The lowest digests, so that the choice follows from the texts and not from their order.
    is_held_out = digests[distinct.rows].argsort().argsort() < n_held_out
    training, held_out = distinct.select(~is_held_out), distinct.select(is_held_out)
    pipeline, counts, warnings = learn_pipeline(
        lambda: chosen(training), options, base=base, keep_words=keep_words, report=report
    )
    if len(pipeline.words) > context.settings.max_vocabulary:
        what = f"The vocabulary, {len(pipeline.words):,} words,"
        raise context.settings.exceeded(
            "max_vocabulary", what, field="preprocessing.max_vocabulary"
        )
    held_out_counts = pipeline.count(list(chosen(held_out)) if n_held_out else [])
    return Dataset(pipeline, counts, held_out_counts, training, held_out, warnings)


def _held_out_size(n_distinct: int) -> int:
    """A tenth up to 100 documents, then a twentieth up to 2,000."""
    return min(max(min(n_distinct // 10, 100), n_distinct // 20), 2000)
