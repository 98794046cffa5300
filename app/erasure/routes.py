from typing import Annotated

from fastapi import Path, Request

from app.corpora.routes import CorpusId
from app.corpora.turns import in_turn
from app.erasure import service
from app.erasure.schemas import ErasureReply, ErasureRequest, ErasuresReply
from app.http.routing import Ctx, api_router

router = api_router("Corpora")

_Ticket = Annotated[str, Path(openapi_examples={"demo": {"value": "T-1002"}})]


@router.delete("/corpora/{corpus_id}", status_code=204)
def delete_corpus(context: Ctx, corpus_id: str) -> None:
    """Its models still infer, and keep their words. Refused while a job is using it."""
    service.delete_corpus(context, corpus_id)


@router.post("/corpora/{corpus_id}/erasures")
async def erase_documents(
    context: Ctx, request: Request, corpus_id: CorpusId, body: ErasureRequest
) -> ErasureReply:
    """Erases rows for good, with every version of them. It is safe to repeat.

    Other rows keep their ids and topics. Trainings and batches in progress start again.
    """
    ids = [str(each) for each in body.document_ids]
    return await in_turn(request, lambda: service.erase(context, corpus_id, ids))


@router.get("/corpora/{corpus_id}/erasures")
def get_erasures(context: Ctx, corpus_id: CorpusId) -> ErasuresReply:
    """The models that learned from rows which have been erased."""
    return service.get_erasures(context, corpus_id)


@router.delete("/corpora/{corpus_id}/documents/{document_id:path}")
async def erase_document(
    context: Ctx, request: Request, corpus_id: CorpusId, document_id: _Ticket
) -> ErasureReply:
    """An erasure of one id, which must exist."""
    return await in_turn(request, lambda: service.erase_one(context, corpus_id, document_id))
