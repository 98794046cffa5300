from functools import partial

from app.findings.report.content import Report, gather
from app.findings.report.html.page import page
from app.findings.report.schemas import ReportQuery
from app.findings.report.workbook.summaries import add_summaries
from app.findings.subjects.service import new_subjects
from app.tagging.assignments.source import Source
from app.tagging.exploring.filters import RowFilter, matching
from app.tagging.exports.download import Chunks, Download
from app.tagging.exports.service import rows_workbook
from app.tagging.exports.tagged_rows import TaggedRows


def download_report(source: Source, query: ReportQuery, first: str | None = None) -> Download:
    report = gather(source, query, new_subjects(source, first, query.time_zone))
    chunks = report_file(report, query.format)
    return Download(chunks, f"{source.id}-report", query.format, source.model.id, source.warnings())


def report_file(report: Report, kind: str) -> Chunks:
    """It is whole before the first chunk is read, so any failure comes before a reply starts."""
    source = report.source
    if kind == "html":
        return (chunk for chunk in [page(report)])
    rows = TaggedRows(source, matching(source, RowFilter()), with_id=False)
    return rows_workbook(source, rows, partial(add_summaries, report))[0]
