"""A corpus as training sees it: each distinct text once, with a share held out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.core.context import Context
from app.core.documents import Content, digest
from app.corpora.rows import read_batches
from app.jobs.attempt import Report
from app.text.learning import learn_pipeline
from app.text.options import Preprocessing
from app.text.pipeline import Counted, TextPipeline

# A smaller corpus needs every document for its topics.
MIN_DOCUMENTS_TO_HOLD_OUT = 200


@dataclass(frozen=True)
class Dataset:
    pipeline: TextPipeline
    counts: csr_array  # training documents x words
    held_out: Counted  # these shaped neither the vocabulary nor the topics
    n_documents: int
    warnings: list[str]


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

    def chosen(rows: NDArray[np.intp]) -> Iterator[Content]:
        wanted = set(rows.tolist())
        return (content for row, content in enumerate(contents()) if row in wanted)

    digests = np.fromiter(map(digest, contents()), np.uint64)
    _, by_digest = np.unique(digests, return_index=True)
    # The lowest digests, so that the choice follows from the texts and not from their order.
    n_held_out = _held_out_size(len(by_digest)) if len(by_digest) >= min_to_hold_out else 0
    held_out, training = by_digest[:n_held_out], by_digest[n_held_out:]
    pipeline, counts, warnings = learn_pipeline(
        lambda: chosen(training), options, base=base, keep_words=keep_words, report=report
    )
    if len(pipeline.words) > context.settings.max_vocabulary:
        what = f"The vocabulary, {len(pipeline.words):,} words,"
        raise context.settings.exceeded(
            "max_vocabulary", what, field="preprocessing.max_vocabulary"
        )
    held_out_counts = pipeline.count(list(chosen(held_out)) if n_held_out else [])
    return Dataset(pipeline, counts, held_out_counts, len(digests), warnings)


def _held_out_size(n_distinct: int) -> int:
    """A tenth up to 100 documents, then a twentieth up to 2,000."""
    return min(max(min(n_distinct // 10, 100), n_distinct // 20), 2000)
