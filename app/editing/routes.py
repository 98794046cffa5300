"""Asking for edits. Small ones are made in the request: a job's process takes longer to start."""

from collections.abc import Sequence
from functools import partial
from io import BytesIO
from threading import Semaphore

from fastapi import Request, Response
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.core.context import Context
from app.core.errors import Problem
from app.core.storage.blobs import delete_blobs, write_blob
from app.core.storage.columns import new_id
from app.core.storage.disk import empty_log
from app.corpora.tables import Corpus
from app.editing import history
from app.editing.inputs import refuse_unknown_ids
from app.editing.job import REQUEST, EditTask, make_version
from app.editing.schemas import AddTopic, Edit, EditsRequest, RowEdit, Split, Undo
from app.http.idempotency import IdempotencyKey, Idempotent
from app.http.routing import Ctx, api_router, set_location
from app.http.schemas import invalid
from app.jobs import queue
from app.models import versions
from app.models.creation import lock_usable_corpus
from app.models.erasing.tracking import (
    ErasedMeanwhile,
    ErasureCheck,
    living,
    record_sources,
    retry_after_erasures,
)
from app.models.routes import ModelReference
from app.models.schemas import ModelReply
from app.models.store import ServedModel, find_model, find_ready_model, model_reply, serve
from app.models.tables import MODEL_ID_PREFIX, Model
from app.tagging.tables import DocumentVector

router = api_router("Models")
# Work within these bounds takes a few seconds at most.
_MOST_DOCUMENTS, _MOST_TOKENS, _MOST_PROBABILITIES = 25_000, 3_000_000, 3_000_000
_MOST_TO_ENCODE = 500
_MOST_STEPS = 20  # not counting edits of rows, of which many are learned at once
_in_requests = Semaphore(2)  # more would starve serving, so they are queued


@router.post("/models/{model_id}/edits", status_code=202)
def edit_model(
    context: Ctx,
    model_id: ModelReference,
    body: EditsRequest,
    key: Idempotent,
    request: Request,
    response: Response,
) -> ModelReply:
    """Makes a new version, and leaves this one as it is. An edit is obeyed or refused.

    Only the current version can be edited, by one request at a time. Others get 409.
    Unless the corpus is large, the reply has already `succeeded`. Otherwise poll it.
    """
    model = _edit(context, model_id, body, key)
    set_location(request, response, f"/v1/models/{model.id}")
    return model


def _edit(
    context: Context, reference: str, request: EditsRequest, key: IdempotencyKey
) -> ModelReply:
    content = request.model_dump_json()
    with context.db.write() as session:
        if earlier := key.earlier(session, content):
            return model_reply(find_model(session, earlier))
        parent = find_ready_model(session, reference)
        versions.require_current(session, parent.lineage_id, parent.id)
        if former_id := _version_to_go_back_to(session, parent, request):
            key.record(session, content, former_id)
            return history.go_to(context, session, serve(context, former_id), parent.id)
        corpus = _corpus(session, parent, request)
    place = (corpus.id, corpus.version) if corpus else None
    task = EditTask(new_id(MODEL_ID_PREFIX), parent.id, place, request)
    if place:
        refuse_unknown_ids(context, place, request.edits)
    served = serve(context, parent.id)
    undo = task.undo(context, served)
    is_small = _is_small(context, served, corpus, undo.edits if undo else request.edits)
    if is_small and _in_requests.acquire(blocking=False):
        try:
            make = partial(_make_here, context, task, key)
            reply = retry_after_erasures(lambda: task.check(context.db), make)
        finally:
            _in_requests.release()
    else:
        reply = _queue(context, task, key)
    versions.prune(context, reply.lineage_id)
    return reply


def _version_to_go_back_to(session: Session, current: Model, request: EditsRequest) -> str | None:
    """An undo of the last request needs no new version, if the one before it is kept."""
    if isinstance(edit := request.edits[0], Undo) and edit.model_id == current.id:
        return session.scalar(select(Model.id).filter_by(id=current.parent_model_id))
    return None


def _queue(context: Context, task: EditTask, key: IdempotencyKey) -> ModelReply:
    """The request is one of the job's blobs, so its examples are deleted when the job ends."""
    content, job_id = task.request.model_dump_json(), new_id("job")
    write_blob(context.db.write, job_id, REQUEST, BytesIO(content.encode()))
    try:
        with context.db.write() as session:
            if not (earlier := key.earlier(session, content)):
                key.record(session, content, _add_version(session, task, job_id).id)
            return model_reply(find_model(session, earlier or task.model_id))
    except Problem:
        delete_blobs(context.db.write, job_id)
        raise


def _make_here(
    context: Context, task: EditTask, key: IdempotencyKey, check: ErasureCheck
) -> ModelReply:
    content = task.request.model_dump_json()
    version = make_version(context, context.db.write, task, lambda _: None)
    try:
        with context.db.write() as session:
            if not (earlier := key.earlier(session, content)):
                check.hold_corpora(session)
                model = _add_version(session, task, new_id("job"))
                check.hold_model(session)
                key.record(session, content, model.id)
                assert model.job is not None
                for name, value in {**queue.success(), "started_at": model.job.created_at}.items():
                    setattr(model.job, name, value)
                version.publish(session, model)
                session.flush()
            reply = model_reply(find_model(session, earlier or task.model_id))
    except (ErasedMeanwhile, Problem):
        delete_blobs(context.db.write, task.model_id)
        empty_log(context.db)
        raise
    if earlier:
        delete_blobs(context.db.write, task.model_id)
    return reply


def _corpus(session: Session, parent: Model, request: EditsRequest) -> Corpus | None:
    """None if the model has no rows here, and the edits need none."""
    own = session.get(Corpus, parent.corpus_id) if parent.corpus_id else None
    if own is not None and not own.hidden:
        if request.corpus_id not in (None, own.id):
            raise invalid("corpus_id", f"the model has its own, {own.id}. Retrain to move it.")
        return lock_usable_corpus(session, own.id)
    if request.corpus_id is not None:
        return lock_usable_corpus(session, request.corpus_id)
    for edit in request.edits:
        if isinstance(edit, Split | RowEdit | AddTopic):
            why = "its corpus is gone" if parent.corpus_id else "it was imported without any"
            raise Problem(
                "corpus_deleted",
                f"`{edit.op}` needs the model's documents, and {why}. "
                "Name some in the request's `corpus_id`, beside `edits`.",
                field="corpus_id",
            )
    return None


def _is_small(
    context: Context, parent: ServedModel, corpus: Corpus | None, edits: Sequence[Edit]
) -> bool:
    trained, size = parent.trained, corpus.n_documents if corpus else 0
    summary = trained.facts.summary
    n_trained = max(summary.n_training_documents or 1, 1)
    if corpus and summary.encoder:
        with context.db.read() as session:
            stored = select(func.count()).where(DocumentVector.corpus_id == corpus.id)
            n_encoded = session.scalar(stored) or 0
        n_distinct = size * n_trained / max(summary.n_documents or 1, 1)
        n_foreign = sum(
            len(edit.examples or ()) + len(edit.document_ids or ()) * (edit.corpus_id is not None)
            for edit in edits
            if isinstance(edit, AddTopic)
        )
        if max(n_distinct - n_encoded, 0) + n_foreign > _MOST_TO_ENCODE:
            return False
    n_named = sum(len(e.document_ids or ()) for e in edits if isinstance(e, RowEdit | AddTopic))
    return bool(
        max(size, n_named) <= _MOST_DOCUMENTS
        and size * trained.word_counts.sum() / n_trained <= _MOST_TOKENS
        and size * len(parent.codebook) <= _MOST_PROBABILITIES
        and sum(not isinstance(edit, RowEdit) for edit in edits) <= _MOST_STEPS
    )


def _add_version(session: Session, task: EditTask, job_id: str) -> Model:
    # The corpus first, as a retraining locks them, or the two could deadlock.
    corpus_id = lock_usable_corpus(session, task.corpus[0]).id if task.corpus else None
    parent = versions.lock_lineage(session, task.parent_id)
    versions.require_current(session, parent.lineage_id, parent.id)
    record_sources(session, parent.lineage_id, living(session, task.corpus_ids))
    job = queue.enqueue(
        session,
        "edit",
        task.model_id,
        corpus_id=corpus_id,
        model_id=parent.id,
        payload={"lineage_id": parent.lineage_id},
        job_id=job_id,
    )
    model = Model(
        id=task.model_id,
        name=task.request.name or parent.name,
        job=job,
        corpus_id=corpus_id or parent.corpus_id,
        corpus_version=task.corpus[1] if task.corpus else parent.corpus_version,
        settings=parent.settings,
        parent_model_id=parent.id,
        lineage_id=parent.lineage_id,
    )
    session.add(model)
    session.flush()
    return model
