"""A model's topics: their words, names and themes."""

import math
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from app.codebook.entries import change_entry, change_theme, check_name, spelled_theme
from app.codebook.tables import Namer
from app.codebook.topic_words import RELEVANCE_WEIGHT, WordRanker
from app.core.context import Context
from app.core.errors import Problem
from app.http.pagination import Page
from app.http.schemas import Name, Reply, RequestBody
from app.models.store import ServedModel, changing_what_is_served, read_codebook, serve
from app.models.versions import lock_lineage, queued_edit


class WordChoice(BaseModel):
    top_n: int = Field(20, ge=0, le=10**6, description="Words per topic; 0 means all.")
    rank: Literal["probability", "relevance"] = Field(
        "probability", description="`relevance` favours words that are rare outside the topic."
    )
    relevance_weight: float = Field(
        RELEVANCE_WEIGHT,
        ge=0,
        le=1,
        description="For `rank=relevance`: 1 ranks by probability alone, 0 by lift alone.",
    )


class Word(Reply):
    word: str
    probability: float


class TopicWord(Word):
    log_probability: float
    lift: float = Field(description="Its probability in the topic over its share of the corpus.")


class Sentiments(Reply):
    positive: int
    negative: int
    neutral: int
    mixed: int


class Topic(Reply):
    topic: int
    id: int = Field(description="Unlike a number, never another topic's after an undo.")
    name: str
    named_by: Namer
    theme: str | None
    hidden: bool
    empty: bool = Field(description="True for a topic with no words.")
    merged_into: int | None = Field(description="The topic that now has its documents and words.")
    dissolved: bool = Field(description="Like a merged topic, it never gets a document again.")
    n_words: int = Field(description="Words with a probability above zero.")
    n_documents: int | None = Field(
        description="Rows that have its tag. A model without rows here has the count from when "
        "the version was made, or null if its file was of format 1."
    )
    n_unsure: int | None = Field(None, description="Those whose tag is unsure. Null without rows.")
    sentiments: Sentiments | None = Field(
        None, description="Those by their tag's tone. Null without rows, or if no tag has a tone."
    )
    quotes: list[str] = Field(
        description="Up to three short, distinct, typical passages that earned its tag. None "
        "for an `infer` key or an imported model, and none from rows since deleted or replaced."
    )
    document_share: float = Field(
        description="`n_documents` over the rows that were read. Shares can pass 1 in sum."
    )
    mean_probability: float = Field(description="In the rows that the version was made with.")
    coherence: float | None = Field(description="NPMI; null for a topic of under two words.")
    similarity_to_base: float | None = Field(
        description="From 0 to 1: how like its namesake in the base model it is. Null if new."
    )
    new_share: float | None = Field(
        description="Of a retrained topic's distinct texts, those unlike any that it had in the "
        "base model. Null if the base's documents were not here, or were too few."
    )
    drifted: bool = Field(
        description="`new_share` is 0.2 or more; without it, `similarity_to_base` is under 0.9."
    )
    words: list[TopicWord]


class TopicReply(Topic):
    model_id: str


class ThemeSize(Reply):
    theme: str | None = Field(description="Null gathers the topics without one.")
    n_documents: int = Field(description="Rows that have a tag of any of its topics.")
    document_share: float
    n_unsure: int = Field(description="Those with an unsure tag of one of its topics.")
    sentiments: Sentiments | None = Field(description="A row counts for each tone that it has.")
    topics: list[int]


class TopicsReply(Page[Topic]):
    """The totals are null for a model without rows here."""

    model_id: str
    tags_per_row: Literal["one", "several"] = Field(description="What the model took.")
    n_documents: int | None = Field(None, description="The rows that a share is out of.")
    n_unsure: int | None = Field(None, description="Those that have an unsure tag.")
    n_off_topic: int | None = Field(None, description="Those that no topic fits.")
    n_without_topic: int | None = Field(None, description="Rows empty or without a known word.")
    n_not_assigned: int | None = Field(None, description="Rows that still wait to be tagged.")
    tagging_job_id: str | None = Field(None, description="The job that tags those.")
    themes: list[ThemeSize] | None = None


class BackgroundReply(Reply):
    model_id: str
    words: list[Word]


class TopicChange(RequestBody):
    """Fields that are left out stay as they are."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"theme": "Orders"}]})

    name: Name | None = Field(None, description="Null restores the automatic name.")
    theme: Name | None = Field(None, description="Topics with one theme form a group.")
    hidden: bool = Field(False, description="A hint for displays; no number changes.")


class ThemeChange(RequestBody):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"theme": "Orders", "name": "Sales"}]}
    )

    theme: str | None = Field(description="Null means the topics without one.")
    name: Name | None = Field(description="Another theme's joins the two. Null removes the theme.")


def describe_topics(model: ServedModel, choice: WordChoice) -> TopicsReply:
    ranker = WordRanker(model.trained.parameters.beta, model.trained.word_counts)
    topics = [_topic(model, ranker, topic, choice) for topic in range(len(model.codebook))]
    tags_per_row = "several" if model.trained.parameters.tags_several else "one"
    return TopicsReply(model_id=model.id, tags_per_row=tags_per_row, items=topics)


def describe_topic(model: ServedModel, topic: int, choice: WordChoice) -> TopicReply:
    model.check_topic(topic)
    ranker = WordRanker(model.trained.parameters.beta, model.trained.word_counts)
    return TopicReply(model_id=model.id, **dict(_topic(model, ranker, topic, choice)))


def write_change(context: Context, served: ServedModel, topic: int, change: TopicChange) -> None:
    """Changes the lineage's codebook, and so every version that has the topic."""
    served.check_topic(topic)
    topic_id = served.codebook[topic].id
    with changing_what_is_served(context) as session:
        model = lock_lineage(session, served.id)
        current = serve(context, model.current_model_id)
        if topic_id not in [entry.id for entry in current.codebook]:
            raise Problem(
                "conflict",
                f"The edit that added topic {topic} has been taken back, so nothing changed. "
                f"Open the current version, {current.id}, or restore this one first.",
                current_model_id=current.id,
            )
        changes = change.model_dump(exclude_unset=True)
        if change.theme:
            others = (e for e in read_codebook(session, current.id) if e.id != topic_id)
            changes["theme"] = spelled_theme(change.theme, others)
        change_entry(session, model.lineage_id, topic_id, **changes)
        if "name" in change.model_fields_set:  # A refusal rolls the change back.
            for version in {served.id: served, current.id: current}.values():
                entries = read_codebook(session, version.id)
                number = [entry.id for entry in entries].index(topic_id)
                emptied = version.trained.parameters.emptied
                check_name(entries[number].name, number, entries, emptied, "name")
            if job := queued_edit(session, model.lineage_id):  # It must leave this name alone.
                job.payload = job.payload | {"renamed": [*job.payload.get("renamed", ()), topic_id]}


def write_theme(context: Context, served: ServedModel, change: ThemeChange) -> None:
    """Topics that only other versions have follow, so that an undo brings back no old name."""
    with changing_what_is_served(context) as session:
        model = lock_lineage(session, served.id)
        served = replace(served, codebook=read_codebook(session, served.id))
        old = served.codebook[served.topics_of(change.theme)[0]].theme if change.theme else None
        others = (entry for entry in served.codebook if entry.theme != old)
        new = change.name and spelled_theme(change.name, others)
        change_theme(session, model.lineage_id, old, new)


def _topic(model: ServedModel, ranker: WordRanker, topic: int, choice: WordChoice) -> Topic:
    weight = choice.relevance_weight if choice.rank == "relevance" else 1.0
    ranked = ranker.rank(topic, None, weight)
    shown = (column[: choice.top_n or None].tolist() for column in ranked)
    words = model.trained.pipeline.words
    parts = model.trained.parameters.corrections
    owner = int(parts.owners[topic]) if parts else topic
    return Topic(
        topic=topic,
        empty=not len(ranked.ids),
        merged_into=None if owner == topic else owner,
        dissolved=parts is not None and owner == topic and not parts.sizes[topic],
        n_words=len(ranked.ids),
        quotes=[],
        drifted=model.trained.facts.topics[topic].drifted and bool(len(ranked.ids)),
        words=[
            TopicWord(word=words[word], probability=p, log_probability=math.log(p), lift=lift)
            for word, p, lift in zip(*shown, strict=True)
        ],
        **model.codebook[topic].model_dump(),
        **model.trained.facts.topics[topic].model_dump(exclude={"default_name"}),
    )
