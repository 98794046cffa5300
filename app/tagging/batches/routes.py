from fastapi import Request, Response

from app.http.idempotency import Idempotent
from app.http.pagination import Page, Paging
from app.http.routing import Ctx, api_router, set_location
from app.models.routes import ModelReference
from app.tagging.batches import service
from app.tagging.batches.schemas import BatchReply, BatchRequest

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
    batch = service.create_batch(context, model_id, body, key)
    set_location(request, response, f"/v1/batches/{batch.id}")
    return batch


@router.get("/models/{model_id}/batches")
def list_model_batches(context: Ctx, model_id: ModelReference, paging: Paging) -> Page[BatchReply]:
    """Those of all of the model's versions, newest first."""
    return service.list_batches(context, paging, model_id, None)


@router.get("/batches")
def list_batches(
    context: Ctx, paging: Paging, model_id: str | None = None, corpus_id: str | None = None
) -> Page[BatchReply]:
    """Newest first."""
    return service.list_batches(context, paging, model_id, corpus_id)


@router.get("/batches/{batch_id}")
def get_batch(context: Ctx, batch_id: str) -> BatchReply:
    return service.get_batch(context, batch_id)


@router.delete("/batches/{batch_id}", status_code=204)
def delete_batch(context: Ctx, batch_id: str) -> None:
    """Cancels its job, if that has not finished."""
    service.delete_batch(context, batch_id)
