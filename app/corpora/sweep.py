"""Removing what a crash left of an upload or a delete."""

from contextlib import suppress

from sqlalchemy import select

from app.core.errors import Problem
from app.core.storage.columns import DatabaseClock
from app.core.storage.database import Database
from app.corpora.tables import Corpus
from app.corpora.writer import Writer

_LEASE_SECONDS = 15


def sweep_corpora(db: Database) -> None:
    """Every unfinished upload or delete holds a lease, so a lapsed one marks all there is to do."""
    has_lapsed = Corpus.writer_expires < DatabaseClock()
    with db.read() as session:
        corpus_ids = session.scalars(select(Corpus.id).where(has_lapsed)).all()
    for corpus_id in corpus_ids:
        writer = Writer(db, corpus_id, _LEASE_SECONDS)
        with db.write() as session:
            is_seized = writer.seize(session, has_lapsed)
        if is_seized:
            with suppress(Problem):  # a delete took it from us, and finishes the work
                writer.abandon()
