"""One file's rows, put aside until all of them have been seen: a row's neighbours tell what it is.

A document that will be cut into passages has a row for each, as it has in the corpus.
"""

import pickle
import sqlite3
from array import array
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from app.core.documents import Document
from app.corpora.upload.repeats.known import Hits, Longs, Mask
from app.corpora.upload.repeats.likeness import ComparedRow, likeness, size_of
from app.readers.documents.passages import split
from app.readers.tables.records import FoundRow

# Two people rarely write the same text of this size, though they often write a shorter one.
LONG = 50
# Where more of a file's long texts than this recur in it, they come from templates.
_MAX_RECURRING_SHARE = 0.3
_N_NUMBERS = 4  # for each row, the first fields of `SentSummary`


class SentRows:
    def __init__(self, scratch: sqlite3.Connection, split_words: int | None) -> None:
        self._scratch, self._split_words = scratch, split_words
        self._numbers = array("q")
        for table in ("documents", "rows"):
            scratch.execute(f"CREATE TABLE IF NOT EXISTS {table} (n INTEGER PRIMARY KEY, value)")
            scratch.execute(f"DELETE FROM {table}")

    def __len__(self) -> int:
        return len(self._numbers) // _N_NUMBERS

    def add(self, found: FoundRow) -> None:
        start = len(self)
        for passage in passages_of(found, self._split_words):
            row = ComparedRow.of(passage)
            self._scratch.execute("INSERT INTO rows VALUES (?, ?)", (len(self), pickle.dumps(row)))
            key, variant = likeness(passage.content), hash((row.text, *row.metadata.values()))
            self._numbers.extend((key, row.moment, size_of(passage.content), variant))
        entry = start, pickle.dumps((found, len(self)))
        self._scratch.execute("INSERT INTO documents VALUES (?, ?)", entry)

    def documents(self) -> Iterator[tuple[FoundRow, slice]]:
        """Yield each document with the slice of its rows."""
        for start, value in self._scratch.execute("SELECT * FROM documents ORDER BY n"):
            found, end = pickle.loads(value)
            yield found, slice(start, end)

    def row(self, index: int) -> ComparedRow:
        (value,) = self._scratch.execute("SELECT value FROM rows WHERE n = ?", (index,)).fetchone()
        row: ComparedRow = pickle.loads(value)
        return row

    def numbers(self) -> Longs:
        return np.frombuffer(self._numbers, np.int64).reshape(-1, _N_NUMBERS).T


class SentSummary(NamedTuple):
    """What is known of each sent row before any cell is compared."""

    keys: Longs
    moments: Longs
    sizes: Longs
    variants: Longs  # equal for rows with one text and the same cells
    n_sent: Longs  # the file's rows with its text
    n_hits: Longs  # the known rows with its text
    is_distinctive: Mask  # its text is long, and neither side has it twice

    @classmethod
    def of(cls, sent: SentRows, hits: Hits) -> "SentSummary":
        keys, moments, sizes, variants = sent.numbers()
        n_sent, n_hits = _counts(keys, keys), _counts(keys, hits.keys)
        is_long = sizes >= LONG
        n_recurring = is_long.sum() - len(np.unique(keys[is_long]))
        are_original = n_recurring <= _MAX_RECURRING_SHARE * is_long.sum()
        is_distinctive = is_long & (n_sent == 1) & (n_hits <= 1) & are_original
        return cls(keys, moments, sizes, variants, n_sent, n_hits, is_distinctive)


def passages_of(found: FoundRow, split_words: int | None) -> Iterator[Document]:
    """Yield a document's passages as they would be stored, less the cells that locate them."""
    whole = found.document
    if split_words is None:
        yield whole
        return
    for passage in split(whole, split_words, found.text_columns):
        yield replace(passage, id=whole.id and passage.id, metadata=whole.metadata)


def _counts(wanted: Longs, among: Longs) -> Longs:
    among = np.sort(among)
    return among.searchsorted(wanted, "right") - among.searchsorted(wanted, "left")
