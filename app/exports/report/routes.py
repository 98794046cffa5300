from typing import Annotated, Any

from fastapi import Query, Response

from app.exports.report.schemas import ModelReportQuery, ReportQuery
from app.exports.report.service import download_report
from app.http.download import documented
from app.http.pending import PENDING
from app.http.routing import Ctx, api_router
from app.models.routes import ModelReference
from app.tagging.tagging import batch_tagging, model_tagging

router = api_router("Findings")

_FILE: dict[str, Any] = {
    "response_class": Response,
    "responses": documented("html", "xlsx") | PENDING,
}


@router.get("/models/{model_id}/report", **_FILE)
def get_report(
    context: Ctx, model_id: ModelReference, query: Annotated[ModelReportQuery, Query()]
) -> Response:
    """The findings in sentences and charts, as one file. The workbook also has the tagged rows.

    While new subjects are being searched for, it answers 202: ask again.
    """
    return download_report(
        model_tagging(context, model_id, latest=query.latest), query, query.first
    )


@router.get("/batches/{batch_id}/report", **_FILE)
def get_batch_report(
    context: Ctx, batch_id: str, query: Annotated[ReportQuery, Query()]
) -> Response:
    """As a model's report. What is new, and what rose or fell, is against the model's corpus."""
    return download_report(batch_tagging(context, batch_id), query)
