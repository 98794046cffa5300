from fastapi import Request, Response

from app.editing import service
from app.http.idempotency import Idempotent
from app.http.routing import Ctx, api_router, set_location
from app.models.edits.schemas import EditsRequest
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

    Unless the corpus is large, the reply has already `succeeded`. Otherwise poll it.
    """
    model = service.edit_model(context, model_id, body, key)
    set_location(request, response, f"/v1/models/{model.id}")
    return model
