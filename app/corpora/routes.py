import re
from dataclasses import asdict, dataclass
from typing import Annotated, Any

from fastapi import Depends, Header, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.openapi.models import Example
from sqlalchemy import or_, select

from app.core.context import Context
from app.corpora import listing, service
from app.corpora.columns import describe_columns
from app.corpora.preview import PreviewReply, PreviewRequest, preview
from app.corpora.rows import find_corpus
from app.corpora.schemas import (
    ColumnsReply,
    CorpusReply,
    DocumentReply,
    DryRunReply,
    OnDuplicate,
    OnRepeat,
    UploadReply,
)
from app.corpora.service import find_ready_corpus
from app.corpora.tables import Corpus
from app.corpora.upload.receiving import receive, upload_bodies
from app.corpora.writer import in_turn
from app.http.access import UPLOAD, Access, KeyScope
from app.http.idempotency import Idempotent
from app.http.pagination import Page, Paging, paginate
from app.http.routing import Ctx, api_router, json_reply, set_location
from app.jobs.tables import Job

router = api_router("Corpora")

CorpusId = Annotated[str, Path(openapi_examples={"demo": {"value": "cor_demo"}})]
_A_TICKET: dict[str, Example] = {"demo": {"value": "T-1001"}}
DocumentId = Annotated[str, Query(alias="id", openapi_examples=_A_TICKET)]
DocumentPath = Annotated[str, Path(openapi_examples=_A_TICKET)]

_UPLOAD_REPLIES: dict[int | str, dict[str, Any]] = {
    200: {"model": DryRunReply, "description": "With `dry_run`: how it would be read."},
    202: {"model": UploadReply, "description": "With `Prefer: respond-async`: follow `job_id`."},
}


@dataclass
class UploadQuery:
    dry_run: Annotated[bool | None, Query(description="As the body's field.")] = None
    on_duplicate_id: Annotated[OnDuplicate | None, Query(description="As the body's field.")] = None
    on_repeated_row: Annotated[OnRepeat | None, Query(description="As the body's field.")] = None


@dataclass
class UploadRequest:
    request: Request
    key: Idempotent
    query: Annotated[UploadQuery, Depends()]
    prefer: Annotated[
        str | None,
        Header(alias="Prefer", description="`respond-async` has a job read the upload."),
    ] = None


@router.post(
    "/corpora",
    status_code=201,
    response_model=UploadReply,
    responses=_UPLOAD_REPLIES,
    openapi_extra=upload_bodies("tickets"),
)
@UPLOAD
async def create_corpus(context: Ctx, asked: Annotated[UploadRequest, Depends()]) -> Response:
    """Upload documents as JSON, or files as a form. All of them are stored, or none."""
    return await _upload(context, asked, None)


@router.get("/corpora")
def list_corpora(context: Ctx, paging: Paging) -> Page[CorpusReply]:
    """Newest first."""
    # A failed upload is left out. It can still be fetched by id, for the cause.
    is_under_way = Corpus.job.has(Job.status.in_(("queued", "running")))
    query = select(Corpus).where(~Corpus.hidden, or_(Corpus.version > 0, is_under_way))
    with context.db.read() as session:
        return paginate(session, query, Corpus.id, paging, CorpusReply.model_validate)


@router.get("/corpora/{corpus_id}")
def get_corpus(context: Ctx, corpus_id: CorpusId) -> CorpusReply:
    with context.db.read() as session:
        return CorpusReply.model_validate(find_corpus(session, corpus_id))


@router.get("/corpora/{corpus_id}/columns")
def list_columns(context: Ctx, corpus_id: CorpusId) -> ColumnsReply:
    """Each column's role, and whether it suits grouping a trend."""
    return describe_columns(context, find_ready_corpus(context, corpus_id))


@router.get("/corpora/{corpus_id}/documents", response_model=listing.DocumentsPage)
def list_documents(
    context: Ctx,
    corpus_id: CorpusId,
    paging: Paging,
    asked: Annotated[listing.DocumentFilter, Depends()],
) -> Response:
    """In the order of upload. A page of very long documents may hold fewer than `limit`."""
    return json_reply(listing.list_documents(context, corpus_id, paging, asked))


@router.post(
    "/corpora/{corpus_id}/documents",
    status_code=201,
    response_model=UploadReply,
    responses=_UPLOAD_REPLIES,
    openapi_extra=upload_bodies(),
)
@UPLOAD
async def append_documents(
    context: Ctx, corpus_id: CorpusId, asked: Annotated[UploadRequest, Depends()]
) -> Response:
    """Add to a corpus. Files are read as its first upload was, unless a field says otherwise."""
    await run_in_threadpool(service.find_ready_corpus, context, corpus_id)
    return await _upload(context, asked, corpus_id)


@router.get("/corpora/{corpus_id}/documents/{document_id:path}", response_model=DocumentReply)
def get_document(context: Ctx, corpus_id: CorpusId, document_id: DocumentPath) -> Response:
    """The id may hold slashes. Percent-encode `#`, `?` and `%`."""
    return json_reply(service.get_document(context, corpus_id, document_id))


@router.get("/corpora/{corpus_id}/document", response_model=DocumentReply)
def find_document(context: Ctx, corpus_id: CorpusId, document_id: DocumentId) -> Response:
    """One document, by any id. Browsers and proxies rewrite a path that holds `.` or `..`."""
    return json_reply(service.get_document(context, corpus_id, document_id))


@router.post("/preview")
@Access(KeyScope.READ)
def preview_text(context: Ctx, body: PreviewRequest) -> PreviewReply:
    """The tokens that training on these documents would see. Nothing is stored."""
    return preview(body, context.settings)


async def _upload(context: Context, asked: UploadRequest, corpus_id: str | None) -> Response:
    request = asked.request
    given = {name: value for name, value in asdict(asked.query).items() if value is not None}
    async with receive(request, context.settings, given) as upload:
        if upload.manifest.fields.dry_run:
            report = await run_in_threadpool(service.try_upload, context, upload, corpus_id)
            return json_reply(report.model_dump(mode="json"))
        is_async = bool(re.search(r"\brespond-async\b", asked.prefer or "", re.IGNORECASE))
        take = service.queue_upload if is_async else service.store_upload
        reply = await in_turn(request, lambda: take(context, upload, corpus_id, asked.key))
    response = json_reply(reply.model_dump(mode="json"))
    response.status_code = 202 if is_async else 201
    if is_async:
        response.headers["Preference-Applied"] = "respond-async"
    set_location(request, response, f"/v1/corpora/{reply.id}")
    return response
