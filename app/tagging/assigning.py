"""Gives every document of a corpus its topics, through the same code as /infer."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select

from app.core.context import Context
from app.core.documents import Document, digest
from app.core.errors import Problem
from app.corpora.rows import in_version, read_batches
from app.jobs.queue import Report
from app.models.analyzer import Analysis, Analyzer, was_read
from app.models.evidence import SLAB_THRESHOLD
from app.tagging.assignments import MIN_PROBABILITY, Assignments
from app.tagging.vectors import stored_source


class Tagged(NamedTuple):
    assignments: Assignments
    counts: NDArray[np.int64]  # K: the rows that have each topic's tag
    n_covered: int  # the rows that the model read, which a share is out of
    probability_sums: NDArray[np.float64]  # K: over those rows
    spike_share: float | None  # of known tokens, with no topic named

    def sizes(self, topic: int) -> dict[str, Any]:
        """What a model's file keeps of a topic's size, for when its rows are not there."""
        count, total = int(self.counts[topic]), max(self.n_covered, 1)
        mean = float(self.probability_sums[topic]) / total
        return {"n_documents": count, "document_share": count / total, "mean_probability": mean}


def tag_corpus(
    context: Context, analyzer: Analyzer, corpus_id: str, version: int, report: Report
) -> Tagged:
    with context.db.read() as session:
        total = session.scalar(select(func.count()).where(in_version(corpus_id, version))) or 1
    n_topics = analyzer.predictor.parameters.n_topics
    probability_sums = np.zeros(n_topics)
    parts = []
    done = n_spike = n_known = 0
    for documents in read_batches(context.db, corpus_id, version):
        analysis = _analyze(context, analyzer, corpus_id, documents)
        parts.append(_assignments(analysis, documents))

        theta, bags = analysis.posterior.theta[was_read(analysis.statuses)], analysis.counted.bags
        probability_sums += theta.sum(axis=0)
        slab_probability = analyzer.predictor.label(bags, analysis.posterior).slab_probability
        n_spike += int(bags.counts[slab_probability < SLAB_THRESHOLD].sum(dtype=np.float64))
        n_known += int(bags.counts.sum(dtype=np.float64))
        done += len(documents)
        report(done / total)
    if not parts:
        raise Problem("unusable_corpus", "All of the documents have been erased.")
    spike_share = n_spike / n_known if n_known else None
    table = Assignments.join(parts)
    counts = np.bincount(table.tags.topics, minlength=n_topics)
    return Tagged(table, counts, int(table.is_read.sum()), probability_sums, spike_share)


def tag_rows(
    context: Context, analyzer: Analyzer, corpus_id: str, documents: dict[int, Document]
) -> Assignments:
    return _assignments(_analyze(context, analyzer, corpus_id, documents), documents)


def _analyze(
    context: Context, analyzer: Analyzer, corpus_id: str, documents: dict[int, Document]
) -> Analysis:
    contents = [document.content for document in documents.values()]
    vectors = stored_source(context, analyzer, corpus_id, list(documents))
    return analyzer.analyze(contents, context.settings.job_threads, vectors)


def _assignments(analysis: Analysis, documents: dict[int, Document]) -> Assignments:
    theta, has_topics = analysis.posterior.theta, was_read(analysis.statuses)
    top = theta.argmax(axis=1).astype(np.int32)
    kept = theta >= MIN_PROBABILITY
    kept[np.arange(len(theta)), top] = True
    kept[~has_topics] = False
    owners, topics = np.nonzero(kept)
    order = np.lexsort((-theta[owners, topics], owners))
    fit = np.where(has_topics, analysis.fit, np.nan)
    return Assignments(
        serials=np.array(list(documents), np.int64),
        statuses=analysis.statuses,
        sizes=kept.sum(axis=1, dtype=np.int32),
        topics=topics[order].astype(np.int32),
        probabilities=theta[owners, topics][order].astype(np.float32),
        fit=fit.astype(np.float32),
        digests=np.array([digest(d.content) for d in documents.values()], np.uint64),
        days=np.array([d.date[:10] if d.date else "NaT" for d in documents.values()], "M8[D]"),
        tags=analysis.tags,
    )
