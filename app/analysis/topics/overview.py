"""What a model's rows add to its topics: counts and quotes."""

from app.analysis.topics.quotes import topic_quotes
from app.core.context import Context
from app.core.errors import Problem
from app.models.topics.schemas import ThemeSize, Topic, TopicsReply
from app.tagging.queueing import tagging_job
from app.tagging.tagging import Tagging, model_tagging


def add_overview(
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
    for topic in topics:
        topic.n_documents, topic.document_share, topic.n_unsure = sizes[topic.topic]
    if may_quote:
        # They come from the rows that the version was made with, so appends do not change them.
        quotes = topic_quotes(model_tagging(context, model_id), [each.topic for each in topics])
        for topic in topics:
            topic.quotes = quotes[topic.topic]
    return tagging


def add_totals(reply: TopicsReply, tagging: Tagging) -> None:
    """These are no sums of the topics' counts, since a row may have several tags, or none."""
    themes, corpus = tagging.membership("theme"), tagging.corpus
    reply.n_documents = themes.n_covered
    reply.n_unsure = int((tagging.unsure & themes.covered).sum())
    reply.n_without_topic = int(tagging.current.sum()) - themes.n_covered
    reply.themes = [
        ThemeSize(theme=theme, n_documents=count, document_share=share)
        for (_, theme), count, share in zip(
            themes.series.keys, themes.counts, themes.shares, strict=True
        )
    ]
    reply.n_not_assigned = tagging.n_not_assigned
    if tagging.n_not_assigned:
        job = tagging_job(tagging.context.db, tagging.model.id, corpus.id, corpus.version)
        reply.tagging_job_id = job.id
