"""The topics that a report shows."""

from typing import NamedTuple

import numpy as np

from app.analysis.topics.passages import READ_CHARS, as_text, quote
from app.analysis.topics.quotes import choose_quotes
from app.analysis.topics.sample import read_openings
from app.codebook.topic_words import RELEVANCE_WEIGHT, WordRanker
from app.tagging.tagging import Tagging

_N_WORDS = 8


class ReportTopic(NamedTuple):
    number: int
    name: str
    theme: str | None
    n_documents: int
    share: float  # of the rows that have topics
    words: list[str]
    quotes: list[str]


def shown_topics(tagging: Tagging) -> dict[int, ReportTopic]:
    """By number, the largest first: those that are not hidden, and are some row's top topic."""
    model, trained = tagging.model, tagging.model.trained
    tops = tagging.assignments.top_topics()[tagging.has_topics]
    counts = np.bincount(tops, minlength=len(model.codebook))
    ranker, quotes = WordRanker(trained.parameters.beta, trained.word_counts), _quotes(tagging)
    topics = {}
    for number in np.argsort(-counts, kind="stable").tolist():
        label, count = model.codebook[number], int(counts[number])
        if count and not label.hidden:
            ids = ranker.rank(number, _N_WORDS, RELEVANCE_WEIGHT).ids.tolist()
            words = [trained.pipeline.words[word] for word in ids]
            topics[number] = ReportTopic(
                number, label.name, label.theme, count, count / len(tops), words, quotes[number]
            )
    return topics


def _quotes(tagging: Tagging) -> list[list[str]]:
    """From the rows that are reported on, which for a batch are not the model's own."""
    db, corpus = tagging.context.db, tagging.corpus
    places = tagging.context.cache.get(
        ("quotes", tagging.tagging_id, corpus.version),
        lambda: choose_quotes(db, corpus.id, tagging.model.trained, tagging.assignments),
    )
    contents = read_openings(db, corpus.id, places[:, 1], READ_CHARS, as_of=corpus.version)
    quotes: list[list[str]] = [[] for _ in tagging.model.codebook]
    for topic, serial, start, end in places.tolist():
        if serial in contents:
            quotes[topic].append(quote(as_text(contents[serial]), (start, end)))
    return quotes
