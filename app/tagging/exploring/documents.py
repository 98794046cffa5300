"""A topic's best documents, and the documents nearest to a text."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select

from app.core.documents import Content, digest
from app.core.errors import Problem, quoted
from app.core.storage.columns import AnyText
from app.corpora.rows import in_version, to_document
from app.corpora.tables import DocumentRow
from app.http.pagination import PageRequest
from app.http.schemas import check_length
from app.models.analyzer import OK, STATUSES
from app.tagging.assignments.source import Source
from app.tagging.assignments.table import MIN_PROBABILITY, Assignments
from app.tagging.exploring.schemas import (
    RankedDocument,
    RankedReply,
    SimilarDocument,
    SimilarReply,
    SimilarRequest,
)

# `AnyText` stores a character that a database would refuse as up to this many.
_STORED_CHARS = 5
_LONGEST_WORD = 30
# Thousands of short texts have much the same mix of topics. Shared words tell them apart.
_WORD_WEIGHT = 0.25


class _Hit(NamedTuple):
    row: int  # of the assignments
    score: float
    n_copies: int


def rank_documents(source: Source, topic: int, paging: PageRequest, max_chars: int) -> RankedReply:
    source.model.check_topic(topic)
    scores = source.assignments.probabilities_of(topic)
    start = paging.number() or 0
    end = start + paging.limit
    hits, total = _best(source, scores, slice(start, end))
    tops = source.assignments.top_topics()[source.has_topics]
    count = int((tops == topic).sum())
    return RankedReply(
        model_id=source.model.id,
        corpus_id=source.corpus.id,
        topic=topic,
        n_documents=total,
        count=count,
        document_share=count / len(tops) if len(tops) else None,
        items=[
            RankedDocument(probability=score, **fields)
            for score, fields in _excerpts(source, hits, max_chars)
        ],
        next_cursor=str(end) if end < total else None,
        warnings=source.warnings(),
    )


def find_similar(source: Source, request: SimilarRequest) -> SimilarReply:
    content = _query(source, request)
    analysis = source.model.analyzer.analyze([content])
    hits: list[_Hit] = []
    if analysis.statuses[0] == OK:
        table = source.assignments
        scores = _mix_similarities(table, analysis.posterior.theta[0])
        scores *= 1 - _WORD_WEIGHT * (1 - _shared_evidence(table, analysis.counted.bags.words))
        is_same_text = source.has_topics & (table.digests == np.uint64(digest(content)))
        scores[is_same_text] = 1 if request.document_id is None else 0
        hits, _ = _best(source, scores, slice(request.top_n))
    return SimilarReply(
        model_id=source.model.id,
        corpus_id=source.corpus.id,
        status=STATUSES[analysis.statuses[0]],
        items=[
            SimilarDocument(similarity=score, **fields)
            for score, fields in _excerpts(source, hits, request.max_chars)
        ],
        warnings=source.warnings(),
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
) -> Iterator[tuple[float, dict[str, Any]]]:
    serials = source.assignments.serials[[hit.row for hit in hits]].tolist()
    found = dict(_read_openings(source, serials, max_chars))
    source.check_still_there()
    top_topics, unsure = source.assignments.top_topics(), source.assignments.unsure()
    for hit, serial in zip(hits, serials, strict=True):
        tag = {"top_topic": int(top_topics[hit.row]), "unsure": bool(unsure[hit.row])}
        yield hit.score, found[serial] | tag | {"n_copies": hit.n_copies}


def _read_openings(
    source: Source, serials: list[int], max_chars: int
) -> Iterator[tuple[int, dict[str, Any]]]:
    """The database does the first cut, since a page of whole texts could take gigabytes."""
    row = DocumentRow
    opening = func.substr(row.text, 1, _STORED_CHARS * (max_chars + 1), type_=AnyText)
    query = select(row.serial, row.document_id, row.date, row.meta, row.tokens, opening).where(
        row.corpus_id == source.corpus.id, row.serial.in_(serials)
    )
    with source.context.db.read() as session:
        for serial, document_id, date, metadata, tokens, text in session.execute(query):
            text = text if tokens is None else " ".join(tokens)
            cut = {"text": _shortened(text, max_chars), "truncated": len(text) > max_chars}
            yield serial, {"id": document_id, "date": date, "metadata": metadata, **cut}


def _shortened(text: str, max_chars: int) -> str:
    """Cut between words, where the script has spaces."""
    if len(text) <= max_chars:
        return text
    space = text.rfind(" ", max(max_chars - _LONGEST_WORD, 1), max_chars + 1)
    return text[: space if space > 0 else max_chars]
