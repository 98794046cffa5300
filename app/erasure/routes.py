"""Erasing rows, and deleting a corpus."""

import time
from typing import Annotated, Any

from fastapi import Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import ConfigDict, Field, StringConstraints
from sqlalchemy import insert, select

from app.core.context import Context
from app.core.documents import MAX_ID_CHARS
from app.core.errors import Problem, quoted
from app.core.storage.disk import owe_wipe, room_to_delete
from app.corpora.routes import CorpusId
from app.corpora.rows import find_corpus
from app.corpora.service import find_ready_corpus
from app.corpora.writer import Writer, in_turn
from app.erasure import records
from app.erasure.job import blank_listed_rows, finish, is_pending, last_job, queue_job, wipe_files
from app.erasure.rows import RowsToErase, RowToErase, describe_rows, find_rows
from app.http.routing import Ctx, api_router
from app.http.schemas import RequestBody, Warned
from app.jobs import queue
from app.jobs.tables import UNFINISHED, Job
from app.models.erasing.tracking import ErasedRow
from app.tagging.blanking import drop_assignments_of_deleted_corpora
from app.watches.erasing import delete_alerts

router = api_router("Corpora")

_Ticket = Annotated[str, Path(openapi_examples={"demo": {"value": "T-1002"}})]
_REQUEST_SECONDS = 15.0  # then a job takes over


class ErasureRequest(RequestBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"document_ids": ["T-1003"]}]})

    document_ids: list[Annotated[str, StringConstraints(max_length=MAX_ID_CHARS)] | int] = Field(
        min_length=1,
        max_length=10_000,
        description="An id stands for all of its versions, passages and answers.",
    )
    dry_run: bool = Field(False, description="Only tell what would be erased.")


class ErasuresReply(Warned):
    corpus_id: str
    n_documents: int = Field(description="Those that the corpus has left.")
    is_finished: bool = Field(description="Whether every model has lost what only the rows held.")
    job_id: str | None = Field(None, description="The job that is finishing it, if one is.")
    models_to_retrain: list[str] = Field([], description="Always empty: no model needs it.")


class ErasureReply(ErasuresReply):
    n_erased: int = Field(description="Rows, with each replaced version and each passage.")
    unknown_ids: list[str] = Field(description="No row has them: mistyped, or erased before.")
    documents: list[RowToErase] = Field(
        [], description="With `dry_run`, the first 50 that would go."
    )


_BY_A_JOB: dict[int | str, dict[str, Any]] = {
    202: {"model": ErasureReply, "description": "The rows are gone, and `job_id` does the rest."}
}


@router.delete("/corpora/{corpus_id}", status_code=204)
def delete_corpus(context: Ctx, corpus_id: str) -> None:
    """Its models still infer, and keep their words. Refused while a job is using it."""
    db = context.db
    writer = Writer(db, corpus_id, context.settings.job_lease_seconds)
    with room_to_delete(db):
        with db.write() as session:
            corpus = find_corpus(session, corpus_id, lock=True)
            queue.refuse_if_in_use(session, "corpus", Job.corpus_id == corpus_id)
            if is_pending(session, corpus_id):  # its other rows tell which words may stay
                raise Problem("in_use", "Rows of this corpus are being erased. Try again shortly.")
            corpus.hidden = True
            records.clear_messages(session, corpus)
            records.clear_searches(session, corpus_id, range(corpus.version + 1))
            delete_alerts(session, corpus_id)
            writer.seize(session)
        owe_wipe(db)
        records.clear_listed_passages(db, corpus_id)
        writer.abandon()
        records.drop_leftovers(db, corpus_id)
        drop_assignments_of_deleted_corpora(db)
        records.refresh_statistics(db)
        wipe_files(db)


@router.post("/corpora/{corpus_id}/erasures", responses=_BY_A_JOB)
async def erase_documents(
    context: Ctx, request: Request, response: Response, corpus_id: CorpusId, body: ErasureRequest
) -> ErasureReply:
    """Erases rows for good, and from every model whatever only they held. It is safe to repeat.

    Other rows keep their ids and topics.
    """
    ids = [str(each) for each in body.document_ids]
    if body.dry_run:
        return await run_in_threadpool(_dry_run, context, corpus_id, ids)
    return await in_turn(request, lambda: _erase(context, response, corpus_id, ids))


@router.get("/corpora/{corpus_id}/erasures")
def get_erasures(context: Ctx, corpus_id: CorpusId) -> ErasuresReply:
    """Whether all of its erasures are finished."""
    with context.db.read() as session:
        corpus = find_corpus(session, corpus_id)
        job = last_job(session, corpus_id)
        return ErasuresReply(
            corpus_id=corpus_id,
            n_documents=corpus.n_documents,
            is_finished=not is_pending(session, corpus_id),
            job_id=job.id if job and job.status in UNFINISHED else None,
        )


@router.delete("/corpora/{corpus_id}/documents/{document_id:path}", responses=_BY_A_JOB)
async def erase_document(
    context: Ctx, request: Request, response: Response, corpus_id: CorpusId, document_id: _Ticket
) -> ErasureReply:
    """An erasure of one id, which must exist."""
    reply = await in_turn(request, lambda: _erase(context, response, corpus_id, [document_id]))
    if reply.unknown_ids:
        raise Problem("not_found", f"The corpus has no document {quoted(document_id)}.")
    return reply


class _OutOfTime(Exception):
    pass


def _erase(context: Context, response: Response, corpus_id: str, ids: list[str]) -> ErasureReply:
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

    def check_time() -> None:
        if time.monotonic() > deadline:
            raise _OutOfTime

    job_id = None
    with room_to_delete(db):
        blank_listed_rows(context, corpus_id, list_rows)
        try:
            finish(context, corpus_id, check_time)
        except _OutOfTime:
            job_id, response.status_code = queue_job(db, corpus_id), 202
        wipe_files(db)
    return ErasureReply(
        corpus_id=corpus_id,
        n_documents=find_ready_corpus(context, corpus_id).n_documents,
        is_finished=job_id is None,
        job_id=job_id,
        n_erased=len(found.serials),
        unknown_ids=found.unknown_ids,
    )


def _dry_run(context: Context, corpus_id: str, ids: list[str]) -> ErasureReply:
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
