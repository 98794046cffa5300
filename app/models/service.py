"""Asking for a model, and listing models."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.core.context import Context
from app.core.errors import Problem
from app.core.limits import Limits
from app.core.storage.columns import new_id
from app.corpora.rows import find_corpus
from app.corpora.tables import Corpus
from app.http.idempotency import NO_KEY, IdempotencyKey
from app.http.pagination import Page, PageRequest, paginate
from app.jobs import queue
from app.models.forgetting.sources import record_training
from app.models.schemas import MetricsReply, ModelReply, ModelRequest
from app.models.steering import resolve_settings
from app.models.store import find_model, find_ready_model, serve, start_lineage
from app.models.tables import MODEL_ID_PREFIX, Model
from app.text.options import Preprocessing

_OF_VERSIONS = ("parent_model_id", "lineage_id", "superseded", "current_model_id")


def create_model(
    context: Context, request: ModelRequest, key: IdempotencyKey = NO_KEY
) -> ModelReply:
    content = request.model_dump_json(exclude_unset=True)
    with context.db.write() as session:
        if earlier := key.earlier(session, content):
            return model_reply(find_model(session, earlier))
        corpus = lock_usable_corpus(session, request.corpus_id)
    settings = resolve_settings(context, request, corpus)
    n_topics = settings["n_topics"] or len(request.seed_words) + 1
    check_size(context.settings, n_topics, request.preprocessing)
    base_id = settings["base_model_id"]
    with context.db.write() as session:  # much may have happened while the labels were read
        if earlier := key.earlier(session, content):
            return model_reply(find_model(session, earlier))
        lock_usable_corpus(session, corpus.id)
        if base_id is not None:
            find_ready_model(session, base_id, lock=True)
        model_id = new_id(MODEL_ID_PREFIX)
        job = queue.enqueue(session, "train", model_id, corpus_id=corpus.id, model_id=base_id)
        model = Model(
            id=model_id,
            lineage_id=start_lineage(session, model_id),
            name=request.name,
            job=job,
            corpus_id=corpus.id,
            corpus_version=corpus.version,
            settings=settings,
        )
        session.add(model)
        record_training(session, model_id, corpus.id, base_id)
        key.record(session, content, model_id)
        session.flush()
        return model_reply(model)


def lock_usable_corpus(session: Session, corpus_id: str) -> Corpus:
    """The corpus that a new job will read, which cannot be deleted before the job is queued."""
    corpus = find_corpus(session, corpus_id, lock=True)
    queue.require_success(corpus, "corpus", corpus.id)
    if not corpus.n_documents:
        raise Problem("unusable_corpus", "The corpus has no documents.", field="corpus_id")
    return corpus


def check_size(limits: Limits, n_topics: int, preprocessing: Preprocessing) -> None:
    if n_topics > limits.max_topics:
        raise limits.exceeded("max_topics", f"`n_topics`, {n_topics:,},", field="n_topics")
    if (preprocessing.max_vocabulary or 0) > limits.max_vocabulary:
        field = "preprocessing.max_vocabulary"
        raise limits.exceeded("max_vocabulary", f"`{field}`", field=field)


def model_reply(model: Model) -> ModelReply:
    own = ("id", "name", "status", "job_id", "error", "corpus_id", "corpus_version", "created_at")
    values = {name: getattr(model, name) for name in (*own, *_OF_VERSIONS)}
    return ModelReply.model_validate({**model.settings, **model.summary, **values})


def list_models(
    context: Context, paging: PageRequest, **filters: str | bool | None
) -> Page[ModelReply]:
    given = {column: value for column, value in filters.items() if value is not None}
    query = select(Model).filter_by(**given)
    with context.db.read() as session:
        return paginate(session, query, Model.id, paging, model_reply)


def get_model(context: Context, reference: str) -> ModelReply:
    with context.db.read() as session:
        return model_reply(find_model(session, reference))


def get_metrics(context: Context, reference: str) -> MetricsReply:
    served = serve(context, reference)
    with context.db.read() as session:
        stored_bytes = find_model(session, served.id).stored_bytes or 0
    metrics = served.trained.facts.metrics.model_dump()
    return MetricsReply(model_id=served.id, stored_bytes=stored_bytes, **metrics)
