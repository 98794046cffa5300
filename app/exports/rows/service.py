"""The files that a model or a batch gives back."""

from collections.abc import Callable
from itertools import chain, islice

from xlsxwriter import Workbook

from app.core.notices import Notice
from app.corpora.tables import Corpus
from app.exports.rows import comprehend
from app.exports.rows.excel_cells import is_code
from app.exports.rows.json_lines import json_lines_chunks
from app.exports.rows.schemas import AssignmentsQuery
from app.exports.rows.tagged_rows import TaggedRows
from app.exports.rows.workbook import build_workbook
from app.http.delimited import csv_chunks
from app.http.download import Chunks, Download
from app.models.store import ServedModel
from app.readers.options import ReadAs
from app.tagging.filters import RowFilter, matching
from app.tagging.tagging import Tagging

_WORKBOOKS = ("xlsx", "xls", "ods")
_SAMPLE_ROWS = 10_000


def assignments(tagging: Tagging, query: AssignmentsQuery) -> Download:
    rows = TaggedRows(tagging, matching(tagging, query), with_id=query.with_id)
    warnings = rows.warnings()
    if query.format == "csv":
        chunks = csv_chunks(chain([rows.header], rows.cells()), query.delimiter, query.decimal)
    elif query.format == "jsonl":
        chunks = json_lines_chunks(rows.records())
    else:
        chunks, warnings = rows_workbook(tagging, rows)
    return Download(chunks, f"{tagging.id}-assignments", query.format, tagging.model.id, warnings)


def rows_workbook(
    tagging: Tagging, rows: TaggedRows, add_first_sheets: Callable[[Workbook], None] | None = None
) -> tuple[Chunks, list[Notice]]:
    dates, numbers = _typed_columns(tagging.corpus, rows)
    return build_workbook(
        rows.header,
        rows.cells(),
        rows.warnings(),
        date_columns=dates,
        number_columns=numbers,
        add_first_sheets=add_first_sheets,
    )


def topic_terms(model: ServedModel, top_n: int) -> Download:
    chunks = csv_chunks(comprehend.topic_terms(model, top_n), bom=False)
    return Download(chunks, "topic-terms", "csv", model.id)


def doc_topics(tagging: Tagging, query: RowFilter) -> Download:
    matches = matching(tagging, query)
    chunks = csv_chunks(comprehend.doc_topics(tagging, matches), bom=False)
    warnings = [*tagging.warnings(), *matches.warnings]
    return Download(chunks, "doc-topics", "csv", tagging.model.id, warnings)


def _typed_columns(corpus: Corpus, rows: TaggedRows) -> tuple[set[str], set[str]]:
    """Those whose text may go into Excel as dates, and as numbers.

    This is for cells that were stored without their kind. Ids and texts stay text, and so does
    a column of codes: beside 01234, the postcode 12345 is no number either.
    """
    read_as = ReadAs.model_validate(corpus.read_as)
    others = set(rows.uploaded_header) - {read_as.id_column, *read_as.text_columns}
    if read_as.format not in _WORKBOOKS:
        return others if read_as.format == "parquet" else others & {read_as.date_column}, set()
    sample = islice(rows.records(), _SAMPLE_ROWS)
    return others, others - {name for row in sample for name, cell in row.items() if is_code(cell)}
