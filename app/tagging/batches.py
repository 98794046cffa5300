"""Batches, by which a model keeps a corpus other than its own tagged."""

from datetime import datetime

from fastapi import Request, Response
from pydantic import ConfigDict, Field
from sqlalchemy import delete, select

from app.core.context import Context
from app.core.errors import ProblemDetails
from app.core.storage.blobs import delete_blobs
from app.core.storage.columns import new_id
from app.core.storage.database import find
from app.core.storage.disk import room_to_delete
from app.http.idempotency import IdempotencyKey, Idempotent
from app.http.pagination import Page, Paging, paginate
from app.http.routing import Ctx, api_router, set_location
from app.http.schemas import RequestBody, Warned
from app.jobs import queue
from app.jobs.tables import Job, Status
from app.models.creation import lock_usable_corpus
from app.models.routes import ModelReference
from app.models.store import find_model, find_ready_model
from app.models.tables import Batch, Model
from app.models.versions import lock_lineage
from app.tagging.parts import drop_unused_parts


class BatchRequest(RequestBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"corpus_id": "cor_demo"}]})

    corpus_id: str


class BatchReply(Warned):
    id: str
    status: Status
    job_id: str
    error: ProblemDetails | None
    model_id: str = Field(description="The version whose tags it has now.")
    follows_edits: bool = Field(
        description="True if it was asked of the current version. It then moves with every edit, "
        "undo and restore. One that was asked of a superseded version stays with that."
    )
    corpus_id: str
    corpus_version: int = Field(description="When it was made. Later rows are tagged as they come.")
    created_at: datetime


router = api_router("Batches")


@router.post("/models/{model_id}/batches", status_code=202)
def create_batch(
    context: Ctx,
    model_id: ModelReference,
    body: BatchRequest,
    key: Idempotent,
    request: Request,
    response: Response,
) -> BatchReply:
    """Queues the tagging of any corpus. The batch then follows its appends, and the edits."""
    batch = _create_batch(context, model_id, body, key)
    set_location(request, response, f"/v1/batches/{batch.id}")
    return batch


@router.get("/models/{model_id}/batches")
def list_model_batches(context: Ctx, model_id: ModelReference, paging: Paging) -> Page[BatchReply]:
    """Those of all of the model's versions, newest first."""
    return list_batches(context, paging, model_id)


@router.get("/batches")
def list_batches(
    context: Ctx, paging: Paging, model_id: str | None = None, corpus_id: str | None = None
) -> Page[BatchReply]:
    """Newest first."""
    query = select(Batch) if corpus_id is None else select(Batch).filter_by(corpus_id=corpus_id)
    with context.db.read() as session:
        if model_id is not None:
            lineage_id = find_model(session, model_id).lineage_id
            versions = select(Model.id).filter_by(lineage_id=lineage_id)
            query = query.where(Batch.model_id.in_(versions))
        return paginate(session, query, Batch.id, paging, BatchReply.model_validate)


@router.get("/batches/{batch_id}")
def get_batch(context: Ctx, batch_id: str) -> BatchReply:
    with context.db.read() as session:
        return BatchReply.model_validate(find(session, Batch, batch_id))


@router.delete("/batches/{batch_id}", status_code=204)
def delete_batch(context: Ctx, batch_id: str) -> None:
    """Cancels its job, if that has not finished."""
    with room_to_delete(context.db):
        with context.db.write() as session:
            queue.cancel(session, Job.id == find(session, Batch, batch_id).job_id)
            session.execute(delete(Batch).filter_by(id=batch_id))
        delete_blobs(context.db.write, batch_id)
        drop_unused_parts(context.db)


def _create_batch(
    context: Context, reference: str, request: BatchRequest, key: IdempotencyKey
) -> BatchReply:
    content = request.model_dump_json()
    with context.db.write() as session:
        if earlier := key.earlier(session, content):
            return BatchReply.model_validate(find(session, Batch, earlier))
        # The corpus first, as a retraining locks them, or the two could deadlock.
        corpus = lock_usable_corpus(session, request.corpus_id)
        model = find_ready_model(session, lock_lineage(session, reference).id)
        batch_id = new_id("bat")
        batch = Batch(
            id=batch_id,
            job=queue.enqueue(session, "batch", batch_id, corpus_id=corpus.id, model_id=model.id),
            model_id=model.id,
            follows_edits=not model.superseded,
            corpus_id=corpus.id,
            corpus_version=corpus.version,
        )
        session.add(batch)
        key.record(session, content, batch_id)
        session.flush()
        return BatchReply.model_validate(batch)
