"""The two tables that Amazon Comprehend's topic modeling wrote, header first."""

from collections.abc import Iterator
from typing import Any

from app.codebook.topic_words import WordRanker
from app.exports.rows.tagged_rows import DIGITS, tagged_documents
from app.models.store import ServedModel
from app.tagging.filters import Matches
from app.tagging.tagging import Tagging


def topic_terms(model: ServedModel, top_n: int) -> Iterator[tuple[Any, ...]]:
    yield "topic", "term", "weight"
    ranker = WordRanker(model.trained.parameters.beta, model.trained.word_counts)
    words = model.trained.pipeline.words
    for topic in range(len(model.codebook)):
        ranked = ranker.rank(topic, top_n or None)
        for word, weight in zip(ranked.ids.tolist(), ranked.probabilities.tolist(), strict=True):
            yield topic, words[word], float(f"{weight:.{DIGITS}g}")


def doc_topics(tagging: Tagging, matches: Matches) -> Iterator[tuple[Any, ...]]:
    yield "docname", "topic", "proportion"
    table, starts = tagging.assignments, tagging.assignments.starts()
    for document, row in tagged_documents(tagging, matches):
        if row is not None:
            own = slice(starts[row], starts[row + 1])
            mix = zip(table.topics[own].tolist(), table.probabilities[own].tolist(), strict=True)
            yield from ((document.id, topic, round(share, DIGITS)) for topic, share in mix)
