from typing import Annotated, Any

from fastapi import Path, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.corpora.routes import CorpusId
from app.corpora.writer import in_turn
from app.erasure import service
from app.erasure.schemas import ErasureReply, ErasureRequest, ErasuresReply
from app.http.routing import Ctx, api_router

router = api_router("Corpora")

_Ticket = Annotated[str, Path(openapi_examples={"demo": {"value": "T-1002"}})]
_BY_A_JOB: dict[int | str, dict[str, Any]] = {
    202: {"model": ErasureReply, "description": "The rows are gone, and `job_id` does the rest."}
}


@router.delete("/corpora/{corpus_id}", status_code=204)
def delete_corpus(context: Ctx, corpus_id: str) -> None:
    """Its models still infer, and keep their words. Refused while a job is using it."""
    service.delete_corpus(context, corpus_id)


@router.post("/corpora/{corpus_id}/erasures", responses=_BY_A_JOB)
async def erase_documents(
    context: Ctx, request: Request, response: Response, corpus_id: CorpusId, body: ErasureRequest
) -> ErasureReply:
    """Erases rows for good, and from every model whatever only they held. It is safe to repeat.

    Other rows keep their ids and topics.
    """
    ids = [str(each) for each in body.document_ids]
    if body.dry_run:
        return await run_in_threadpool(service.try_erasure, context, corpus_id, ids)
    return _answer(response, await in_turn(request, lambda: service.erase(context, corpus_id, ids)))


@router.get("/corpora/{corpus_id}/erasures")
def get_erasures(context: Ctx, corpus_id: CorpusId) -> ErasuresReply:
    """Whether all of its erasures are finished."""
    return service.get_erasures(context, corpus_id)


@router.delete("/corpora/{corpus_id}/documents/{document_id:path}", responses=_BY_A_JOB)
async def erase_document(
    context: Ctx, request: Request, response: Response, corpus_id: CorpusId, document_id: _Ticket
) -> ErasureReply:
    """An erasure of one id, which must exist."""
    reply = await in_turn(request, lambda: service.erase_one(context, corpus_id, document_id))
    return _answer(response, reply)


def _answer(response: Response, reply: ErasureReply) -> ErasureReply:
    response.status_code = 200 if reply.is_finished else 202
    return reply
