"""Lists of tagged rows: those that pass a filter, and a topic's best."""

from typing import Annotated, Any, Literal

import numpy as np
from fastapi import Query
from numpy.typing import NDArray
from pydantic import Field

from app.analysis.excerpts import (
    EXCERPT_CHARS,
    Excerpt,
    ExcerptChars,
    Opening,
    best_hits,
    read_excerpts,
    scored_excerpts,
    shortened,
)
from app.analysis.review import review_order, to_review
from app.analysis.schemas import FromCorpus
from app.analysis.texts import as_text, first_places, read_passages
from app.analysis.topics import TopicNumber
from app.http.pagination import Page, PageRequest, Paging
from app.http.routing import Ctx, api_router
from app.http.schemas import Reply
from app.inference.schemas import OffsetUnit, TopicProbability
from app.models.analyzer import STATUSES, DocumentStatus
from app.models.routes import ModelReference
from app.models.tags import Tags
from app.tagging.columns import utc_moments
from app.tagging.filters import Matches, RowFilter, matching, tagging_route, undated_warning
from app.tagging.tagging import Latest, Tagging, model_tagging

Order = Literal["probability", "uncertain", "date"]
router = api_router("Exploring")
_TOPICS_SHOWN = 5


class RankedDocument(Excerpt):
    probability: float = Field(description="Of its tag of this topic, or else of the topic's part.")
    passage: str | None = Field(
        description="The first that earned that tag, cut like `text`. Null for a model of one tag."
    )


class RankedReply(Page[RankedDocument], FromCorpus):
    topic: int
    n_documents: int = Field(
        description="On all pages: distinct texts that have its tag. A model of one tag also "
        "lists those with 1% of it or more."
    )
    count: int = Field(description="Rows that have its tag, as in trends.")
    document_share: float | None = Field(description="`count` over the rows that were read.")


class RowsQuery(RowFilter):
    order: Order = Field(
        "probability",
        description="`probability` is surest first, and `date` newest first. `uncertain` is the "
        "queue to review: least sure first, each text once, and none that a person has settled.",
    )
    max_chars: ExcerptChars = EXCERPT_CHARS
    offset_unit: OffsetUnit = "codepoint"
    limit: int = Field(100, ge=1, le=1000, description="A page of large rows may hold fewer.")
    cursor: str | None = Field(None, description="The last page's `next_cursor`.")


class TaggedDocument(Opening):
    status: DocumentStatus = Field(description="Only `ok` has tags. `off_topic` has a mix too.")
    probability: float | None = Field(description="Of `top_topic`.")
    confirmed: bool = Field(description="A person gave it a tag, by an edit or a label.")
    topics: list[TopicProbability] = Field(description="Up to 5 of 1% or more, likeliest first.")
    evidence: list[str] = Field(description="The words that speak most for `top_topic`.")
    previous_topics: list[int] | None = Field(
        description="Its tags in the version `moved_since`, by that version's numbers."
    )
    n_copies: int = Field(description="The corpus's rows that have this text, this one included.")


class TopicCount(Reply):
    topic: int
    count: int


class ThemeCount(Reply):
    theme: str | None
    count: int


class RowsReply(Page[TaggedDocument], FromCorpus):
    n_matching: int = Field(description="On all pages.")
    n_matching_any_topic: int = Field(description="The matches, as if `topic` had not been given.")
    topic_counts: list[TopicCount] = Field(description="Those by their tags, largest first.")
    theme_counts: list[ThemeCount] = Field(description="Likewise, each row once in a theme.")
    n_off_topic: int = Field(description="Those of them that no topic fits.")
    n_without_topic: int = Field(description="Those of them that are empty or have no known word.")


@tagging_route(router, "/documents")
def list_tagged_documents(tagging: Tagging, query: RowsQuery) -> RowsReply:
    """The corpus's rows with their topics: search them by words, filter them, and count them."""
    start = PageRequest(query.limit, query.cursor).number() or 0
    matches = matching(tagging, query, by_tags=False)
    chosen = to_review(tagging, matches.rows) if query.order == "uncertain" else matches.rows
    tags = tagging.of_tone(query.sentiment)
    if query.sentiment:
        chosen = tagging.membership(rows=chosen, tags=tags).has_any
    found, n_chosen = tagging.membership(rows=chosen, tags=tags), int(chosen.sum())
    themes = tagging.membership("theme", chosen, tags=tags)
    if query.topic:
        chosen = tagging.membership(rows=chosen, topics=query.topic, tags=tags).has_any
        tags = tags.only(np.isin(tags.topics, query.topic))
    rows = np.flatnonzero(chosen)
    page = _in_order(tagging, rows, tags, query.order)[start : start + query.limit]
    excerpts, n_read = read_excerpts(tagging, page, query.max_chars, query.offset_unit)
    warnings = [*tagging.warnings(), *matches.warnings]
    if matches.n_undated:
        warnings.append(undated_warning(matches.n_undated))
    return RowsReply(
        model_id=tagging.model.id,
        corpus_id=tagging.corpus.id,
        n_matching=len(rows),
        n_matching_any_topic=n_chosen,
        topic_counts=[{"topic": topic, "count": n} for (topic, _), n in found.largest_first()],
        theme_counts=[{"theme": theme, "count": n} for (_, theme), n in themes.largest_first()],
        n_off_topic=int((found.covered & tagging.off_topic).sum()),
        n_without_topic=n_chosen - found.n_covered,
        items=_listed_rows(tagging, excerpts, matches),
        next_cursor=str(start + n_read) if start + n_read < len(rows) else None,
        warnings=warnings,
    )


@router.get("/models/{model_id}/topics/{topic}/documents")
def list_topic_documents(
    context: Ctx,
    model_id: ModelReference,
    topic: TopicNumber,
    paging: Paging,
    max_chars: Annotated[ExcerptChars, Query()] = EXCERPT_CHARS,
    offset_unit: Annotated[OffsetUnit, Query()] = "codepoint",
    latest: Annotated[Latest, Query()] = True,
) -> RankedReply:
    """The corpus's documents, by their probability of this topic. Identical texts come once."""
    tagging = model_tagging(context, model_id, latest=latest)
    tagging.model.check_topic(topic)
    table, tags = tagging.assignments, tagging.tags
    scores = table.probabilities_of(topic) * ~tagging.off_topic
    if tagging.model.trained.parameters.tags_several:  # A part of a mix is no near miss there.
        scores[:] = 0
    own_tags = np.flatnonzero(tags.topics == topic)
    scores[tags.rows[own_tags]] = tags.probabilities[own_tags]
    start = paging.number() or 0
    hits, total = best_hits(tagging, scores, slice(start, start + paging.limit))
    items, n_read = scored_excerpts(tagging, hits, max_chars, offset_unit)
    passages = _passages(tagging, own_tags[np.isin(tags.rows[own_tags], list(items))], max_chars)
    own = tagging.membership(topics=[topic])
    return RankedReply(
        model_id=tagging.model.id,
        corpus_id=tagging.corpus.id,
        topic=topic,
        n_documents=total,
        count=own.counts[0],
        document_share=own.shares[0] if own.n_covered else None,
        items=[
            RankedDocument(probability=score, passage=passages.get(row), **fields)
            for row, (score, fields) in items.items()
        ],
        next_cursor=str(start + n_read) if start + n_read < total else None,
        warnings=tagging.warnings(),
    )


def _in_order(
    tagging: Tagging, rows: NDArray[np.intp], tags: Tags, order: Order
) -> NDArray[np.intp]:
    """`tags` are those that were asked for."""
    if order == "uncertain":
        return review_order(tagging, rows, tags)
    if order == "date":  # As an integer, NaT is the least of all.
        return rows[np.argsort(utc_moments(tagging).view(np.int64)[rows], kind="stable")[::-1]]
    strongest = np.zeros(len(tagging.current), np.float32)
    np.maximum.at(strongest, tags.rows, tags.probabilities)
    return rows[np.argsort(-strongest[rows], kind="stable")]


def _listed_rows(
    tagging: Tagging, excerpts: dict[int, dict[str, Any]], matches: Matches
) -> list[dict[str, Any]]:
    table, model, rows = tagging.assignments, tagging.model, list(excerpts)
    starts, digests = table.starts(), np.sort(table.digests[tagging.current])
    first, last = (digests.searchsorted(table.digests[rows], side) for side in ("left", "right"))
    items = []
    for row, n_copies in zip(rows, (last - first).tolist(), strict=True):
        own = slice(starts[row], min(starts[row + 1], starts[row] + _TOPICS_SHOWN))
        mix = zip(table.topics[own].tolist(), table.probabilities[own].tolist(), strict=True)
        tag: dict[str, Any] = next(iter(excerpts[row]["tags"]), {})
        fields = {
            "probability": tag.get("probability"),
            "evidence": tag.get("evidence", []),
            "status": STATUSES[table.statuses[row]],
            "confirmed": bool(tagging.confirmed[row]),
            "topics": [
                {"topic": k, "name": model.codebook[k].name, "probability": p} for k, p in mix
            ],
            "previous_topics": matches.previous_topics(row),
            "n_copies": n_copies,
        }
        items.append(excerpts[row] | fields)
    return items


def _passages(tagging: Tagging, chosen: NDArray[np.intp], max_chars: int) -> dict[int, str]:
    """By row, the first passage of each of these tags. A model of one tag reads whole texts."""
    if not tagging.model.trained.parameters.tags_several:
        return {}
    places = first_places(tagging.assignments, chosen)
    found = read_passages(tagging.context.db, tagging.corpus.id, places, max_chars + 1)
    return {
        row: shortened(as_text(found[place]), max_chars)
        for row, place in zip(tagging.tags.rows[chosen].tolist(), places, strict=True)
        if place in found
    }
