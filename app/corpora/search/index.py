"""A corpus's text index, on either database.

An upload indexes its rows in the transactions that store them. After an upgrade or an erasure,
rows may be outside the index until a worker's sweep gets to them.
"""

import time
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Select, func, select
from sqlalchemy.orm import Session

from app.core.storage.database import Database
from app.core.storage.disk import PAUSE_SECONDS
from app.corpora.rows import read_in_steps, read_sizes, steps
from app.corpora.search.parts import PARTS, BrokenPart, TextIndex, give_up
from app.corpora.search.postgres import PostgresIndex
from app.corpora.search.query import Phrase, Query, matches
from app.corpora.search.sqlite import SqliteIndex, unused_tables
from app.corpora.search.terms import terms_of
from app.corpora.tables import Corpus, DocumentRow

_ROWS_PER_STEP = 5_000
# An upload or an erasure may be about to change the rows, and a hidden corpus is on its way out.
_IS_AT_REST = Corpus.writer.is_(None) & ~Corpus.hidden


def text_index(connection: Connection, corpus_id: str) -> TextIndex:
    kind = SqliteIndex if connection.dialect.name == "sqlite" else PostgresIndex
    return kind(connection, corpus_id)


def remove_from_index(session: Session, corpus_id: str, serials: list[int]) -> None:
    """Call this in the transaction that blanks or deletes the rows."""
    text_index(session.connection(), corpus_id).remove(serials)


def find_serials(db: Database, corpus_id: str, query: Query) -> NDArray[np.int64]:
    """Return the rows that match, in any version of the corpus, indexed or not."""
    if not query:
        return np.empty(0, np.int64)
    while True:
        try:
            found, unsure = _ask_index(db, corpus_id, query)
            break
        except BrokenPart as broken:
            with db.write() as session:
                give_up(session.connection(), [broken.part_id])
    rows = read_in_steps(db, contents(corpus_id), unsure.tolist())
    read = [serial for serial, text, tokens in rows if matches(query, tokens or text)]
    return np.concatenate([found, np.array(read, np.int64)])


def contents(corpus_id: str) -> Select[*tuple[Any, ...]]:
    row = DocumentRow
    return select(row.serial, row.text, row.tokens).where(row.corpus_id == corpus_id)


def _ask_index(
    db: Database, corpus_id: str, query: Query
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the rows that surely match, and those that only their text can decide."""
    with db.reader.connect() as connection:
        if connection.dialect.name == "sqlite":  # or a part could be emptied while it is searched
            connection.exec_driver_sql("BEGIN")
        index = text_index(connection, corpus_id)
        gaps = index.gaps()
        found = possible = _find(index, [wanted.phrases for wanted in query])
        if any(wanted.forms for wanted in query):
            possible = _find(index, [wanted.possible for wanted in query])
    unsure = np.concatenate([possible, *(np.arange(gap.start, gap.stop) for gap in gaps)])
    return found, np.setdiff1d(unsure, found)


def _find(index: TextIndex, choices: list[list[Phrase]]) -> NDArray[np.int64]:
    return np.fromstring(index.find(choices), np.int64, sep=",")


def is_declared(name: str | None, kind: str, _: object) -> bool:
    """Tell Alembic to skip the index's tables. They differ by database, so have no class."""
    return not (kind == "table" and name and name.startswith("text_index"))


def catch_up(db: Database, seconds: float) -> None:
    """Index the rows that are outside the index, in short transactions for about that long."""
    end = time.monotonic() + seconds
    while (_purge_some(db) or _index_some(db)) and time.monotonic() < end:
        time.sleep(PAUSE_SECONDS)


def _purge_some(db: Database) -> bool:
    if db.url.get_backend_name() != "sqlite":
        return False
    with db.reader.connect() as connection:
        corpus_id = next(iter(unused_tables(connection)), None)
    if corpus_id is None:
        return False
    with db.write() as session:
        return text_index(session.connection(), corpus_id).purge_some()


def _index_some(db: Database) -> bool:
    serial = DocumentRow.serial
    last = select(func.max(serial)).where(DocumentRow.corpus_id == Corpus.id).scalar_subquery()
    n_indexed = select(func.coalesce(func.sum(PARTS.c.stop - PARTS.c.start), 0))
    is_behind = n_indexed.where(PARTS.c.corpus_id == Corpus.id).scalar_subquery() <= last
    at_rest = select(Corpus.id).where(_IS_AT_REST)
    with db.read() as session:
        corpus_id = session.scalar(at_rest.where(is_behind).limit(1))
    if corpus_id is None:
        return False
    with db.write() as session:
        index = text_index(session.connection(), corpus_id)
        locked = at_rest.where(Corpus.id == corpus_id).with_for_update(key_share=True)
        if not (session.scalar(locked) and (gaps := index.gaps())):
            return False
        serials, rows = gaps[0][:_ROWS_PER_STEP], contents(corpus_id)
        rows = rows.where(serial.between(serials[0], serials[-1])).order_by(serial)
        step = next(steps(read_sizes(db, rows, serial)))
        read = session.execute(rows.where(serial <= step[-1]))
        index.add({each: terms_of(tokens or text) for each, text, tokens in read})
    return True
