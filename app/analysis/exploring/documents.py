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
from app.core.notices import notice
from app.corpora.rows import in_version, to_document
from app.corpora.tables import DocumentRow
from app.http.pagination import PageRequest
from app.http.schemas import check_length
from app.models.analyzer import OK, STATUSES
from app.tagging.assignments import MIN_PROBABILITY, Assignments
from app.tagging.tagging import Tagging

# Thousands of short texts have much the same mix of topics. Shared words tell them apart.
_WORD_WEIGHT = 0.25
_SHORT_TEXT = 10_000  # characters, which are read one by one in a few milliseconds


class _Hit(NamedTuple):
    row: int  # of the assignments
    score: float
    n_copies: int


def rank_documents(
    tagging: Tagging, topic: int, paging: PageRequest, max_chars: int
) -> RankedReply:
    tagging.model.check_topic(topic)
    scores = tagging.assignments.probabilities_of(topic)
    start = paging.number() or 0
    hits, total = _best(tagging, scores, slice(start, start + paging.limit))
    items, n_read = _excerpts(tagging, hits, max_chars)
    own = tagging.membership(topics=[topic])
    return RankedReply(
        model_id=tagging.model.id,
        corpus_id=tagging.corpus.id,
        topic=topic,
        n_documents=total,
        count=own.counts[0],
        document_share=own.shares[0] if own.n_covered else None,
        items=[RankedDocument(probability=score, **fields) for score, fields in items],
        next_cursor=str(start + n_read) if start + n_read < total else None,
        warnings=tagging.warnings(),
    )


def find_similar(tagging: Tagging, request: SimilarRequest) -> SimilarReply:
    content = _query(tagging, request)
    analyzer, pipeline = tagging.model.analyzer, tagging.model.analyzer.pipeline
    is_short = len(content) <= _SHORT_TEXT
    counted = pipeline.count_one(content) if is_short else pipeline.count([content])
    analysis = analyzer.analyze_counted([content], counted)
    hits: list[_Hit] = []
    if analysis.statuses[0] == OK:
        table = tagging.assignments
        scores = _mix_similarities(table, analysis.posterior.theta[0])
        words = tagging.model.trained.word_numbers[analysis.counted.bags.words]
        scores *= 1 - _WORD_WEIGHT * (1 - _shared_evidence(table, words))
        is_same_text = tagging.has_topics & (table.digests == np.uint64(digest(content)))
        scores[is_same_text] = 1 if request.document_id is None else 0
        hits, _ = _best(tagging, scores, slice(request.top_n))
    items, n_read = _excerpts(tagging, hits, request.max_chars)
    warnings = tagging.warnings()
    if n_read < len(hits):
        warnings.append(
            notice(
                "page_cut_short",
                "These rows are large, so only the nearest {n_rows:,} are listed.",
                n_rows=n_read,
            )
        )
    return SimilarReply(
        model_id=tagging.model.id,
        corpus_id=tagging.corpus.id,
        status=STATUSES[analysis.statuses[0]],
        items=[SimilarDocument(similarity=score, **fields) for score, fields in items],
        warnings=warnings,
    )


def _query(tagging: Tagging, request: SimilarRequest) -> Content:
    """A stored document is inferred afresh, so one that came after the training works too."""
    if request.document_id is None:
        content = request.text or "" if request.tokens is None else request.tokens
        check_length(content, tagging.context.settings, "text")
        return content
    query = select(DocumentRow).where(in_version(tagging.corpus.id, tagging.corpus.version))
    with tagging.context.db.read() as session:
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


def _best(tagging: Tagging, scores: NDArray[np.float64], page: slice) -> tuple[list[_Hit], int]:
    """A page of the distinct texts that score above zero, best first, and how many there are."""
    rows = np.flatnonzero((scores > 0) & tagging.current)
    digests = tagging.assignments.digests[rows]
    _, firsts, copies = np.unique(digests, return_index=True, return_counts=True)
    rows = rows[firsts]
    order = np.lexsort((rows, -scores[rows]))[page]
    return [_Hit(int(rows[i]), float(scores[rows[i]]), int(copies[i])) for i in order], len(rows)


def _excerpts(
    tagging: Tagging, hits: list[_Hit], max_chars: int
) -> tuple[list[tuple[float, dict[str, Any]]], int]:
    """The score and fields of as many hits as a page has room for, and how many that is."""
    found, n_read = read_excerpts(tagging, np.array([hit.row for hit in hits], np.intp), max_chars)
    items = []
    for row, score, n_copies in hits:
        if row in found:
            tag = tagging.first_tag(row)
            fields = {"top_topic": tag.top_topic, "unsure": tag.unsure, "n_copies": n_copies}
            items.append((score, found[row] | fields))
    return items, n_read
