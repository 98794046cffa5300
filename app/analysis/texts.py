"""Parts of stored rows' texts. The database cuts them, since whole texts could take gigabytes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, func, select

from app.core.documents import Content
from app.core.storage.columns import AnyText
from app.core.storage.database import Database
from app.corpora.rows import in_version, read_in_steps
from app.corpora.tables import DocumentRow
from app.tagging.assignments import Assignments
from app.text.contacts import CONTEXT_CHARS, covered

# `AnyText` stores a character that a database would refuse as up to this many.
_STORED_CHARS = 5
_CHARS_PER_TOKEN = 6
_LEAST_CHARS = 1_000


class Place(NamedTuple):
    serial: int
    start: int
    end: int


def first_places(table: Assignments, chosen: NDArray[np.intp]) -> list[Place]:
    """Where the first span of each of these tags is."""
    tags = table.tags
    spans = tags.first_spans[chosen]
    columns = table.serials[tags.rows[chosen]], tags.span_starts[spans], tags.span_ends[spans]
    return list(map(Place._make, np.column_stack(columns).tolist()))


def text_start(n_chars: int) -> ColumnElement[str]:
    """At least so much of a row's text."""
    return func.substr(DocumentRow.text, 1, _STORED_CHARS * n_chars, type_=AnyText)


def read_starts(
    db: Database, corpus_id: str, lengths: dict[int, int], *, as_of: int | None = None
) -> Iterator[tuple[int, Content]]:
    """By serial, at least so much of each text. With `as_of`, only the rows in that version."""
    row, by_size = DocumentRow, defaultdict[int, list[int]](list)
    for serial, length in sorted(lengths.items()):
        by_size[2 ** max(length, _LEAST_CHARS).bit_length()].append(serial)
    for size, serials in by_size.items():
        query = select(row.serial, row.tokens, text_start(size)).where(row.corpus_id == corpus_id)
        if as_of is not None:
            query = query.where(in_version(corpus_id, as_of))
        for serial, tokens, text in read_in_steps(db, query, serials):
            yield serial, text if tokens is None else tokens


def read_openings(
    db: Database, corpus_id: str, serials: Iterable[int], n_chars: int
) -> dict[int, Content]:
    found = read_starts(db, corpus_id, dict.fromkeys(map(int, serials), n_chars))
    return {serial: opening(content, n_chars) for serial, content in found}


def read_passages(
    db: Database,
    corpus_id: str,
    places: Iterable[Place],
    n_chars: int,
    *,
    as_of: int | None = None,
    to_quote: bool = False,
) -> dict[Place, Content]:
    """The opening of each. Those `to_quote` have their contact details covered."""
    by_serial = defaultdict[int, list[Place]](list)
    for place in places:
        by_serial[place.serial].append(place)
    lengths = {serial: max(p.start for p in own) + n_chars for serial, own in by_serial.items()}
    return {
        place: opening(_passage(content, place, n_chars, to_quote), n_chars)
        for serial, content in read_starts(db, corpus_id, lengths, as_of=as_of)
        for place in by_serial[serial]
    }


def _passage(content: Content, place: Place, n_chars: int, to_quote: bool) -> Content:
    text = as_text(content)
    if to_quote:  # with what is around it, since either end may halve a number
        end = min(place.end, place.start + n_chars) if isinstance(content, str) else place.end
        first, last = max(place.start - CONTEXT_CHARS, 0), end + CONTEXT_CHARS
        text = text[:first] + covered(text[first:last]) + text[last:]
        content = text if isinstance(content, str) else text.split()
    if not place.start and place.end >= len(text):
        return content
    passage = text[place.start : place.end].rstrip(",;:，；")
    return passage if isinstance(content, str) else passage.split()


def opening(content: Content, n_chars: int) -> Content:
    if isinstance(content, str):
        return content[:n_chars]
    # A file of counts has each word as many times in a row as it was counted.
    return [token for token, _ in groupby(content)][: n_chars // _CHARS_PER_TOKEN]


def as_text(content: Content) -> str:
    return content if isinstance(content, str) else " ".join(content)
