from functools import partial

from app.exports.report.content import Report
from app.exports.report.page import page
from app.exports.report.workbook.summaries import add_summaries
from app.exports.rows.tagged_rows import TaggedRows, rows_workbook
from app.http.download import Chunks
from app.tagging.filters import RowFilter, matching


def report_file(report: Report, kind: str) -> Chunks:
    """It is whole before the first chunk is read, so any failure comes before a reply starts."""
    tagging = report.tagging
    if kind == "html":
        return (chunk for chunk in [page(report)])
    rows = TaggedRows(tagging, matching(tagging, RowFilter()), with_id=False)
    return rows_workbook(tagging, rows, partial(add_summaries, report))[0]
