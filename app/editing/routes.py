from typing import Annotated

from fastapi import Body, Request, Response

from app.editing import history, service
from app.editing.schemas import EditsRequest, HistoryReply, RestoreRequest
from app.http.idempotency import Idempotent
from app.http.routing import Ctx, api_router, set_location
from app.models.routes import ModelReference
from app.models.schemas import ModelReply

router = api_router("Models")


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
    model = service.edit_model(context, model_id, body, key)
    set_location(request, response, f"/v1/models/{model.id}")
    return model


@router.get("/models/{model_id}/history")
def get_history(context: Ctx, model_id: ModelReference) -> HistoryReply:
    """The edits that led to the model, oldest first and in one page."""
    return history.get_history(context, model_id)


@router.post("/models/{model_id}/restore")
def restore_model(
    context: Ctx,
    model_id: ModelReference,
    body: Annotated[RestoreRequest, Body(default_factory=RestoreRequest)],
) -> ModelReply:
    """Makes this version the current one of its lineage, to go back or branch. No alias moves."""
    return history.restore(context, model_id, body.expected_model_id)
