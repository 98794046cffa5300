from typing import Annotated

from fastapi import Path, Query, Request

from app.analysis.topics.overview import add_overview, add_totals
from app.http.access import Access, KeyScope, key_scope_of
from app.http.routing import Ctx, api_router
from app.models.routes import ModelReference
from app.models.topics import service
from app.models.topics.schemas import (
    BackgroundReply,
    TopicChange,
    TopicReply,
    TopicsReply,
    WordChoice,
)
from app.tagging.tagging import Latest

router = api_router("Topics")

TopicNumber = Annotated[int, Path(description="From 0.", openapi_examples={"first": {"value": 0}})]


class TopicsQuery(WordChoice):
    latest: Latest = True


@router.get("/models/{model_id}/topics")
@Access(KeyScope.INFER)
def list_topics(
    context: Ctx,
    request: Request,
    model_id: ModelReference,
    choice: Annotated[TopicsQuery, Query()],
) -> TopicsReply:
    """All topics, hidden ones too, in one page and in the order of their numbers."""
    reply = service.list_topics(context, model_id, choice)
    tagging = add_overview(
        context, reply.model_id, reply.items, may_quote=_may_quote(request), latest=choice.latest
    )
    if tagging:
        add_totals(reply, tagging)
    return reply


@router.get("/models/{model_id}/topics/{topic}")
@Access(KeyScope.INFER)
def get_topic(
    context: Ctx,
    request: Request,
    model_id: ModelReference,
    topic: TopicNumber,
    choice: Annotated[TopicsQuery, Query()],
) -> TopicReply:
    reply = service.get_topic(context, model_id, topic, choice)
    add_overview(
        context, reply.model_id, [reply], may_quote=_may_quote(request), latest=choice.latest
    )
    return reply


@router.patch("/models/{model_id}/topics/{topic}")
def change_topic(
    context: Ctx, model_id: ModelReference, topic: TopicNumber, body: TopicChange
) -> TopicReply:
    """Names, themes and hidden flags survive export and retraining."""
    reply = service.change_topic(context, model_id, topic, body)
    add_overview(context, reply.model_id, [reply], may_quote=True)
    return reply


@router.get("/models/{model_id}/background")
@Access(KeyScope.INFER)
def get_background(
    context: Ctx,
    model_id: ModelReference,
    top_n: Annotated[int, Query(ge=0, le=10**6, description="0 means all.")] = 50,
) -> BackgroundReply:
    """The most likely spike words. Plain LDA (`spike_share` 0) has none."""
    return service.get_background(context, model_id, top_n)


def _may_quote(request: Request) -> bool:
    return KeyScope.READ in key_scope_of(request.scope).with_included()
