"""Erasing rows, and deleting a corpus."""

import time

from sqlalchemy import insert, select

from app.core.context import Context
from app.core.errors import Problem, quoted
from app.core.storage.disk import room_to_delete
from app.core.storage.wiping import owe_wipe
from app.corpora.rows import find_corpus
from app.corpora.service import find_ready_corpus
from app.corpora.writer import Writer
from app.erasure import pending, records
from app.erasure.finding import RowsToErase, describe_rows, find_rows
from app.erasure.finishing import blank_listed_rows, finish, wipe_files
from app.erasure.schemas import ErasureReply, ErasuresReply
from app.erasure.statistics import sample_again
from app.jobs import queue
from app.jobs.tables import UNFINISHED, Job
from app.models.erased import ErasedRow
from app.tagging.blanking import drop_assignments_of_deleted_corpora

_REQUEST_SECONDS = 15.0  # then a job takes over


class _OutOfTime(Exception):
    pass


def erase(context: Context, corpus_id: str, ids: list[str]) -> ErasureReply:
    """Raises `Busy`. One transaction lists the rows, and from then on a crash only delays it."""
    db, deadline, found = context.db, time.monotonic() + _REQUEST_SECONDS, RowsToErase([], [])
    find_ready_corpus(context, corpus_id)
    with db.read() as session:  # its files may hold the rows, and cannot be changed
        queue.refuse_if_in_use(
            session, "corpus", (Job.corpus_id == corpus_id) & (Job.kind == "upload")
        )

    def list_rows(writer: Writer) -> None:
        nonlocal found
        found = find_rows(db, writer.corpus(), ids)
        with writer.transaction() as session:
            listed = set(session.scalars(select(ErasedRow.serial).filter_by(corpus_id=corpus_id)))
            if new := [{"corpus_id": corpus_id, "serial": s} for s in {*found.serials} - listed]:
                session.connection().execute(insert(ErasedRow), new)

    def pace() -> None:
        if time.monotonic() > deadline:
            raise _OutOfTime

    job_id = None
    with room_to_delete(db):
        blank_listed_rows(context, corpus_id, list_rows)
        try:
            finish(context, corpus_id, pace)
        except _OutOfTime:
            job_id = pending.queue_job(db, corpus_id)
        wipe_files(db)
    return ErasureReply(
        corpus_id=corpus_id,
        n_documents=find_ready_corpus(context, corpus_id).n_documents,
        is_finished=job_id is None,
        job_id=job_id,
        n_erased=len(found.serials),
        unknown_ids=found.unknown_ids,
    )


def try_erasure(context: Context, corpus_id: str, ids: list[str]) -> ErasureReply:
    corpus = find_ready_corpus(context, corpus_id)
    found = find_rows(context.db, corpus, ids)
    n_current, first = describe_rows(context.db, corpus, found.serials)
    return ErasureReply(
        corpus_id=corpus_id,
        n_documents=corpus.n_documents - n_current,
        is_finished=False,
        n_erased=len(found.serials),
        unknown_ids=found.unknown_ids,
        documents=first,
    )


def erase_one(context: Context, corpus_id: str, document_id: str) -> ErasureReply:
    reply = erase(context, corpus_id, [document_id])
    if reply.unknown_ids:
        raise Problem("not_found", f"The corpus has no document {quoted(document_id)}.")
    return reply


def get_erasures(context: Context, corpus_id: str) -> ErasuresReply:
    with context.db.read() as session:
        corpus = find_corpus(session, corpus_id)
        job = pending.last_job(session, corpus_id)
        return ErasuresReply(
            corpus_id=corpus_id,
            n_documents=corpus.n_documents,
            is_finished=not pending.is_pending(session, corpus_id),
            job_id=job.id if job and job.status in UNFINISHED else None,
        )


def delete_corpus(context: Context, corpus_id: str) -> None:
    db = context.db
    writer = Writer(db, corpus_id, context.settings.job_lease_seconds)
    with room_to_delete(db):
        with db.write() as session:
            corpus = find_corpus(session, corpus_id, lock=True)
            queue.refuse_if_in_use(session, "corpus", Job.corpus_id == corpus_id)
            if pending.is_pending(session, corpus_id):  # its other rows tell which words may stay
                raise Problem("in_use", "Rows of this corpus are being erased. Try again shortly.")
            corpus.hidden = True
            records.clear_messages(session, corpus)
            records.clear_searches(session, corpus_id, range(corpus.version + 1))
            writer.seize(session)
        owe_wipe(db)
        records.clear_listed_passages(db, corpus_id)
        writer.abandon()
        records.drop_leftovers(db, corpus_id)
        drop_assignments_of_deleted_corpora(db)
        sample_again(db)
        wipe_files(db)
