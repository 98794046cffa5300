"""The rows that a file may repeat: those of the corpus, and those of the upload's earlier files.

The corpus is asked only for the texts and days that the file has, so its size does not matter.
"""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Select, bindparam, select, update

from app.core.storage.database import Database
from app.corpora.rows import read_in_steps, to_document
from app.corpora.tables import IS_LIVE, DocumentRow
from app.corpora.upload.repeats.likeness import DAY, ComparedRow, likeness, moment_of

Longs = NDArray[np.int64]
Mask = NDArray[np.bool_]

_PER_QUERY = 1_000


class Hits(NamedTuple):
    """Known rows with one of a file's texts, at about its dates, in the order of their serials."""

    serials: Longs
    keys: Longs
    moments: Longs


class KnownRows:
    """The stored rows, then those of the upload's earlier files. They are kept in `scratch`."""

    def __init__(
        self, db: Database, scratch: sqlite3.Connection, corpus_id: str | None, n_stored: int
    ) -> None:
        self._db, self._scratch, self._corpus_id = db, scratch, corpus_id
        self.n_rows = self._n_stored = n_stored
        self._file_starts = {n_stored}
        scratch.execute("CREATE TABLE known (serial INTEGER PRIMARY KEY, key, moment, row)")
        scratch.execute("CREATE INDEX by_key ON known (key, moment) WHERE key IS NOT NULL")
        if n_stored:
            self._fill_in_keys()

    def add(self, key: int, row: ComparedRow) -> None:
        values = self.n_rows, key, row.moment, pickle.dumps(row)
        self._scratch.execute("INSERT INTO known VALUES (?, ?, ?, ?)", values)
        self.n_rows += 1

    def end_file(self) -> None:
        self._file_starts.add(self.n_rows)

    def find(self, keys: Longs, moments: Longs) -> Hits:
        distinct, group = np.unique(keys, return_inverse=True)
        first, last = np.full(len(distinct), moments.max()), np.zeros(len(distinct), np.int64)
        np.minimum.at(first, group, moments)
        np.maximum.at(last, group, moments)
        found = []
        for start in range(0, len(distinct), _PER_QUERY):
            some = slice(start, start + _PER_QUERY)
            hits = self._hits(
                distinct[some].tolist(), int(first[some].min()), int(last[some].max())
            )
            found.append(np.fromiter(hits, np.dtype((np.int64, 3))))
        table = np.concatenate(found)
        return Hits(*table[table[:, 0].argsort()].T)

    def with_ids(self, ids: list[str]) -> dict[str, int]:
        """The serials of the corpus's rows that have these ids."""
        query = self._live(DocumentRow.document_id, DocumentRow.serial)
        rows = self._stored(query.where(DocumentRow.document_id.in_(ids))) if ids else []
        return {document_id: serial for document_id, serial in rows if serial < self._n_stored}

    def load(self, serials: Iterable[int]) -> None:
        """Fetches rows in bulk, ahead of `row`."""
        has = "SELECT 1 FROM known WHERE serial = ?"
        wanted = [
            n for n in sorted(set(serials)) if not self._scratch.execute(has, (n,)).fetchone()
        ]
        query = select(DocumentRow.__table__).where(DocumentRow.corpus_id == self._corpus_id)
        rows = (
            (row.serial, pickle.dumps(ComparedRow.of(to_document(row))))
            for row in read_in_steps(self._db, query, wanted)
        )
        self._scratch.executemany("INSERT INTO known VALUES (?, NULL, NULL, ?)", rows)

    def row(self, serial: int) -> ComparedRow | None:
        """Return a row that was loaded, or None if its corpus was deleted meanwhile."""
        query = "SELECT row FROM known WHERE serial = ?"
        found = self._scratch.execute(query, (serial,)).fetchone()
        return pickle.loads(found[0]) if found else None

    def upload_starts(self, first: int, last: int) -> list[int]:
        """The serials from `first` to `last` at which an upload, or a file of this one, begins."""
        row = DocumentRow
        query = select(row.serial, row.added_in).filter_by(corpus_id=self._corpus_id)
        added_in = dict(self._stored(query.where(row.serial.between(first - 1, last))))
        return [
            serial
            for serial in range(first, last + 1)
            if serial in self._file_starts
            or (serial < self._n_stored and added_in.get(serial) != added_in.get(serial - 1))
        ]

    def start_of_upload(self, serial: int) -> int:
        """The first serial of the upload that stored this one."""
        row = DocumentRow
        added_in = select(row.added_in).filter_by(corpus_id=self._corpus_id, serial=serial)
        older = select(row.serial).filter_by(corpus_id=self._corpus_id).where(row.serial < serial)
        older = older.where(row.added_in < added_in.correlate(None).scalar_subquery())
        return next((s + 1 for (s,) in self._stored(older.order_by(row.serial.desc()).limit(1))), 0)

    def _hits(self, keys: list[int], first: int, last: int) -> Iterator[tuple[int, int, int]]:
        """Find rows with these texts that have no date, or lie within a day of these moments."""
        row = DocumentRow
        start, end = (first // DAY - 1, last // DAY + 2) if first else (0, date.max.toordinal() + 1)
        query = self._live(row.serial, row.likeness, row.date).where(row.likeness.in_(keys))
        spans: list[ColumnElement[bool]] = [row.date.is_(None), _is_between(start, end)]
        for span in spans:
            for serial, key, written in self._stored(query.where(span)):
                if serial < self._n_stored:  # the later ones are this upload's
                    yield serial, key, moment_of(written)
        yield from self._scratch.execute(
            f"SELECT serial, key, moment FROM known WHERE key IN ({','.join('?' * len(keys))}) "
            "AND (moment = 0 OR moment BETWEEN ? AND ?)",
            (*keys, start * DAY, end * DAY),
        )

    def _fill_in_keys(self) -> None:
        """Rows that an earlier release stored get their keys at the corpus's first append."""
        row = DocumentRow
        keyless = self._live(row.serial).where(row.likeness.is_(None))
        change = update(row).where(row.corpus_id == self._corpus_id, IS_LIVE)
        change = change.where(row.serial == bindparam("wanted"))
        texts = select(row.serial, row.text, row.tokens).filter_by(corpus_id=self._corpus_id)
        serials = sorted(serial for (serial,) in self._stored(keyless))
        for start in range(0, len(serials), _PER_QUERY):
            rows = read_in_steps(self._db, texts, serials[start : start + _PER_QUERY])
            keys = [{"wanted": n, "likeness": likeness(tokens or text)} for n, text, tokens in rows]
            with self._db.write() as session:
                if keys:
                    session.connection().execute(change, keys)

    def _live(self, *columns: Any) -> Select[Any]:
        return select(*columns).where(DocumentRow.corpus_id == self._corpus_id, IS_LIVE)

    def _stored(self, query: Select[*tuple[Any, ...]]) -> list[Any]:
        if not self._n_stored:
            return []
        with self._db.read() as session:
            return list(session.connection().execute(query).all())


def _is_between(start: int, end: int) -> ColumnElement[bool]:
    """Match the dates from the day `start` up to, but not including, `end`. Both are ordinals."""
    written = DocumentRow.date
    is_late_enough = written >= date.fromordinal(max(start, 1)).isoformat()
    if end > date.max.toordinal():
        return is_late_enough
    return is_late_enough & (written < date.fromordinal(end).isoformat())
