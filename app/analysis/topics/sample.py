"""A few documents of each topic, so that describing it costs the same in a corpus of any size."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select

from app.codebook.naming.names import OPENING_CHARS, documents_per_topic
from app.core.documents import Content
from app.core.storage.columns import AnyText
from app.core.storage.database import Database
from app.corpora.rows import in_version, read_in_steps
from app.corpora.tables import DocumentRow
from app.tagging.assignments import Assignments
from app.tagging.tags import Tags

# `AnyText` stores a character that a database would refuse as up to this many.
_STORED_CHARS = 5
_CHARS_PER_TOKEN = 6


def sample_tags(table: Assignments, tags: Tags, n_topics: int, size: int) -> list[NDArray[np.intp]]:
    """For each topic, its tags on up to `size` distinct texts: those of the lowest digests."""
    first_rows = tags.rows[np.unique(table.digests[tags.rows], return_index=True)[1]]
    kept = np.flatnonzero(np.isin(tags.rows, first_rows))
    kept = kept[np.lexsort((table.digests[tags.rows[kept]], tags.topics[kept]))]
    starts = np.searchsorted(tags.topics[kept], np.arange(1, n_topics))
    return [own[:size] for own in np.split(kept, starts)]


def sample_rows(table: Assignments, n_topics: int, size: int) -> list[NDArray[np.intp]]:
    tags = Tags.of(table)
    return [tags.rows[own] for own in sample_tags(table, tags, n_topics, size)]


def read_openings(
    db: Database,
    corpus_id: str,
    serials: Iterable[int],
    n_chars: int,
    *,
    as_of: int | None = None,
) -> dict[int, Content]:
    """By serial; with `as_of`, only the rows that are in that version of the corpus.

    The database does the first cut, since whole texts could take gigabytes.
    """
    row = DocumentRow
    start = func.substr(row.text, 1, _STORED_CHARS * n_chars, type_=AnyText)
    query = select(row.serial, row.tokens, start).where(row.corpus_id == corpus_id)
    if as_of is not None:
        query = query.where(in_version(corpus_id, as_of))
    return {
        serial: opening(text if tokens is None else tokens, n_chars)
        for serial, tokens, text in read_in_steps(db, query, sorted(map(int, serials)))
    }


def opening(content: Content, n_chars: int) -> Content:
    if isinstance(content, str):
        return content[:n_chars]
    # A file of counts has each word as many times in a row as it was counted.
    return [token for token, _ in groupby(content)][: n_chars // _CHARS_PER_TOKEN]


def read_samples(
    db: Database, corpus_id: str, assignments: Assignments, n_topics: int
) -> list[list[Content]]:
    size = documents_per_topic(n_topics)
    serials = [assignments.serials[r].tolist() for r in sample_rows(assignments, n_topics, size)]
    contents = read_openings(db, corpus_id, (s for some in serials for s in some), OPENING_CHARS)
    return [[contents[serial] for serial in some] for some in serials]
