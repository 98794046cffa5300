"""A page of stored rows, each cut short and with its tags."""

from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from sqlalchemy import select

from app.analysis.texts import read_starts, text_start
from app.corpora.rows import in_version, read_in_steps
from app.corpora.tables import DocumentRow
from app.http.schemas import Reply
from app.inference.schemas import OffsetUnit, Tag
from app.inference.tags import convert_offsets, of_first_tag, tags_by_row
from app.tagging.tagging import Tagging

EXCERPT_CHARS = 1_000
ExcerptChars = Annotated[
    int, Field(ge=0, le=10_000, description="Longer texts are cut, and marked `truncated`.")
]
_PAGE_BYTES = 2_000_000
_LONGEST_WORD = 30


class Opening(Reply):
    id: str
    text: str
    truncated: bool = Field(description="The whole text is among the corpus's documents.")
    date: str | None
    metadata: dict[str, Any]
    tags: list[Tag] = Field(description="Strongest first. Spans may lie past a truncated text.")
    top_topic: int | None = Field(description="The first of `tags`.")
    unsure: bool | None = Field(description="Whether it has a tag to check, as `/infer` says.")


class Excerpt(Opening):
    n_copies: int = Field(description="The rows that have this text. This is the first of them.")


class Hit(NamedTuple):
    row: int  # of the assignments
    score: float
    n_copies: int


def best_hits(tagging: Tagging, scores: NDArray[np.float64], page: slice) -> tuple[list[Hit], int]:
    """A page of the distinct texts that score above zero, best first, and how many there are."""
    rows = np.flatnonzero((scores > 0) & tagging.current)
    digests = tagging.assignments.digests[rows]
    _, firsts, copies = np.unique(digests, return_index=True, return_counts=True)
    rows = rows[firsts]
    order = np.lexsort((rows, -scores[rows]))[page]
    return [Hit(int(rows[i]), float(scores[rows[i]]), int(copies[i])) for i in order], len(rows)


def scored_excerpts(
    tagging: Tagging, hits: list[Hit], max_chars: int, unit: OffsetUnit
) -> tuple[dict[int, tuple[float, dict[str, Any]]], int]:
    """By row, the score and fields of as many hits as a page has room for; and how many that is."""
    rows = np.array([hit.row for hit in hits], np.intp)
    found, n_read = read_excerpts(tagging, rows, max_chars, unit)
    items = {row: (score, found[row] | {"n_copies": n}) for row, score, n in hits if row in found}
    return items, n_read


def read_excerpts(
    tagging: Tagging, rows: NDArray[np.intp], max_chars: int, unit: OffsetUnit
) -> tuple[dict[int, dict[str, Any]], int]:
    """By row and in order, for as many of `rows` as a page has room for; and how many that is."""
    excerpts: dict[int, dict[str, Any]] = {}  # by serial
    n_bytes, n_read = 0, len(rows)
    serials = tagging.assignments.serials[rows].tolist()
    places = {serial: place for place, serial in enumerate(serials)}
    tags = tags_by_row(tagging.model, tagging.tags.of_rows(rows), len(rows))
    for serial, excerpt in _read_fields(tagging, serials, max_chars):
        own = tags[places[serial]]
        excerpt |= {"tags": own, **of_first_tag(own)}
        n_bytes += len(repr(excerpt).encode())
        if n_bytes > _PAGE_BYTES and excerpts:
            n_read = places[serial]
            break
        excerpts[serial] = excerpt
    if unit != "codepoint":
        _convert_offsets(tagging, excerpts, unit)
    tagging.check_still_there()
    return {int(rows[places[serial]]): each for serial, each in excerpts.items()}, n_read


def _convert_offsets(
    tagging: Tagging, excerpts: dict[int, dict[str, Any]], unit: OffsetUnit
) -> None:
    """A text that was cut is read again, as far as its last span."""
    lengths = {}
    for serial, excerpt in excerpts.items():
        if not excerpt["truncated"]:
            convert_offsets(excerpt["tags"], excerpt["text"], unit)
        elif excerpt["tags"]:
            lengths[serial] = max(tag["spans"][-1]["end"] for tag in excerpt["tags"])
    for serial, content in read_starts(tagging.context.db, tagging.corpus.id, lengths):
        convert_offsets(excerpts[serial]["tags"], content, unit)


def _read_fields(tagging: Tagging, serials: list[int], max_chars: int) -> Iterator[tuple[int, Any]]:
    row = DocumentRow
    opening = text_start(max_chars + 1)
    query = select(row.serial, row.document_id, row.date, row.meta, row.tokens, opening)
    query = query.where(in_version(tagging.corpus.id, tagging.corpus.version))
    found = read_in_steps(tagging.context.db, query, serials, in_order=True)
    for serial, document_id, date, metadata, tokens, text in found:
        text = text if tokens is None else " ".join(tokens)
        cut = {"text": shortened(text, max_chars), "truncated": len(text) > max_chars}
        yield serial, {"id": document_id, "date": date, "metadata": metadata, **cut}


def shortened(text: str, max_chars: int) -> str:
    """Cut between words, where the script has spaces."""
    if len(text) <= max_chars:
        return text
    space = text.rfind(" ", max(max_chars - _LONGEST_WORD, 1), max_chars + 1)
    return text[: space if space > 0 else max_chars]
