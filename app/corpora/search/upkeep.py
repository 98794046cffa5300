"""Indexing the rows that are outside the index, and dropping what it no longer uses."""

import time

from sqlalchemy import func, select

from app.core.storage.database import Database
from app.core.storage.disk import PAUSE_SECONDS
from app.corpora.rows import read_sizes, steps
from app.corpora.search.index import contents, text_index
from app.corpora.search.parts import PARTS
from app.corpora.search.sqlite import unused_tables
from app.corpora.search.terms import terms_of
from app.corpora.tables import Corpus, DocumentRow

_ROWS_PER_STEP = 5_000
# An upload or an erasure may be about to change the rows, and a hidden corpus is on its way out.
_IS_AT_REST = Corpus.writer.is_(None) & ~Corpus.hidden


def catch_up(db: Database, seconds: float) -> None:
    """Works in short transactions for about that long, or until nothing is left."""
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
