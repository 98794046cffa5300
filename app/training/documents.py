"""The documents that a topic model learns from: whole texts, or else their passages."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from app.analysis.texts import as_text, opening
from app.core.documents import Content, digest
from app.jobs.queue import Report, in_steps
from app.models.analyzer import Vectors
from app.tagging.vectors import StoredVectors
from app.text.passages import cut
from app.text.pipeline import TextPipeline
from app.text.wording import count_wording
from slda_engine.service import Ideas, measure_ideas

_TEXTS_AT_ONCE = 500
# Whether rows hold several ideas is told from so many texts, or fewer if they are long.
IDEAS_SAMPLE, _LEAST_TEXTS, _CHARS_IN_ALL = 2000, 100, 600_000
CHARS_OF_EACH = 20_000


class Documents(NamedTuple):
    """D documents, by text and then in order. Every text has at least one."""

    texts: NDArray[np.intp]  # D: the number of the text that each is from
    counts: csr_array  # D x words
    wording: csr_array | None  # for short ones: D x words and pairs as written
    vectors: Vectors | None  # None for words only


def _ideas_of(pipeline: TextPipeline, sample: Iterable[Content]) -> Ideas:
    """By words alone, so nothing is encoded for it. The order of the texts does not matter."""
    openings = sorted((opening(content, CHARS_OF_EACH) for content in sample), key=digest)
    n_chars = np.cumsum([len(as_text(content)) for content in openings])
    passages = cut(
        pipeline, openings[: max(int(n_chars.searchsorted(_CHARS_IN_ALL)), _LEAST_TEXTS)]
    )
    counts = pipeline.count(passages.contents).bags.to_matrix(len(pipeline.words))
    return measure_ideas(counts, passages.rows)


def choose_reading(
    asked: str, pipeline: TextPipeline, sample: Iterable[Content], *, needs_passages: bool
) -> tuple[bool, bool]:
    """Whether rows get several tags, and whether the topics are learned from passages.

    A passage says little, so topics are learned from whole texts if those mostly keep to one
    subject. Codes and seeds need passages.
    """
    if asked == "one" or (asked == "auto" and pipeline.stored.verbatim):
        return False, False
    if asked == "several" and needs_passages:
        return True, True
    ideas = _ideas_of(pipeline, sample)
    several = asked == "several" or ideas.are_several
    return several, several and (needs_passages or not (ideas.are_several and ideas.are_mostly_one))


def read_passages(
    pipeline: TextPipeline,
    contents: Iterable[Content],
    serials: NDArray[np.int64],
    stored: StoredVectors | None,
    report: Report,
) -> Documents:
    """`serials` has the row of each of the contents."""
    texts, counts, vectors = [], [], []
    pieces: list[Content] = []
    remaining = iter(contents)
    n_read = 0
    for some, report_step in in_steps(serials.tolist(), _TEXTS_AT_ONCE, report):
        passages = cut(pipeline, list(islice(remaining, len(some))))
        pieces += passages.contents
        texts.append(n_read + passages.rows)
        counts.append(pipeline.count(passages.contents).bags.to_matrix(len(pipeline.words)))
        if stored:
            vectors.append(stored.of_passages(pipeline, some, passages, report_step))
        n_read += len(some)
    return Documents(
        np.concatenate(texts),
        vstack(counts, format="csr"),
        count_wording(pipeline, pieces),
        np.concatenate(vectors) if stored else None,
    )
