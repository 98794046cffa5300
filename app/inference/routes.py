from fastapi import Response

from app.http.access import Access, KeyScope
from app.http.routing import Ctx, api_router
from app.inference import labels, service
from app.inference.schemas import (
    EvaluateReply,
    EvaluateRequest,
    InferReply,
    InferRequest,
    LabelsReply,
    LabelsRequest,
)
from app.models.routes import ModelReference

router = api_router("Inference")


@router.post("/models/{model_id}/infer", response_model=InferReply)
@Access(KeyScope.INFER, "inference", is_direct=True)
async def infer(context: Ctx, model_id: ModelReference, body: InferRequest) -> Response:
    """Each document's topics, in input order. An answer does not depend on the rest of a batch."""
    return await service.infer(context, model_id, body)


@router.post("/models/{model_id}/labels", response_model=LabelsReply)
@Access(KeyScope.INFER, "inference")
def label_words(context: Ctx, model_id: ModelReference, body: LabelsRequest) -> Response:
    """Every word, with offsets such that `text[start:end]` is the word as written."""
    return Response(labels.label(context, model_id, body), media_type="application/json")


@router.post("/models/{model_id}/evaluate")
@Access(KeyScope.INFER, "inference")
def evaluate(context: Ctx, model_id: ModelReference, body: EvaluateRequest) -> EvaluateReply:
    """Perplexity and vocabulary coverage on held-out text of your own."""
    return service.evaluate(context, model_id, body)
