"""Gives every document of a corpus its topics, through the same code as /infer."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select

from app.core.context import Context
from app.core.documents import Document, digest
from app.core.errors import Problem
from app.corpora.rows import in_version, read_batches
from app.jobs.cluster import Cluster, on_cluster_or_here
from app.jobs.queue import Report
from app.models.analyzer import Analysis, Analyzer, Vectors, VectorSource, was_read
from app.models.evidence import SLAB_THRESHOLD
from app.tagging.assignments import MIN_PROBABILITY, Assignments
from app.tagging.vectors import StoredVectors
from app.text.passages import Passages
from app.text.prose import prose_of_all

Rows = dict[int, Document]  # by serial
Kept = TypeVar("Kept")
# A batch's tags, the sum of its mixes, and its numbers of spike tokens and of known ones.
_Measured = tuple[Assignments, NDArray[np.float64], int, int]

_MOST_ALONE = 25_000  # An edit of so many rows is made in its request, which must not wait.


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
    context: Context,
    analyzer: Analyzer,
    corpus_id: str,
    version: int,
    report: Report,
    *,
    most_alone: int = _MOST_ALONE,
) -> Tagged:
    """More rows than `most_alone` are spread over the cluster, if there is one."""
    with context.db.read() as session:
        total = session.scalar(select(func.count()).where(in_version(corpus_id, version))) or 1

    def tag_all(cluster: Cluster | None) -> list[_Measured]:
        batches = read_batches(context.db, corpus_id, version)
        each = partial(_each, _measured, context, analyzer, corpus_id, batches, cluster)
        return list(each(lambda n_rows: report(n_rows / total)))

    parts = on_cluster_or_here(context.settings, tag_all, is_wanted=total > most_alone)
    if not parts:
        raise Problem("unusable_corpus", "All of the documents have been erased.")
    tables, sums, n_spike, n_known = zip(*parts, strict=True)
    spike_share = sum(n_spike) / sum(n_known) if any(n_known) else None
    table = Assignments.join(list(tables))
    counts = np.bincount(table.tags.topics, minlength=analyzer.predictor.parameters.n_topics)
    return Tagged(table, counts, int(table.is_read.sum()), sum(sums[1:], sums[0]), spike_share)


def tag_batches(
    context: Context,
    analyzer: Analyzer,
    corpus_id: str,
    batches: Iterable[Rows],
    cluster: Cluster | None,
) -> Iterator[Assignments]:
    return _each(_assignments, context, analyzer, corpus_id, batches, cluster)


def _each(
    keep: Callable[[Analyzer, Analysis, Rows], Kept],
    context: Context,
    analyzer: Analyzer,
    corpus_id: str,
    batches: Iterable[Rows],
    cluster: Cluster | None,
    report_rows: Report = lambda _: None,
) -> Iterator[Kept]:
    """Analyzes each batch, here or on the cluster, and gives in order what `keep` makes of it."""
    encoder, n_done = analyzer.encoder_id, 0
    stored = StoredVectors(context, encoder, corpus_id, cluster) if encoder else None
    portable = partial(copy, replace(analyzer, get_encoder=None))

    def here(rows: Rows) -> tuple[Kept, int]:
        def report(share: float) -> None:
            report_rows(n_done + share * len(rows))

        source = None
        if stored:
            source = partial(stored.of_passages, analyzer.pipeline, [*rows], report=report)
        return _analyze(keep, rows, source, context.settings.job_threads, analyzer), len(rows)

    def on_workers(cluster: Cluster, rows: Rows) -> tuple[Kept, int]:
        # No other column leaves this machine.
        rows = {s: Document(text=d.text, tokens=d.tokens, date=d.date) for s, d in rows.items()}
        source = None
        if stored:
            prose = cluster.submit(portable, partial(_prose, rows)).result()
            source = partial(_given, stored.of_prose(*prose))
        task = cluster.submit(portable, partial(_analyze, keep, rows, source, 1))
        return task.result(), len(rows)

    for kept, n_rows in (
        cluster.map(partial(on_workers, cluster), batches) if cluster else map(here, batches)
    ):
        report_rows(n_done := n_done + n_rows)
        yield kept


def _prose(rows: Rows, analyzer: Analyzer) -> tuple[list[str], list[int]]:
    """What the encoder reads of each passage, and the serial of its row."""
    passages = analyzer.passages([document.content for document in rows.values()])
    owners = np.array(list(rows))[passages.rows].tolist()
    return prose_of_all(analyzer.pipeline, passages.contents), owners


def _given(vectors: Vectors, _: Passages) -> Vectors:
    return vectors


def _analyze(
    keep: Callable[[Analyzer, Analysis, Rows], Kept],
    rows: Rows,
    source: VectorSource | None,
    n_threads: int,
    analyzer: Analyzer,
) -> Kept:
    contents = [document.content for document in rows.values()]
    return keep(analyzer, analyzer.analyze(contents, n_threads, source), rows)


def _measured(analyzer: Analyzer, analysis: Analysis, rows: Rows) -> _Measured:
    theta, bags = analysis.posterior.theta[was_read(analysis.statuses)], analysis.counted.bags
    slab_probability = analyzer.predictor.label(bags, analysis.posterior).slab_probability
    return (
        _assignments(analyzer, analysis, rows),
        theta.sum(axis=0),
        int(bags.counts[slab_probability < SLAB_THRESHOLD].sum(dtype=np.float64)),
        int(bags.counts.sum(dtype=np.float64)),
    )


def _assignments(_: Analyzer, analysis: Analysis, documents: Rows) -> Assignments:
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
