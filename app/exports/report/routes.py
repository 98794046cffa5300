from fastapi import Response

from app.analysis.subjects.service import new_subjects
from app.exports.report.content import gather
from app.exports.report.schemas import ReportQuery
from app.exports.report.service import report_file
from app.http.download import Download, documented
from app.http.pending import PENDING
from app.http.routing import api_router
from app.tagging.routing import tagging_route
from app.tagging.tagging import Tagging

router = api_router("Findings")


@tagging_route(
    router, "/report", response_class=Response, responses=documented("html", "xlsx") | PENDING
)
def get_report(tagging: Tagging, query: ReportQuery) -> Response:
    """The findings in sentences and charts, as one file. The workbook also has the tagged rows.

    While new subjects are being searched for, it answers 202: ask again.
    """
    report = gather(tagging, query, new_subjects(tagging, query.first, query.time_zone))
    chunks, name = report_file(report, query.format), f"{tagging.id}-report"
    return Download(chunks, name, query.format, tagging.model.id, tagging.warnings())
