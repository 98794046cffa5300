"""Asking for a search for K, and listing and deleting searches."""

from fastapi import Request, Response
from sqlalchemy import delete, select

from app.core.context import Context
from app.core.storage.columns import new_id
from app.core.storage.database import find
from app.core.storage.disk import room_to_delete
from app.encoders.choice import check_allowed
from app.http.idempotency import IdempotencyKey, Idempotent
from app.http.pagination import Page, Paging, paginate
from app.http.routing import Ctx, api_router, set_location
from app.jobs import queue
from app.jobs.tables import Job
from app.models.creation import check_size, lock_usable_corpus
from app.training.searches.schemas import SearchReply, SearchRequest
from app.training.searches.tables import Search

router = api_router("Searches")

_OWN = ("id", "status", "job_id", "error", "corpus_id", "corpus_version", "created_at")


@router.post("/searches", status_code=202)
def create_search(
    context: Ctx, body: SearchRequest, key: Idempotent, request: Request, response: Response
) -> SearchReply:
    """Queues one job that trains at each K on one split, and recommends a K. It keeps no model."""
    search = _create_search(context, body, key)
    set_location(request, response, f"/v1/searches/{search.id}")
    return search


@router.get("/searches")
def list_searches(context: Ctx, paging: Paging, corpus_id: str | None = None) -> Page[SearchReply]:
    """Newest first."""
    query = select(Search) if corpus_id is None else select(Search).filter_by(corpus_id=corpus_id)
    with context.db.read() as session:
        return paginate(session, query, Search.id, paging, _reply)


@router.get("/searches/{search_id}")
def get_search(context: Ctx, search_id: str) -> SearchReply:
    with context.db.read() as session:
        return _reply(find(session, Search, search_id))


@router.delete("/searches/{search_id}", status_code=204)
def delete_search(context: Ctx, search_id: str) -> None:
    """Cancels its job, if that has not finished."""
    with room_to_delete(context.db), context.db.write() as session:
        # The job's row first, as the job itself locks them, or the two could deadlock.
        queue.cancel(session, Job.id == find(session, Search, search_id).job_id)
        session.execute(delete(Search).filter_by(id=search_id))


def _create_search(context: Context, request: SearchRequest, key: IdempotencyKey) -> SearchReply:
    check_size(context.settings, max(request.n_topics), request.preprocessing)
    check_allowed(context.settings, request.embedding)
    content = request.model_dump_json()
    with context.db.write() as session:
        if earlier := key.earlier(session, content):
            return _reply(find(session, Search, earlier))
        corpus = lock_usable_corpus(session, request.corpus_id)
        search_id = new_id("sea")
        search = Search(
            id=search_id,
            job=queue.enqueue(session, "search", search_id, corpus_id=corpus.id),
            corpus_id=corpus.id,
            corpus_version=corpus.version,
            settings=request.model_dump(mode="json", exclude={"corpus_id"}),
        )
        session.add(search)
        key.record(session, content, search_id)
        session.flush()
        return _reply(search)


def _reply(search: Search) -> SearchReply:
    values = {name: getattr(search, name) for name in _OWN}
    if search.result.get("n_training_documents") is not None:  # the encoder has been chosen
        values["embedding"] = (search.result.get("encoder") or {}).get("name")
    return SearchReply.model_validate({**search.settings, **search.result, **values})
