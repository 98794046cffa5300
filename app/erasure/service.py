"""Erasing rows, and deleting a corpus."""

import time

from sqlalchemy.orm import Session

from app.core.context import Context
from app.core.errors import Problem, quoted
from app.core.storage.disk import PAUSE_SECONDS, empty_log, give_back_room, room_to_delete
from app.corpora.rows import find_corpus, one_step
from app.corpora.search.index import text_index
from app.corpora.service import find_ready_corpus
from app.corpora.tables import Corpus, DocumentRow
from app.corpora.writer import Writer
from app.erasure import models, records
from app.erasure.assignments import drop_assignments_of_deleted_corpora
from app.erasure.finding import find_rows
from app.erasure.rows import blank_rows
from app.erasure.schemas import ErasureReply, ErasuresReply
from app.jobs import queue
from app.jobs.tables import Job
from app.tagging.assignments.blanking import blank_assignments
from app.tagging.exports.scratch import sweep_scratch

_ROWS_PER_STEP = 1_000
_STILL_HELD = (
    "Models that learned from the erased rows can still hold their words, phrases, names and "
    "boilerplate, in the vocabulary, in topics' names and in what edits taught them. A retraining "
    "drops these, but keeps labels and what people typed. Retrain each model, move its aliases, "
    "then delete it with all of its versions and any exported file."
)
_STILL_LOGGED = (
    "A long read, such as a backup, kept the database's log from being emptied, so the live files "
    "may still have the text. Send this request again when it has ended."
)


def erase(context: Context, corpus_id: str, ids: list[str]) -> ErasureReply:
    """Raises `Busy`. Each step is whole, and the same request finishes what a crash cut short."""
    db = context.db
    find_ready_corpus(context, corpus_id)
    with db.read() as session:  # its files may hold the rows, and cannot be changed
        queue.refuse_if_in_use(
            session, "corpus", (Job.corpus_id == corpus_id) & (Job.kind == "upload")
        )
    writer = Writer(db, corpus_id, context.settings.job_lease_seconds)
    with room_to_delete(db):
        is_dirty = writer.take_turn()
        with writer.holding():
            if is_dirty:
                writer.undo()
            found = find_rows(db, writer.corpus(), ids)
            left = list(found.serials)
            while left:
                with writer.transaction() as session:
                    n_erased = _erase_last(session, corpus_id, left[-_ROWS_PER_STEP:])
                del left[-n_erased:]
                time.sleep(PAUSE_SECONDS)
            if writer.corpus().n_erased:
                _purge(context, writer)
            with db.write() as session:
                writer.release(session)
        is_wiped = _wipe(context)
    state = get_erasures(context, corpus_id)
    state.warnings += [] if is_wiped else [_STILL_LOGGED]
    return ErasureReply(**dict(state), n_erased=len(found.serials), unknown_ids=found.unknown_ids)


def erase_one(context: Context, corpus_id: str, document_id: str) -> ErasureReply:
    reply = erase(context, corpus_id, [document_id])
    if reply.unknown_ids:
        raise Problem("not_found", f"The corpus has no document {quoted(document_id)}.")
    return reply


def get_erasures(context: Context, corpus_id: str) -> ErasuresReply:
    with context.db.read() as session:
        corpus = find_corpus(session, corpus_id)
        to_retrain = models.to_retrain(session, corpus_id)
    return ErasuresReply(
        corpus_id=corpus_id,
        n_documents=corpus.n_documents,
        models_to_retrain=to_retrain,
        warnings=[_STILL_HELD] if to_retrain else [],
    )


def delete_corpus(context: Context, corpus_id: str) -> None:
    db = context.db
    writer = Writer(db, corpus_id, context.settings.job_lease_seconds)
    with room_to_delete(db):
        with db.write() as session:
            corpus = find_corpus(session, corpus_id, lock=True)
            queue.refuse_if_in_use(session, "corpus", Job.corpus_id == corpus_id)
            corpus.hidden = True
            records.clear_messages(session, corpus)
            records.clear_searches(session, corpus_id, range(corpus.version + 1))
            writer.seize(session)
        writer.abandon()
        records.drop_leftovers(db, corpus_id)
        drop_assignments_of_deleted_corpora(db)
        _wipe(context)


def _erase_last(session: Session, corpus_id: str, serials: list[int]) -> int:
    """As many as make one step, and says how many."""
    corpus, row = session.get_one(Corpus, corpus_id), DocumentRow
    some = one_step(session, (row.corpus_id == corpus_id) & row.serial.in_(serials))
    versions = {version for span in set(blank_rows(session, corpus, some)) for version in span}
    affected = models.learned_from(session, corpus_id, versions)
    records.restart_jobs(session, corpus_id, [model.id for model in affected])
    session.flush()
    session.expire_all()  # a training may have succeeded just before it could be stopped
    models.mark(session, corpus_id, models.learned_from(session, corpus_id, versions))
    records.clear_messages(session, corpus)
    records.clear_searches(session, corpus_id, versions)
    return len(some)


def _purge(context: Context, writer: Writer) -> None:
    has_more = True
    while has_more:
        with writer.transaction() as session:
            has_more = text_index(session.connection(), writer.corpus_id).purge_some()
        time.sleep(PAUSE_SECONDS)
    records.drop_leftovers(context.db, writer.corpus_id)
    blank_assignments(context.db, writer.corpus_id)


def _wipe(context: Context) -> bool:
    """What is left in files. False if some of it has to stay for now."""
    sweep_scratch()
    give_back_room(context.db)
    return empty_log(context.db)
