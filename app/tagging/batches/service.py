"""Asking a model to tag a corpus, and listing and deleting the results."""

from sqlalchemy import delete, select

from app.core.context import Context
from app.core.storage.blobs import delete_blobs
from app.core.storage.columns import new_id
from app.core.storage.database import find
from app.core.storage.disk import room_to_delete
from app.http.idempotency import IdempotencyKey
from app.http.pagination import Page, PageRequest, paginate
from app.jobs import queue
from app.jobs.tables import Job
from app.models.batches import Batch
from app.models.service import lock_usable_corpus
from app.models.store import find_model, find_ready_model
from app.models.tables import Model
from app.models.versions import lock_lineage
from app.tagging.batches.schemas import BatchReply, BatchRequest
from app.tagging.parts import drop_unused_parts


def create_batch(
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


def list_batches(
    context: Context, paging: PageRequest, reference: str | None, corpus_id: str | None
) -> Page[BatchReply]:
    query = select(Batch) if corpus_id is None else select(Batch).filter_by(corpus_id=corpus_id)
    with context.db.read() as session:
        if reference is not None:
            lineage_id = find_model(session, reference).lineage_id
            versions = select(Model.id).filter_by(lineage_id=lineage_id)
            query = query.where(Batch.model_id.in_(versions))
        return paginate(session, query, Batch.id, paging, BatchReply.model_validate)


def get_batch(context: Context, batch_id: str) -> BatchReply:
    with context.db.read() as session:
        return BatchReply.model_validate(find(session, Batch, batch_id))


def delete_batch(context: Context, batch_id: str) -> None:
    with room_to_delete(context.db):
        with context.db.write() as session:
            queue.cancel(session, Job.id == find(session, Batch, batch_id).job_id)
            session.execute(delete(Batch).filter_by(id=batch_id))
        delete_blobs(context.db.write, batch_id)
        drop_unused_parts(context.db)
