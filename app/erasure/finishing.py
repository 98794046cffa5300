"""The steps of an erasure, once its rows are listed in `erased_rows`. Each is safe to repeat."""

import time
from collections.abc import Callable

from sqlalchemy import delete, select

from app.core.context import Context
from app.core.storage.database import Database
from app.core.storage.disk import PAUSE_SECONDS
from app.core.storage.wiping import owe_wipe, wipe
from app.corpora.rows import one_step
from app.corpora.search.index import text_index
from app.corpora.tables import Corpus, DocumentRow
from app.corpora.writer import Writer
from app.erasure import models, records
from app.erasure.losses import Losses
from app.erasure.rows import blank_rows
from app.erasure.statistics import sample_again
from app.exports.rows.scratch import sweep_scratch
from app.models.erased import ErasedRow
from app.models.forgetting.survivors import Pace, Survivors
from app.models.forgetting.traces import TraceReader
from app.tagging.blanking import blank_assignments

_ROWS_PER_STEP = 1_000


def blank_listed_rows(
    context: Context, corpus_id: str, list_rows: Callable[[Writer], None] = lambda _: None
) -> None:
    """As the corpus's one writer, so it raises `Busy`. `list_rows` may add to the list first."""
    db, row = context.db, DocumentRow
    writer = Writer(db, corpus_id, context.settings.job_lease_seconds)
    is_dirty = writer.take_turn()
    with writer.holding():
        if is_dirty:
            writer.undo()
        list_rows(writer)
        left = listed_serials(db, corpus_id, is_blank=False)
        while left:
            with writer.transaction() as session:
                last = (row.corpus_id == corpus_id) & row.serial.in_(left[-_ROWS_PER_STEP:])
                corpus, some = session.get_one(Corpus, corpus_id), one_step(session, last)
                blanked = blank_rows(session, corpus, some)
                records.clear_messages(session, corpus)
                records.clear_searches(session, corpus_id, blanked.versions)
                records.clear_jobs(session, corpus_id, blanked.ids)
            del left[-len(some) :]
            time.sleep(PAUSE_SECONDS)
        with db.write() as session:
            writer.release(session)


def finish(context: Context, corpus_id: str, pace: Pace) -> None:
    """Clears everything else of the rows that are blank. Uploads and erasures go on meanwhile."""
    db = context.db
    if serials := listed_serials(db, corpus_id, is_blank=True):
        _purge_index(db, corpus_id)
        records.drop_leftovers(db, corpus_id)
        blank_assignments(db, corpus_id)
        models.forget_rows(db, corpus_id, serials, pace)
        survivors = Survivors(db, TraceReader(), [corpus_id], pace)
        records.reword_typed(db, corpus_id, Losses(db, corpus_id, serials, survivors))
        sample_again(db)
    models.forget_unseen_rows(db, corpus_id, pace)
    time.sleep(context.lookups.ttl)  # until no replica answers from a model as it was
    owe_wipe(db)  # once the list is empty, nothing else would tell the sweep
    for start in range(0, len(serials), _ROWS_PER_STEP):
        some = ErasedRow.serial.in_(serials[start : start + _ROWS_PER_STEP])
        with db.write() as session:
            session.execute(delete(ErasedRow).filter_by(corpus_id=corpus_id).where(some))


def wipe_files(db: Database) -> None:
    sweep_scratch()
    wipe(db)


def listed_serials(db: Database, corpus_id: str, *, is_blank: bool) -> list[int]:
    query = select(ErasedRow.serial).filter_by(corpus_id=corpus_id).order_by(ErasedRow.serial)
    with db.read() as session:
        return list(session.scalars(query.where(ErasedRow.held.is_not(None) == is_blank)))


def _purge_index(db: Database, corpus_id: str) -> None:
    has_more = True
    while has_more:
        with db.write() as session:
            has_more = text_index(session.connection(), corpus_id).purge_some()
        time.sleep(PAUSE_SECONDS)
