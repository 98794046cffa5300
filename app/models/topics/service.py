import math

import numpy as np
from numpy.typing import NDArray

from app.codebook.spelling import name_key, tidy
from app.codebook.topic_words import WordRanker
from app.core.context import Context
from app.core.errors import Problem, quoted
from app.http.schemas import invalid
from app.models.store import ServedModel, changing_what_is_served, find_model, serve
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
from app.models.trained import CodebookEntry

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
    changes = change.model_dump(exclude_unset=True)
    if changes.get("name", "") is None:
        changes["name"] = served.trained.facts.topics[topic].default_name
    with changing_what_is_served(context) as session:
        model = find_model(session, served.id, lock=True)
        labels = list(model.topic_labels)
        if change.name is not None:
            entries = [CodebookEntry(**label) for label in labels]
            check_name(change.name, topic, entries, served.trained.parameters.emptied, "name")
        labels[topic] = labels[topic] | changes
        model.topic_labels = labels
        model.revision += 1
    return get_topic(context, served.id, topic, WordChoice())


def check_name(
    name: str, topic: int, entries: list[CodebookEntry], emptied: NDArray[np.bool_], field: str
) -> None:
    """No two topics have one name, however it is spelled. An emptied topic has given its up."""
    if not tidy(name):
        raise invalid(field, "it is blank.")
    for other in np.flatnonzero(~emptied).tolist():
        if other != topic and name_key(entries[other].name) == name_key(name):
            taken = f"topic {other} is already named {quoted(entries[other].name)}"
            raise invalid(field, f"{taken}. Choose another name, or merge the two.")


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
        drifted=model.trained.facts.topics[topic].drifted,
        words=[
            TopicWord(word=words[word], probability=p, log_probability=math.log(p), lift=lift)
            for word, p, lift in zip(*shown, strict=True)
        ],
        **model.codebook[topic].model_dump(),
        **model.trained.facts.topics[topic].model_dump(exclude={"default_name"}),
    )
