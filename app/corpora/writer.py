"""The one writer of a corpus.

Its rows carry the next version, so no reader sees them until one update publishes them all. It
holds a lease on the corpus, and each of its short transactions checks that it still does.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from more_itertools import chunked
from sqlalchemy import ColumnElement, delete, func, insert, or_, select, text, update
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from app.core.errors import Problem
from app.core.storage.columns import DatabaseClock, new_id
from app.core.storage.database import Database, Write
from app.core.storage.disk import PAUSE_SECONDS, keep_reserve
from app.corpora.rows import find_corpus, one_step, row_values
from app.corpora.search.index import remove_from_index, text_index
from app.corpora.search.terms import terms_of
from app.corpora.tables import Corpus, DocumentRow
from app.corpora.upload.planning import RowChanges
from app.http.access import WAIT_ASIDE
from app.jobs.queue import LeaseLost

Result = TypeVar("Result")

_WAIT_SECONDS = 60
_POLL_SECONDS = 0.1

_ROWS_PER_STEP = 1_000
_ANALYZE = """ANALYZE (SKIP_LOCKED) documents
    (corpus_id, serial, position, added_in, removed_in, document_id), text_index"""

_SWEEP_LEASE_SECONDS = 15


class Busy(Exception):
    """Another upload or erasure is writing to the corpus. Nothing was done."""


async def in_turn(request: Request, work: Callable[[], Result]) -> Result:
    """Repeats `work` while it raises `Busy`. Meanwhile it holds up no other request."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while time.monotonic() < deadline:
        with suppress(Busy):
            return await run_in_threadpool(work)
        await request.scope[WAIT_ASIDE](_POLL_SECONDS)
    raise Problem("overloaded", "Another upload to this corpus is running. Try again.")


def wait_for_turn(work: Callable[[], Result]) -> Result:
    """For a job, which waits as long as it takes."""
    while True:
        with suppress(Busy):
            return work()
        time.sleep(_POLL_SECONDS)


def is_free() -> ColumnElement[bool]:
    return or_(Corpus.writer.is_(None), Corpus.writer_expires < DatabaseClock())


def next_serial(session: Session, corpus_id: str) -> int:
    last = session.scalar(select(func.max(DocumentRow.serial)).filter_by(corpus_id=corpus_id))
    return 0 if last is None else last + 1


class Writer:
    def __init__(
        self, db: Database, corpus_id: str, lease_seconds: float, write: Write | None = None
    ) -> None:
        self.corpus_id = corpus_id
        self._db, self._lease_seconds = db, lease_seconds
        self._write = write or db.write
        self._token = new_id("writer")
        self._has_leftovers = False
        self._is_mine = (Corpus.id == corpus_id) & (Corpus.writer == self._token)

    def create(self) -> None:
        """Starts a corpus that stays hidden until it is published."""
        with self._write() as session:
            session.add(Corpus(id=self.corpus_id, hidden=True))
            session.flush()
            self.seize(session)

    def seize(self, session: Session, *conditions: ColumnElement[bool]) -> bool:
        change = update(Corpus).where(Corpus.id == self.corpus_id, *conditions)
        expires = DatabaseClock() + self._lease_seconds
        change = change.values(writer=self._token, writer_expires=expires)
        change = change.execution_options(synchronize_session=False)
        return session.scalar(change.returning(Corpus.id)) is not None

    def take_turn(self) -> None:
        """Or raises `Busy`. If the last writer died, `holding` first takes back its rows."""
        with self._db.read() as session:
            last = find_corpus(session, self.corpus_id).writer
            is_due = session.scalar(select(is_free()).where(Corpus.id == self.corpus_id))
        if is_due:
            with self._write() as session:
                if self.seize(session, is_free(), ~Corpus.hidden, Corpus.writer == last):
                    self._has_leftovers = last is not None
                    return
        raise Busy

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Renews the lease while the block runs, and takes back its rows if the block fails."""
        done = threading.Event()
        renewer = threading.Thread(target=self._renew_until, args=(done,), daemon=True)
        renewer.start()
        try:
            if self._has_leftovers:
                self.undo()
            yield
        except Exception:
            self._write = self._db.write  # a canceled job may still tidy up
            with suppress(SQLAlchemyError, Problem, LeaseLost):  # the sweep takes what is left
                self.abandon()
            raise
        finally:
            done.set()
            renewer.join()

    def corpus(self) -> Corpus:
        with self.transaction() as session:
            return session.get_one(Corpus, self.corpus_id)

    def apply(self, batch: RowChanges, version: int) -> None:
        shared = {"corpus_id": self.corpus_id, "added_in": version}
        rows = [
            {**shared, **row_values(document)}
            | {"serial": slot.serial, "position": slot.position, "likeness": slot.likeness}
            for slot, document in batch.added
        ]
        terms = {
            slot.serial: terms_of(document.tokens or document.text)
            for slot, document in batch.added
        }
        with self.transaction() as session:
            if rows:
                session.connection().execute(insert(DocumentRow), rows)
                text_index(session.connection(), self.corpus_id).add(terms)
            self._set_removed_in(session, batch.removed, version)
            for serial, document_id in batch.renamed.items():
                row = update(DocumentRow).filter_by(corpus_id=self.corpus_id, serial=serial)
                session.connection().execute(row.values(document_id=document_id))
        keep_reserve(self._db)

    def refresh_statistics(self) -> None:
        """Until Postgres knows that a corpus is large, it scans all of it for each look-up."""
        if self._db.url.get_backend_name() == "postgresql":
            with self._db.read() as session:
                session.execute(text(_ANALYZE))

    def release(self, session: Session) -> Corpus:
        """Ends the lease. The caller publishes by changing the corpus in the same transaction."""
        self._renew(session)
        corpus = session.get_one(Corpus, self.corpus_id, populate_existing=True)
        corpus.writer = corpus.writer_expires = None
        return corpus

    def abandon(self) -> None:
        """Leaves the corpus as it was last published, or removes it if it is hidden."""
        is_hidden = self.undo()
        with self._write() as session:
            self.release(session)
            session.flush()
            if is_hidden:
                session.execute(delete(Corpus).filter_by(id=self.corpus_id))

    def undo(self) -> bool:
        """Takes back what is not published. True if that is all, since the corpus is hidden."""
        corpus = self.corpus()
        version = 0 if corpus.hidden else corpus.version
        while not version and self._drop_some_index():
            time.sleep(PAUSE_SECONDS)
        while self._drop_last_rows(version):
            time.sleep(PAUSE_SECONDS)
        replaced = select(DocumentRow.serial).filter_by(corpus_id=self.corpus_id)
        with self._db.read() as session:
            serials = list(session.scalars(replaced.where(DocumentRow.removed_in > version)))
        for some in chunked(serials, _ROWS_PER_STEP):
            with self.transaction() as session:
                self._set_removed_in(session, some, None)
        return corpus.hidden

    def _drop_some_index(self) -> bool:
        with self.transaction() as session:
            return text_index(session.connection(), self.corpus_id).drop_some()

    def _drop_last_rows(self, version: int) -> bool:
        """Rows past `version` are the last by serial. True if there may be more."""
        row = DocumentRow
        with self.transaction() as session:
            end = next_serial(session, self.corpus_id)
            own = (row.corpus_id == self.corpus_id) & (row.added_in > version)
            last = own & (row.serial >= end - _ROWS_PER_STEP)
            serials = one_step(session, last)
            if serials and version:  # or else the whole index is gone
                remove_from_index(session, self.corpus_id, serials)
            session.connection().execute(delete(row).where(own, row.serial.in_(serials)))
            return bool(serials)

    def _set_removed_in(self, session: Session, serials: list[int], version: int | None) -> None:
        rows = update(DocumentRow).filter_by(corpus_id=self.corpus_id).values(removed_in=version)
        for some in chunked(serials, _ROWS_PER_STEP):
            session.connection().execute(rows.where(DocumentRow.serial.in_(some)))

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        with self._write() as session:
            self._renew(session)
            yield session

    def _renew(self, session: Session) -> None:
        if not self.seize(session, self._is_mine):
            raise Problem(
                "conflict",
                "The corpus was deleted, or this upload stalled and lost its turn. "
                "Nothing of it was stored.",
            )

    def _renew_until(self, done: threading.Event) -> None:
        while not done.wait(self._lease_seconds / 3):
            with suppress(SQLAlchemyError), self._db.write() as session:
                self.seize(session, self._is_mine)


def sweep_corpora(db: Database) -> None:
    """Every unfinished upload or delete holds a lease, so a lapsed one marks all there is to do."""
    has_lapsed = Corpus.writer_expires < DatabaseClock()
    with db.read() as session:
        corpus_ids = session.scalars(select(Corpus.id).where(has_lapsed)).all()
    for corpus_id in corpus_ids:
        writer = Writer(db, corpus_id, _SWEEP_LEASE_SECONDS)
        with db.write() as session:
            is_seized = writer.seize(session, has_lapsed)
        if is_seized:
            with suppress(Problem):  # a delete took it from us, and finishes the work
                writer.abandon()
