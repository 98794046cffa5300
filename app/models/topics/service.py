import math

import numpy as np

from app.codebook.entries import change_entry, check_name
from app.codebook.topic_words import WordRanker
from app.core.context import Context
from app.core.errors import Problem
from app.models.store import ServedModel, changing_what_is_served, read_codebook, serve
from app.models.topics.schemas import (
    BackgroundReply,
    Topic,
    TopicChange,
    TopicReply,
    TopicsReply,
    TopicWord,
    Word,
    WordChoice,
)
from app.models.versions import lock_lineage, queued_edit

_MAX_WORDS_IN_REPLY = 500_000


def list_topics(context: Context, reference: str, choice: WordChoice) -> TopicsReply:
    model = serve(context, reference)
    sizes = np.diff(model.trained.parameters.beta.indptr)
    if sizes.clip(max=choice.top_n or None).sum() > _MAX_WORDS_IN_REPLY:
        raise Problem(
            "limit_exceeded",
            f"The reply would list over {_MAX_WORDS_IN_REPLY:,} words. "
            "Lower `top_n`, or ask for one topic at a time.",
            field="top_n",
        )
    return describe_topics(model, choice)


def describe_topics(model: ServedModel, choice: WordChoice) -> TopicsReply:
    ranker = _ranker(model)
    topics = [_topic(model, ranker, topic, choice) for topic in range(len(model.codebook))]
    return TopicsReply(model_id=model.id, items=topics)


def get_topic(context: Context, reference: str, topic: int, choice: WordChoice) -> TopicReply:
    model = serve(context, reference)
    model.check_topic(topic)
    return TopicReply(model_id=model.id, **dict(_topic(model, _ranker(model), topic, choice)))


def change_topic(context: Context, reference: str, topic: int, change: TopicChange) -> TopicReply:
    served = serve(context, reference)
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
        change_entry(session, model.lineage_id, topic_id, **change.model_dump(exclude_unset=True))
        if "name" in change.model_fields_set:  # A refusal rolls the change back.
            for version in {served.id: served, current.id: current}.values():
                entries = read_codebook(session, version.id)
                number = [entry.id for entry in entries].index(topic_id)
                emptied = version.trained.parameters.emptied
                check_name(entries[number].name, number, entries, emptied, "name")
            if job := queued_edit(session, model.lineage_id):  # It must leave this name alone.
                job.payload = job.payload | {"renamed": [*job.payload.get("renamed", ()), topic_id]}
    return get_topic(context, served.id, topic, WordChoice())


def get_background(context: Context, reference: str, top_n: int) -> BackgroundReply:
    model = serve(context, reference)
    background, words = model.trained.parameters.background, model.trained.pipeline.words
    has_spike = model.trained.parameters.pi[0] > 0
    top = np.argsort(-background, kind="stable")[: (top_n or None) if has_spike else 0]
    return BackgroundReply(
        model_id=model.id,
        words=[Word(word=words[word], probability=background[word]) for word in top],
    )


def _ranker(model: ServedModel) -> WordRanker:
    return WordRanker(model.trained.parameters.beta, model.trained.word_counts)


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
