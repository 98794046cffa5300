from typing import Annotated

from fastapi import Path, Query, Request, Response
from sqlalchemy import select

from app.http.idempotency import Idempotent
from app.http.pagination import Page, Paging, paginate
from app.http.routing import Ctx, api_router, set_location
from app.models import creation, versions
from app.models.schemas import MetricsReply, ModelChange, ModelReply, ModelRequest
from app.models.store import find_model, model_reply, serve
from app.models.tables import Model

router = api_router("Models")

ModelReference = Annotated[
    str,
    Path(description="A model's id or an alias.", openapi_examples={"demo": {"value": "demo"}}),
]

WholeLineage = Annotated[bool, Query(description="All of its versions, not only this one.")]


@router.post("/models", status_code=202)
def create_model(
    context: Ctx, body: ModelRequest, key: Idempotent, request: Request, response: Response
) -> ModelReply:
    """Queues the training. Poll the model, or its job for progress."""
    model = creation.create_model(context, body, key)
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
    filters = {"corpus_id": corpus_id, "lineage_id": lineage_id, "superseded": superseded}
    query = select(Model).filter_by(**{k: v for k, v in filters.items() if v is not None})
    with context.db.read() as session:
        return paginate(session, query, Model.id, paging, model_reply)


@router.get("/models/{model_id}")
def get_model(context: Ctx, model_id: ModelReference) -> ModelReply:
    with context.db.read() as session:
        return model_reply(find_model(session, model_id))


@router.patch("/models/{model_id}")
def rename_model(
    context: Ctx, model_id: ModelReference, body: ModelChange, lineage: WholeLineage = False
) -> ModelReply:
    with context.db.write() as session:
        model = versions.lock_lineage(session, model_id)
        for version in versions.lock_versions(session, model.lineage_id) if lineage else [model]:
            version.name = body.name
        return model_reply(model)


@router.delete("/models/{model_id}", status_code=204)
def delete_model(context: Ctx, model_id: str, lineage: WholeLineage = False) -> None:
    """Deletes its batches too, and cancels its training. 409 while an alias or a job uses it."""
    versions.delete_model(context, model_id, lineage=lineage)


@router.get("/models/{model_id}/metrics")
def get_metrics(context: Ctx, model_id: ModelReference) -> MetricsReply:
    served = serve(context, model_id)
    with context.db.read() as session:
        stored_bytes = find_model(session, served.id).stored_bytes or 0
    metrics = served.trained.facts.metrics.model_dump()
    return MetricsReply(model_id=served.id, stored_bytes=stored_bytes, **metrics)
