"""The topics that a report shows."""

from typing import NamedTuple

import numpy as np

from app.analysis.topics.passages import READ_CHARS, as_text, quote
from app.analysis.topics.quotes import choose_quotes
from app.analysis.topics.sample import read_openings
from app.codebook.topic_words import RELEVANCE_WEIGHT, WordRanker
from app.tagging.tagging import Source

_N_WORDS = 8


class Topic(NamedTuple):
    number: int
    name: str
    theme: str | None
    n_documents: int
    share: float  # of the rows that have topics
    words: list[str]
    quotes: list[str]


def shown_topics(source: Source) -> dict[int, Topic]:
    """By number, the largest first: those that are not hidden, and are some row's top topic."""
    model, trained = source.model, source.model.trained
    tops = source.assignments.top_topics()[source.has_topics]
    counts = np.bincount(tops, minlength=len(model.labels))
    ranker, quotes = WordRanker(trained.parameters.beta, trained.word_counts), _quotes(source)
    topics = {}
    for number in np.argsort(-counts, kind="stable").tolist():
        label, count = model.labels[number], int(counts[number])
        if count and not label.hidden:
            ids = ranker.rank(number, _N_WORDS, RELEVANCE_WEIGHT).ids.tolist()
            words = [trained.pipeline.words[word] for word in ids]
            topics[number] = Topic(
                number, label.name, label.theme, count, count / len(tops), words, quotes[number]
            )
    return topics


def _quotes(source: Source) -> list[list[str]]:
    """From the rows that are reported on, which for a batch are not the model's own."""
    db, corpus = source.context.db, source.corpus
    places = source.context.cache.get(
        ("quotes", source.tagging_id, corpus.version),
        lambda: choose_quotes(db, corpus.id, source.model.trained, source.assignments),
    )
    contents = read_openings(db, corpus.id, places[:, 1], READ_CHARS, as_of=corpus.version)
    quotes: list[list[str]] = [[] for _ in source.model.labels]
    for topic, serial, start, end in places.tolist():
        if serial in contents:
            quotes[topic].append(quote(as_text(contents[serial]), (start, end)))
    return quotes
