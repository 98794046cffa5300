"""The report as a file."""

from functools import partial

from fastapi import Response

from app.exports.layouts import AddedColumns, Layout
from app.exports.report.content import Report, ReportQuery, gather
from app.exports.report.masked_rows import MaskedRows
from app.exports.report.page import page
from app.exports.report.workbook import add_summaries
from app.exports.rows import rows_workbook
from app.http.download import Chunks, Download, documented
from app.http.pending import PENDING
from app.http.routing import api_router
from app.tagging.filters import matching, tagging_route
from app.tagging.tagging import Tagging

router = api_router("Findings")


@tagging_route(
    router, "/report", response_class=Response, responses=documented("html", "xlsx") | PENDING
)
def get_report(tagging: Tagging, query: ReportQuery) -> Response:
    """Complaints, praise and other findings, as one file. The workbook also has the tagged rows.

    While new subjects are being searched for, it answers 202: ask again.
    """
    report = gather(tagging, query)
    chunks, name = report_file(report, query.format), f"{tagging.id}-report"
    return Download(chunks, name, query.format, tagging.model.id, tagging.warnings())


def report_file(report: Report, kind: str) -> Chunks:
    """It is whole before the first chunk is read, so any failure comes before a reply starts."""
    tagging = report.tagging
    if kind == "html":
        return (chunk for chunk in [page(report)])
    layout: Layout = "wide" if tagging.has_several else "rows"
    matches = matching(tagging, report.query, by_tags=False)
    rows = MaskedRows(tagging, matches, AddedColumns(tagging, layout))
    return rows_workbook(tagging, rows, partial(add_summaries, report))[0]
