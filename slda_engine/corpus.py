"""The documents that training reads, and what to warn of when they are too few."""

import numpy as np

from slda_engine.bags import Bags
from slda_engine.duplicates import RowIndex, merge_equal_rows
from slda_engine.parameters import Parameters

# One word 200,000 times would otherwise take over the background.
MAX_WORD_COUNT = 1000
# The most that a document weighs, in median documents: the larger of these two.
_MAX_DOCUMENTS_WORTH = 5  # leaves the usual spread of lengths alone
_MAX_SHARE_WORTH = 0.05  # of the corpus, so that a large one keeps its long documents whole
_DOCUMENTS_PER_TOPIC = 3  # with fewer, a topic describes a document, not a theme
_TOPICS_NAMED = 10  # keeps the warning to a line


def training_documents(bags: Bags, n_words: int) -> tuple[Bags, RowIndex]:
    """Each distinct document that has a word, once, with its counts capped, and its rows."""
    if not len(bags.words):
        raise ValueError(
            f"The counts hold no words: their {bags.n_documents} x {n_words} cells are all zero."
        )
    capped = bags._replace(counts=np.minimum(bags.counts, np.float32(MAX_WORD_COUNT)))
    # Two random projections, as one complex number, tell rows apart.
    projections = capped.to_matrix(n_words) @ np.random.default_rng(0).normal(size=(n_words, 2))
    index = merge_equal_rows(projections @ np.array([1, 1j]))
    index = index.select(np.diff(bags.indptr)[index.rows] > 0)
    distinct = capped if len(index.rows) == bags.n_documents else capped.take(index.rows)
    return _limit_lengths(distinct), index


def _limit_lengths(bags: Bags) -> Bags:
    """Scale down any document that is long enough to claim a topic of a small corpus by itself."""
    lengths = np.add.reduceat(bags.counts, bags.indptr[:-1])
    limit = np.median(lengths) * max(_MAX_DOCUMENTS_WORTH, _MAX_SHARE_WORTH * bags.n_documents)
    if lengths.max() <= limit:
        return bags
    scales = np.repeat(limit / np.maximum(lengths, limit), np.diff(bags.indptr))
    return bags._replace(counts=bags.counts * scales)


def warnings_about(parameters: Parameters, n_documents: int) -> list[str]:
    warnings = []
    n_topics = parameters.n_topics
    if n_topics > max(n_documents / _DOCUMENTS_PER_TOPIC, 1):
        supported = n_documents // _DOCUMENTS_PER_TOPIC
        remedy = (
            f"Add documents, or use at most {supported}." if supported > 1 else "Add documents."
        )
        warnings.append(
            f"{n_topics} topics are too many for {n_documents} distinct "
            f"document{'s' * (n_documents > 1)}: some will repeat others or describe one document. "
            + remedy
        )
    empty = np.flatnonzero(np.diff(parameters.beta.indptr) == 0).tolist()
    if empty:
        named = ", ".join(map(str, empty[:_TOPICS_NAMED])) + ", ..." * (len(empty) > _TOPICS_NAMED)
        warnings.append(f"No words were found for {len(empty)} of the {n_topics} topics: {named}.")
    return warnings
