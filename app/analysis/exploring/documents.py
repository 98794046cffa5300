"""A topic's best documents, and the documents nearest to a text."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from app.analysis.exploring.excerpts import read_excerpts
from app.analysis.exploring.schemas import (
    RankedDocument,
    RankedReply,
    SimilarDocument,
    SimilarReply,
    SimilarRequest,
)
from app.core.documents import Content, digest
from app.core.errors import Problem, quoted
from app.corpora.rows import in_version, to_document
from app.corpora.tables import DocumentRow
from app.http.pagination import PageRequest
from app.http.schemas import check_length
from app.models.analyzer import OK, STATUSES
from app.tagging.assignments import MIN_PROBABILITY, Assignments
from app.tagging.tagging import Source

# Thousands of short texts have much the same mix of topics. Shared words tell them apart.
_WORD_WEIGHT = 0.25
_SHORT_TEXT = 10_000  # characters, which are read one by one in a few milliseconds


class _Hit(NamedTuple):
    row: int  # of the assignments
    score: float
    n_copies: int


def rank_documents(source: Source, topic: int, paging: PageRequest, max_chars: int) -> RankedReply:
    source.model.check_topic(topic)
    scores = source.assignments.probabilities_of(topic)
    start = paging.number() or 0
    hits, total = _best(source, scores, slice(start, start + paging.limit))
    items, n_read = _excerpts(source, hits, max_chars)
    tops = source.assignments.top_topics()[source.has_topics]
    count = int((tops == topic).sum())
    return RankedReply(
        model_id=source.model.id,
        corpus_id=source.corpus.id,
        topic=topic,
        n_documents=total,
        count=count,
        document_share=count / len(tops) if len(tops) else None,
        items=[RankedDocument(probability=score, **fields) for score, fields in items],
        next_cursor=str(start + n_read) if start + n_read < total else None,
        warnings=source.warnings(),
    )


def find_similar(source: Source, request: SimilarRequest) -> SimilarReply:
    content = _query(source, request)
    analyzer, pipeline = source.model.analyzer, source.model.analyzer.pipeline
    is_short = len(content) <= _SHORT_TEXT
    counted = pipeline.count_one(content) if is_short else pipeline.count([content])
    analysis = analyzer.analyze_counted([content], counted)
    hits: list[_Hit] = []
    if analysis.statuses[0] == OK:
        table = source.assignments
        scores = _mix_similarities(table, analysis.posterior.theta[0])
        words = source.model.trained.word_numbers[analysis.counted.bags.words]
        scores *= 1 - _WORD_WEIGHT * (1 - _shared_evidence(table, words))
        is_same_text = source.has_topics & (table.digests == np.uint64(digest(content)))
        scores[is_same_text] = 1 if request.document_id is None else 0
        hits, _ = _best(source, scores, slice(request.top_n))
    items, n_read = _excerpts(source, hits, request.max_chars)
    warnings = source.warnings()
    if n_read < len(hits):
        warnings.append(f"These rows are large, so only the nearest {n_read:,} are listed.")
    return SimilarReply(
        model_id=source.model.id,
        corpus_id=source.corpus.id,
        status=STATUSES[analysis.statuses[0]],
        items=[SimilarDocument(similarity=score, **fields) for score, fields in items],
        warnings=warnings,
    )


def _query(source: Source, request: SimilarRequest) -> Content:
    """A stored document is inferred afresh, so one that came after the training works too."""
    if request.document_id is None:
        content = request.text or "" if request.tokens is None else request.tokens
        check_length(content, source.context.settings, "text")
        return content
    query = select(DocumentRow).where(in_version(source.corpus.id, source.corpus.version))
    with source.context.db.read() as session:
        row = session.scalar(query.where(DocumentRow.document_id == str(request.document_id)))
    if row is None:
        detail = f"The corpus has no document {quoted(request.document_id)}."
        raise Problem("not_found", detail, field="document_id")
    return to_document(row).content


def _mix_similarities(table: Assignments, theta: NDArray[np.float64]) -> NDArray[np.float64]:
    """Bhattacharyya coefficients, with the query cut to its main topics as stored mixes are."""
    query = np.where(theta >= min(MIN_PROBABILITY, theta.max()), theta, 0)
    roots = np.sqrt(query / query.sum(), dtype=np.float32)
    overlaps = table.matrix(np.sqrt(table.probabilities), len(theta)) @ roots
    stored = table.matrix(table.probabilities, len(theta)) @ np.ones_like(roots)
    return np.asarray(overlaps / np.sqrt(np.where(stored > 0, stored, 1)), np.float64).clip(max=1)


def _shared_evidence(table: Assignments, words: NDArray[np.int32]) -> NDArray[np.float64]:
    """The share of each document's evidence words that are among `words`."""
    n_shared = np.isin(table.evidence, words).sum(axis=1)
    return np.asarray(n_shared / np.maximum((table.evidence >= 0).sum(axis=1), 1))


def _best(source: Source, scores: NDArray[np.float64], page: slice) -> tuple[list[_Hit], int]:
    """A page of the distinct texts that score above zero, best first, and how many there are."""
    rows = np.flatnonzero((scores > 0) & source.current)
    digests = source.assignments.digests[rows]
    _, firsts, copies = np.unique(digests, return_index=True, return_counts=True)
    rows = rows[firsts]
    order = np.lexsort((rows, -scores[rows]))[page]
    return [_Hit(int(rows[i]), float(scores[rows[i]]), int(copies[i])) for i in order], len(rows)


def _excerpts(
    source: Source, hits: list[_Hit], max_chars: int
) -> tuple[list[tuple[float, dict[str, Any]]], int]:
    """The score and fields of as many hits as a page has room for, and how many that is."""
    found, n_read = read_excerpts(source, np.array([hit.row for hit in hits], np.intp), max_chars)
    top_topics, unsure = source.assignments.top_topics(), source.assignments.unsure()
    items = []
    for row, score, n_copies in hits:
        if row in found:
            tag = {"top_topic": int(top_topics[row]), "unsure": bool(unsure[row])}
            items.append((score, found[row] | tag | {"n_copies": n_copies}))
    return items, n_read
