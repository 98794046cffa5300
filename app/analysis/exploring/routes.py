from typing import Annotated

from fastapi import Query, Response

from app.analysis.exploring import documents
from app.analysis.exploring.listing import list_rows
from app.analysis.exploring.schemas import (
    EXCERPT_CHARS,
    ExcerptChars,
    RankedReply,
    RowsQuery,
    RowsReply,
    SimilarReply,
    SimilarRequest,
    TrendQuery,
    TrendsReply,
)
from app.analysis.exploring.trends import trend_rows, trends
from app.analysis.topics.routes import TopicNumber
from app.http.access import Access, KeyScope
from app.http.delimited import csv_chunks
from app.http.download import Download, documented
from app.http.pagination import Paging
from app.http.routing import Ctx, api_router, json_reply
from app.models.routes import ModelReference
from app.tagging.routing import tagging_route
from app.tagging.tagging import Latest, Tagging, model_tagging

router = api_router("Exploring")


@tagging_route(router, "/documents")
def list_tagged_documents(tagging: Tagging, query: RowsQuery) -> RowsReply:
    """The corpus's rows with their topics: search them by words, filter them, and count them."""
    return list_rows(tagging, query)


@router.get("/models/{model_id}/topics/{topic}/documents")
def list_topic_documents(
    context: Ctx,
    model_id: ModelReference,
    topic: TopicNumber,
    paging: Paging,
    max_chars: Annotated[ExcerptChars, Query()] = EXCERPT_CHARS,
    latest: Annotated[Latest, Query()] = True,
) -> RankedReply:
    """The corpus's documents, by their probability of this topic. Identical texts come once."""
    tagging = model_tagging(context, model_id, latest=latest)
    return documents.rank_documents(tagging, topic, paging, max_chars)


@router.post("/models/{model_id}/similar")
@Access(KeyScope.READ)
def find_similar(context: Ctx, model_id: ModelReference, body: SimilarRequest) -> SimilarReply:
    """The corpus's documents nearest in topics and words. A document is not its own match."""
    tagging = model_tagging(context, model_id, latest=body.latest, may_wait=False)
    return documents.find_similar(tagging, body)


@tagging_route(router, "/trends", response_model=TrendsReply, responses=documented("csv"))
def get_trends(tagging: Tagging, query: TrendQuery) -> Response:
    """Topics over calendar periods, empty ones included, or by the values of a metadata column.

    The demo has dates, and the columns `channel`, `plan` and `satisfaction`.
    """
    reply = trends(tagging, query)
    if query.format == "json":
        return json_reply(reply)
    chunks = csv_chunks(trend_rows(tagging, reply), query.delimiter, query.decimal)
    return Download(chunks, f"{tagging.id}-trends", "csv", tagging.model.id, reply["warnings"])
