from functools import partial

from app.analysis.subjects.service import new_subjects
from app.exports.report.content import Report, gather
from app.exports.report.page import page
from app.exports.report.schemas import ReportQuery
from app.exports.report.workbook.summaries import add_summaries
from app.exports.rows.service import rows_workbook
from app.exports.rows.tagged_rows import TaggedRows
from app.http.download import Chunks, Download
from app.tagging.filters import RowFilter, matching
from app.tagging.tagging import Tagging


def download_report(tagging: Tagging, query: ReportQuery, first: str | None = None) -> Download:
    report = gather(tagging, query, new_subjects(tagging, first, query.time_zone))
    chunks = report_file(report, query.format)
    return Download(
        chunks, f"{tagging.id}-report", query.format, tagging.model.id, tagging.warnings()
    )


def report_file(report: Report, kind: str) -> Chunks:
    """It is whole before the first chunk is read, so any failure comes before a reply starts."""
    tagging = report.tagging
    if kind == "html":
        return (chunk for chunk in [page(report)])
    rows = TaggedRows(tagging, matching(tagging, RowFilter()), with_id=False)
    return rows_workbook(tagging, rows, partial(add_summaries, report))[0]
