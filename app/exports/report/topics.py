"""The topics that a report shows."""

from typing import NamedTuple

import numpy as np

from app.analysis.topics.quotes import topic_quotes
from app.codebook.topic_words import RELEVANCE_WEIGHT, WordRanker
from app.tagging.tagging import Tagging

_N_WORDS = 8


class ReportTopic(NamedTuple):
    number: int
    name: str
    theme: str | None
    n_documents: int
    share: float  # of the rows whose status is `ok`
    words: list[str]
    quotes: list[str]


def shown_topics(tagging: Tagging) -> dict[int, ReportTopic]:
    """By number, the largest first: those that are not hidden, and that some row has."""
    codebook, trained, tagged = tagging.model.codebook, tagging.model.trained, tagging.membership()
    counts = (tagged.series.members @ tagged.counts).astype(np.int64)
    order = np.argsort(-counts, kind="stable").tolist()
    shown = [number for number in order if counts[number] and not codebook[number].hidden]
    ranker = WordRanker(trained.parameters.beta, trained.word_counts)
    quotes, topics = topic_quotes(tagging, shown), {}
    for number in shown:
        entry, count = codebook[number], int(counts[number])
        ids = ranker.rank(number, _N_WORDS, RELEVANCE_WEIGHT).ids.tolist()
        words, share = [trained.pipeline.words[word] for word in ids], count / tagged.n_covered
        topics[number] = ReportTopic(
            number, entry.name, entry.theme, count, share, words, quotes[number]
        )
    return topics
