"""The stored rows that are nearest to a text."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field, model_validator
from sqlalchemy import select

from app.analysis.excerpts import (
    EXCERPT_CHARS,
    Excerpt,
    ExcerptChars,
    Hit,
    best_hits,
    scored_excerpts,
)
from app.analysis.schemas import FromCorpus
from app.core.documents import Content, digest
from app.core.errors import Problem, quoted
from app.core.notices import notice
from app.corpora.rows import in_version, to_document
from app.corpora.tables import DocumentRow
from app.http.access import Access, KeyScope
from app.http.pagination import Page
from app.http.routing import Ctx, api_router
from app.http.schemas import RequestBody, check_length
from app.inference.schemas import OffsetUnit
from app.models.analyzer import READ, STATUSES, DocumentStatus
from app.models.routes import ModelReference
from app.tagging.assignments import MIN_PROBABILITY, Assignments
from app.tagging.tagging import Latest, Tagging, model_tagging

router = api_router("Exploring")
# Thousands of short texts have much the same mix of topics. Shared words tell them apart.
_WORD_WEIGHT = 0.25
_SHORT_TEXT = 10_000  # characters, which are read one by one in a few milliseconds


class SimilarDocument(Excerpt):
    similarity: float = Field(description="From 0 to 1, mostly by topics and partly by words.")


class SimilarRequest(RequestBody):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": "I was charged twice.", "top_n": 5}]}
    )

    text: str | None = None
    tokens: list[str] | None = Field(None, description="In place of `text`: skips text processing.")
    document_id: str | int | None = Field(None, description="In the model's corpus.")
    top_n: int = Field(10, ge=1, le=1000)
    max_chars: ExcerptChars = EXCERPT_CHARS
    offset_unit: OffsetUnit = "codepoint"
    latest: Latest = True

    @model_validator(mode="after")
    def _one_query(self) -> Self:
        if [self.text, self.tokens, self.document_id].count(None) != 2:
            raise ValueError("give exactly one of `text`, `tokens` and `document_id`")
        return self


class SimilarReply(Page[SimilarDocument], FromCorpus):
    status: DocumentStatus = Field(description="Of the query. One that is not read has no items.")


@router.post("/models/{model_id}/similar")
@Access(KeyScope.READ)
def find_similar(context: Ctx, model_id: ModelReference, body: SimilarRequest) -> SimilarReply:
    """The corpus's documents nearest in topics and words. A document is not its own match."""
    tagging = model_tagging(context, model_id, latest=body.latest, may_wait=False)
    content = _query(tagging, body)
    analyzer, pipeline = tagging.model.analyzer, tagging.model.analyzer.pipeline
    is_short = len(content) <= _SHORT_TEXT
    counted = pipeline.count_one(content) if is_short else pipeline.count([content])
    analysis = analyzer.analyze_counted([content], counted)
    hits: list[Hit] = []
    if analysis.statuses[0] in READ:
        table = tagging.assignments
        scores = _mix_similarities(table, analysis.posterior.theta[0])
        words = tagging.model.trained.word_numbers[analysis.counted.bags.words]
        scores *= 1 - _WORD_WEIGHT * (1 - _shared_evidence(table, words))
        is_same_text = tagging.has_topics & (table.digests == np.uint64(digest(content)))
        scores[is_same_text] = 1 if body.document_id is None else 0
        hits, _ = best_hits(tagging, scores, slice(body.top_n))
    items, n_read = scored_excerpts(tagging, hits, body.max_chars, body.offset_unit)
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
        items=[SimilarDocument(similarity=score, **fields) for score, fields in items.values()],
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
    tags = table.tags
    n_shared, n_words = (
        np.bincount(tags.rows, counted.sum(axis=1), len(table.serials))
        for counted in (np.isin(tags.evidence, words), tags.evidence >= 0)
    )
    return np.asarray(n_shared / np.maximum(n_words, 1))
