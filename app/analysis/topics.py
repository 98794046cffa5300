"""A model's topics, with what its rows add to them: counts and quotes."""

from typing import Annotated

import numpy as np
from fastapi import Path, Query, Request

from app.analysis.quotes import topic_quotes
from app.core.context import Context
from app.core.errors import Problem
from app.http.access import Access, KeyScope, key_scope_of
from app.http.routing import Ctx, api_router
from app.models.routes import ModelReference
from app.models.store import serve
from app.models.topics import (
    BackgroundReply,
    ThemeChange,
    ThemeSize,
    Topic,
    TopicChange,
    TopicReply,
    TopicsReply,
    Word,
    WordChoice,
    describe_topic,
    describe_topics,
    write_change,
    write_theme,
)
from app.tagging.job import tagging_job
from app.tagging.tagging import Latest, Tagging, model_tagging

router = api_router("Topics")

_MAX_WORDS_IN_REPLY = 500_000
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
    model = serve(context, model_id)
    sizes = np.diff(model.trained.parameters.beta.indptr)
    if sizes.clip(max=choice.top_n or None).sum() > _MAX_WORDS_IN_REPLY:
        raise Problem(
            "limit_exceeded",
            f"The reply would list over {_MAX_WORDS_IN_REPLY:,} words. "
            "Lower `top_n`, or ask for one topic at a time.",
            field="top_n",
        )
    reply = describe_topics(model, choice)
    tagging = _add_overview(
        context, reply.model_id, reply.items, may_quote=_may_quote(request), latest=choice.latest
    )
    if tagging:
        _add_totals(reply, tagging)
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
    reply = describe_topic(serve(context, model_id), topic, choice)
    _add_overview(
        context, reply.model_id, [reply], may_quote=_may_quote(request), latest=choice.latest
    )
    return reply


@router.patch("/models/{model_id}/topics/{topic}")
def change_topic(
    context: Ctx, model_id: ModelReference, topic: TopicNumber, body: TopicChange
) -> TopicReply:
    """Names, themes and hidden flags survive export and retraining."""
    model = serve(context, model_id)
    write_change(context, model, topic, body)
    reply = describe_topic(serve(context, model.id), topic, WordChoice())
    _add_overview(context, reply.model_id, [reply], may_quote=True)
    return reply


@router.patch("/models/{model_id}/themes")
def change_theme(
    context: Ctx, request: Request, model_id: ModelReference, body: ThemeChange
) -> TopicsReply:
    """Renames a theme, joins it to another, or removes it. To move one topic, set its `theme`."""
    model = serve(context, model_id)
    write_theme(context, model, body)
    return list_topics(context, request, model.id, TopicsQuery(top_n=1))


@router.get("/models/{model_id}/background")
@Access(KeyScope.INFER)
def get_background(
    context: Ctx,
    model_id: ModelReference,
    top_n: Annotated[int, Query(ge=0, le=10**6, description="0 means all.")] = 50,
) -> BackgroundReply:
    """The most likely spike words. Plain LDA (`spike_share` 0) has none."""
    model = serve(context, model_id)
    background, words = model.trained.parameters.background, model.trained.pipeline.words
    has_spike = model.trained.parameters.pi[0] > 0
    top = np.argsort(-background, kind="stable")[: (top_n or None) if has_spike else 0]
    return BackgroundReply(
        model_id=model.id,
        words=[Word(word=words[word], probability=background[word]) for word in top],
    )


def _may_quote(request: Request) -> bool:
    return KeyScope.READ in key_scope_of(request.scope).with_included()


def _add_overview(
    context: Context, model_id: str, topics: list[Topic], *, may_quote: bool, latest: bool = True
) -> Tagging | None:
    """None for a model without rows here, which keeps the counts that its file has."""
    try:
        tagging = model_tagging(context, model_id, latest=latest, may_wait=False)
    except Problem as problem:
        if problem.code != "corpus_deleted":
            raise
        return None
    every = range(len(tagging.model.codebook))
    tagged = tagging.membership(topics=every)
    unsure = tagging.membership(topics=every, tags=tagging.tags.only(tagging.tags.unsure))
    sizes = list(
        zip(*(a.tolist() for a in (tagged.counts, tagged.shares, unsure.counts)), strict=True)
    )
    tones = tagging.sentiments()
    for topic in topics:
        topic.sentiments = tones[topic.topic]
        topic.n_documents, topic.document_share, topic.n_unsure = sizes[topic.topic]
    if may_quote:
        # They come from the rows that the version was made with, so appends do not change them.
        quotes = topic_quotes(model_tagging(context, model_id), [each.topic for each in topics])
        for topic in topics:
            topic.quotes = quotes[topic.topic]
    return tagging


def _add_totals(reply: TopicsReply, tagging: Tagging) -> None:
    """These are no sums of the topics' counts, since a row may have several tags, or none."""
    themes, corpus = tagging.membership("theme"), tagging.corpus
    reply.n_documents = themes.n_covered
    reply.n_unsure = int((tagging.unsure & themes.covered).sum())
    reply.n_off_topic = int(tagging.off_topic.sum())
    reply.n_without_topic = int(tagging.current.sum()) - themes.n_covered
    unsure = tagging.membership("theme", tags=tagging.tags.only(tagging.tags.unsure))
    figures = themes.counts, themes.shares, unsure.counts, tagging.sentiments("theme")
    reply.themes = [
        ThemeSize(
            theme=theme,
            n_documents=count,
            document_share=share,
            n_unsure=n_unsure,
            sentiments=tones,
            topics=tagging.model.topics_of(theme),
        )
        for (_, theme), count, share, n_unsure, tones in zip(
            themes.series.keys, *figures, strict=True
        )
    ]
    reply.n_not_assigned = tagging.n_not_assigned
    if tagging.n_not_assigned:
        job = tagging_job(tagging.context.db, tagging.model.id, corpus.id, corpus.version)
        reply.tagging_job_id = job.id
