from typing import Annotated, Any

from fastapi import Query, Response

from app.exports.rows import service
from app.exports.rows.schemas import AssignmentsQuery
from app.http.access import Access, KeyScope
from app.http.download import documented
from app.http.routing import Ctx, api_router
from app.models.routes import ModelReference
from app.models.store import serve
from app.tagging.filters import RowFilter
from app.tagging.routing import tagging_route
from app.tagging.tagging import Tagging

router = api_router("Exports")

_ANY: dict[str, Any] = {"response_class": Response, "responses": documented("csv", "xlsx", "jsonl")}
_CSV: dict[str, Any] = {"response_class": Response, "responses": documented("csv")}


@tagging_route(router, "/assignments", **_ANY)
def export_assignments(tagging: Tagging, query: AssignmentsQuery) -> Response:
    """Every row and column that was uploaded, in order, and then the row's tag.

    The added columns are `slda_topic`, `slda_name`, `slda_theme`, `slda_probability`,
    `slda_evidence`, `slda_fit`, `slda_status` and `slda_unsure`, which marks the tags that a
    person should check. A filter leaves only the tagged rows that pass it.
    """
    return service.assignments(tagging, query)


@router.get("/models/{model_id}/topic-terms", **_CSV)
@Access(KeyScope.INFER)
def export_topic_terms(
    context: Ctx,
    model_id: ModelReference,
    top_n: Annotated[int, Query(ge=0, le=10**6, description="Per topic; 0 means all.")] = 10,
) -> Response:
    """`topic,term,weight`, the columns of Amazon Comprehend's `topic-terms.csv`."""
    return service.topic_terms(serve(context, model_id), top_n)


@tagging_route(router, "/doc-topics", **_CSV)
def export_doc_topics(tagging: Tagging, query: RowFilter) -> Response:
    """`docname,topic,proportion`, the columns of Amazon Comprehend's `doc-topics.csv`.

    A document has a row for its top topic and for each other one of 1% or more.
    """
    return service.doc_topics(tagging, query)
