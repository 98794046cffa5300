from typing import Annotated

from fastapi import Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from app.core.errors import quoted
from app.http.access import UPLOAD
from app.http.idempotency import Idempotent
from app.http.pagination import Page, Paging
from app.http.routing import Ctx, api_router, set_location, with_size_limit
from app.http.schemas import invalid
from app.models import service, transfer, versions
from app.models.schemas import MetricsReply, ModelChange, ModelReply, ModelRequest

router = api_router("Models")

ModelReference = Annotated[
    str,
    Path(description="A model's id or an alias.", openapi_examples={"demo": {"value": "demo"}}),
]

WholeLineage = Annotated[bool, Query(description="All of its versions, not only this one.")]

_FILE = {"type": "string", "format": "binary"}
_IMPORT_FORM = {
    "type": "object",
    "required": ["file"],
    "additionalProperties": False,
    "properties": {"file": _FILE, "name": {"type": "string", "maxLength": 200}},
}


@router.post("/models", status_code=202)
def create_model(
    context: Ctx, body: ModelRequest, key: Idempotent, request: Request, response: Response
) -> ModelReply:
    """Queues the training. Poll the model, or its job for progress."""
    model = service.create_model(context, body, key)
    set_location(request, response, f"/v1/models/{model.id}")
    return model


@router.get("/models")
def list_models(
    context: Ctx,
    paging: Paging,
    corpus_id: str | None = None,
    lineage_id: Annotated[str | None, Query(description="Only the versions of this model.")] = None,
    superseded: Annotated[
        bool | None, Query(description="False lists each model once, by its current version.")
    ] = None,
) -> Page[ModelReply]:
    """Newest first."""
    return service.list_models(
        context, paging, corpus_id=corpus_id, lineage_id=lineage_id, superseded=superseded
    )


@router.post(
    "/models/import",
    status_code=201,
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {"multipart/form-data": {"schema": _IMPORT_FORM}},
        }
    },
)
@UPLOAD
async def import_model(
    context: Ctx, key: Idempotent, request: Request, response: Response
) -> ModelReply:
    """Takes a file from `export`. The model infers at once, but has no corpus here."""
    bounded = with_size_limit(request, context.settings, "max_upload_bytes")
    async with bounded.form(max_files=1, max_fields=4) as form:
        if unknown := sorted(form.keys() - {"file", "name"}):
            raise invalid(quoted(unknown[0]), "unknown field. The fields are `file` and `name`.")
        upload, name = form.get("file"), form.get("name", "")
        if not isinstance(upload, UploadFile):
            raise invalid("file", "send the model as the multipart/form-data file `file`.")
        if not isinstance(name, str) or len(name) > 200:
            raise invalid("name", "send text of at most 200 characters.")
        model = await run_in_threadpool(
            transfer.import_model, context, upload.file, name or None, key
        )
    set_location(request, response, f"/v1/models/{model.id}")
    return model


@router.get("/models/{model_id}")
def get_model(context: Ctx, model_id: ModelReference) -> ModelReply:
    return service.get_model(context, model_id)


@router.patch("/models/{model_id}")
def rename_model(
    context: Ctx, model_id: ModelReference, body: ModelChange, lineage: WholeLineage = False
) -> ModelReply:
    return versions.rename_model(context, model_id, body.name, lineage=lineage)


@router.delete("/models/{model_id}", status_code=204)
def delete_model(
    context: Ctx,
    model_id: str,
    lineage: WholeLineage = False,
) -> None:
    """Deletes its batches too, and cancels its training. 409 while an alias or a job uses it."""
    versions.delete_model(context, model_id, lineage=lineage)


@router.get("/models/{model_id}/metrics")
def get_metrics(context: Ctx, model_id: ModelReference) -> MetricsReply:
    return service.get_metrics(context, model_id)


@router.get(
    "/models/{model_id}/export",
    response_class=Response,
    responses={200: {"content": {"application/zip": {"schema": _FILE}}}},
)
def export_model(context: Ctx, model_id: ModelReference) -> Response:
    """One file with the topics, their names and the text processing."""
    resolved, data = transfer.export_model(context, model_id)
    headers = {"Content-Disposition": f'attachment; filename="{resolved}.slda"'}
    return Response(data, headers=headers, media_type="application/zip")
