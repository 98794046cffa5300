"""The starts of rows' texts, for a page that stays small however large the rows are."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select

from app.core.storage.columns import AnyText
from app.corpora.rows import in_version, read_in_steps
from app.corpora.tables import DocumentRow
from app.tagging.tagging import Tagging

PAGE_BYTES = 2_000_000
# `AnyText` stores a character that a database would refuse as up to this many.
_STORED_CHARS = 5
_LONGEST_WORD = 30


def read_excerpts(
    tagging: Tagging, rows: NDArray[np.intp], max_chars: int
) -> tuple[dict[int, dict[str, Any]], int]:
    """By row and in order, for as many of `rows` as a page has room for; and how many that is."""
    excerpts: dict[int, dict[str, Any]] = {}
    n_bytes, n_read = 0, len(rows)
    serials = tagging.assignments.serials[rows].tolist()
    places = {serial: place for place, serial in enumerate(serials)}
    for serial, excerpt in _read(tagging, serials, max_chars):
        n_bytes += len(repr(excerpt).encode())
        if n_bytes > PAGE_BYTES and excerpts:
            n_read = places[serial]
            break
        excerpts[int(rows[places[serial]])] = excerpt
    tagging.check_still_there()
    return excerpts, n_read


def _read(tagging: Tagging, serials: list[int], max_chars: int) -> Iterator[tuple[int, Any]]:
    """The database does the first cut, since a page of whole texts could take gigabytes."""
    row = DocumentRow
    opening = func.substr(row.text, 1, _STORED_CHARS * (max_chars + 1), type_=AnyText)
    query = select(row.serial, row.document_id, row.date, row.meta, row.tokens, opening)
    query = query.where(in_version(tagging.corpus.id, tagging.corpus.version))
    found = read_in_steps(tagging.context.db, query, serials, in_order=True)
    for serial, document_id, date, metadata, tokens, text in found:
        text = text if tokens is None else " ".join(tokens)
        cut = {"text": _shortened(text, max_chars), "truncated": len(text) > max_chars}
        yield serial, {"id": document_id, "date": date, "metadata": metadata, **cut}


def _shortened(text: str, max_chars: int) -> str:
    """Cut between words, where the script has spaces."""
    if len(text) <= max_chars:
        return text
    space = text.rfind(" ", max(max_chars - _LONGEST_WORD, 1), max_chars + 1)
    return text[: space if space > 0 else max_chars]
