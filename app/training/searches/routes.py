from fastapi import Request, Response

from app.http.idempotency import Idempotent
from app.http.pagination import Page, Paging
from app.http.routing import Ctx, api_router, set_location
from app.training.searches import service
from app.training.searches.schemas import SearchReply, SearchRequest

router = api_router("Searches")


@router.post("/searches", status_code=202)
def create_search(
    context: Ctx, body: SearchRequest, key: Idempotent, request: Request, response: Response
) -> SearchReply:
    """Queues one job that trains at each K on one split, and recommends a K. It keeps no model."""
    search = service.create_search(context, body, key)
    set_location(request, response, f"/v1/searches/{search.id}")
    return search


@router.get("/searches")
def list_searches(context: Ctx, paging: Paging, corpus_id: str | None = None) -> Page[SearchReply]:
    """Newest first."""
    return service.list_searches(context, paging, corpus_id)


@router.get("/searches/{search_id}")
def get_search(context: Ctx, search_id: str) -> SearchReply:
    return service.get_search(context, search_id)


@router.delete("/searches/{search_id}", status_code=204)
def delete_search(context: Ctx, search_id: str) -> None:
    """Cancels its job, if that has not finished."""
    service.delete_search(context, search_id)
