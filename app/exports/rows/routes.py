from typing import Annotated, Any

from fastapi import Query, Response

from app.exports.rows import service
from app.exports.rows.schemas import (
    AssignmentsQuery,
    ModelAssignmentsQuery,
    ModelDocTopicsQuery,
)
from app.http.access import Access, KeyScope
from app.http.download import documented
from app.http.routing import Ctx, api_router
from app.models.routes import ModelReference
from app.models.store import serve
from app.tagging.filters import RowFilter
from app.tagging.tagging import batch_tagging, model_tagging

router = api_router("Exports")

_ANY: dict[str, Any] = {"response_class": Response, "responses": documented("csv", "xlsx", "jsonl")}
_CSV: dict[str, Any] = {"response_class": Response, "responses": documented("csv")}


@router.get("/models/{model_id}/assignments", **_ANY)
def export_assignments(
    context: Ctx, model_id: ModelReference, query: Annotated[ModelAssignmentsQuery, Query()]
) -> Response:
    """Every row and column that was uploaded, in order, and then the row's top topic.

    The added columns are `slda_topic`, `slda_name`, `slda_theme`, `slda_probability`,
    `slda_evidence`, `slda_fit`, `slda_status` and `slda_unsure`, which marks the tags that a
    person should check. A filter leaves only the tagged rows that pass it.
    """
    return service.assignments(model_tagging(context, model_id, latest=query.latest), query)


@router.get("/batches/{batch_id}/assignments", **_ANY)
def export_batch_assignments(
    context: Ctx, batch_id: str, query: Annotated[AssignmentsQuery, Query()]
) -> Response:
    """As a model's assignments, for the corpus that the batch tagged."""
    return service.assignments(batch_tagging(context, batch_id), query)


@router.get("/models/{model_id}/topic-terms", **_CSV)
@Access(KeyScope.INFER)
def export_topic_terms(
    context: Ctx,
    model_id: ModelReference,
    top_n: Annotated[int, Query(ge=0, le=10**6, description="Per topic; 0 means all.")] = 10,
) -> Response:
    """`topic,term,weight`, the columns of Amazon Comprehend's `topic-terms.csv`."""
    return service.topic_terms(serve(context, model_id), top_n)


@router.get("/models/{model_id}/doc-topics", **_CSV)
def export_doc_topics(
    context: Ctx, model_id: ModelReference, query: Annotated[ModelDocTopicsQuery, Query()]
) -> Response:
    """`docname,topic,proportion`, the columns of Amazon Comprehend's `doc-topics.csv`.

    A document has a row for its top topic and for each other one of 1% or more.
    """
    return service.doc_topics(model_tagging(context, model_id, latest=query.latest), query)


@router.get("/batches/{batch_id}/doc-topics", **_CSV)
def export_batch_doc_topics(
    context: Ctx, batch_id: str, query: Annotated[RowFilter, Query()]
) -> Response:
    """As a model's `doc-topics`, for the corpus that the batch tagged."""
    return service.doc_topics(batch_tagging(context, batch_id), query)
