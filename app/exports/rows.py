"""The files that a tagging gives back.

They are the uploaded rows with the `slda_` columns after their own, and Amazon Comprehend's tables.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Annotated, Any, get_args

import numpy as np
from fastapi import Query, Response
from numpy.typing import NDArray
from pydantic import Field
from sqlalchemy import select
from xlsxwriter import Workbook

from app.codebook.topic_words import WordRanker
from app.core.documents import Document
from app.core.notices import Notice, notice
from app.corpora.rows import in_version, read_batches, read_in_steps, to_document
from app.corpora.tables import Corpus, DocumentRow
from app.exports.layouts import DIGITS, AddedColumns, Layout
from app.exports.parquet import parquet_chunks
from app.exports.workbook import build_workbook, is_code
from app.http.access import Access, KeyScope
from app.http.download import (
    CHUNK_BYTES,
    Chunks,
    DecimalMark,
    DelimiterName,
    Download,
    Format,
    csv_chunks,
    documented,
)
from app.http.routing import Ctx, api_router
from app.models.routes import ModelReference
from app.models.store import ServedModel, serve
from app.readers.options import ReadAs
from app.tagging.filters import Matches, RowFilter, matching, tagging_route
from app.tagging.membership import Level
from app.tagging.tagging import Tagging

_ID = "slda_id"
_RENAMED_PREFIX = "uploaded_"
_WORKBOOKS = ("xlsx", "xls", "ods")
_SAMPLE_ROWS = 10_000
# JSON allows these inside a string, but many programs split lines at them.
_LINE_BREAKS = "\x85\u2028\u2029"


class AssignmentsQuery(RowFilter):
    format: Format = "csv"
    delimiter: DelimiterName = Field(
        "comma", description="For CSV. Where decimals have a comma, Excel expects `semicolon`."
    )
    decimal: DecimalMark = None
    layout: Layout = Field(
        "rows",
        description="`wide` adds a 0/1 column for each topic, and one for its tone. `long` has a "
        "row for each tag, with its passage.",
    )
    level: Level = Field(
        "topic", description="With `theme`, those columns and rows are one for each theme."
    )
    with_id: bool = Field(False, description="Adds `slda_id`, for rows whose id was generated.")


router = api_router("Exports")

_ANY: dict[str, Any] = {"response_class": Response, "responses": documented(*get_args(Format))}
_CSV: dict[str, Any] = {"response_class": Response, "responses": documented("csv")}


@tagging_route(router, "/assignments", **_ANY)
def export_assignments(tagging: Tagging, query: AssignmentsQuery) -> Response:
    """Every row and column that was uploaded, in order, and then the row's tags.

    `slda_tags` has them all, and `slda_topic`, `slda_name` and the other added columns describe
    the first. `slda_unsure` marks the rows that a person should check. A filter leaves only the
    tagged rows that pass it.
    """
    added = AddedColumns(tagging, query.layout, query.topic, query.sentiment, query.level)
    with_id = query.with_id or query.layout == "long"
    rows = TaggedRows(tagging, matching(tagging, query), added, with_id=with_id)
    warnings = rows.warnings()
    if query.format == "csv":
        chunks = csv_chunks(chain([rows.header], rows.cells()), query.delimiter, query.decimal)
    elif query.format == "jsonl":
        chunks = json_lines_chunks(rows.records())
    elif query.format == "parquet":
        chunks = parquet_chunks(rows.header, rows.cells)
    else:
        chunks, warnings = rows_workbook(tagging, rows)
    return Download(chunks, f"{tagging.id}-assignments", query.format, tagging.model.id, warnings)


@router.get("/models/{model_id}/topic-terms", **_CSV)
@Access(KeyScope.INFER)
def export_topic_terms(
    context: Ctx,
    model_id: ModelReference,
    top_n: Annotated[int, Query(ge=0, le=10**6, description="Per topic; 0 means all.")] = 10,
) -> Response:
    """`topic,term,weight`, the columns of Amazon Comprehend's `topic-terms.csv`."""
    model = serve(context, model_id)
    chunks = csv_chunks(_topic_terms(model, top_n), bom=False)
    return Download(chunks, "topic-terms", "csv", model.id)


@tagging_route(router, "/doc-topics", **_CSV)
def export_doc_topics(tagging: Tagging, query: RowFilter) -> Response:
    """`docname,topic,proportion`, the columns of Amazon Comprehend's `doc-topics.csv`.

    A document has a row for its top topic and for each other one of 1% or more.
    """
    matches = matching(tagging, query)
    chunks = csv_chunks(_doc_topics(tagging, matches), bom=False)
    warnings = [*tagging.warnings(), *matches.warnings]
    return Download(chunks, "doc-topics", "csv", tagging.model.id, warnings)


def _topic_terms(model: ServedModel, top_n: int) -> Iterator[tuple[Any, ...]]:
    yield "topic", "term", "weight"
    ranker = WordRanker(model.trained.parameters.beta, model.trained.word_counts)
    words = model.trained.pipeline.words
    for topic in range(len(model.codebook)):
        ranked = ranker.rank(topic, top_n or None)
        for word, weight in zip(ranked.ids.tolist(), ranked.probabilities.tolist(), strict=True):
            yield topic, words[word], float(f"{weight:.{DIGITS}g}")


def _doc_topics(tagging: Tagging, matches: Matches) -> Iterator[tuple[Any, ...]]:
    yield "docname", "topic", "proportion"
    table, starts = tagging.assignments, tagging.assignments.starts()
    for document, row in tagged_documents(tagging, matches):
        if row is not None:
            own = slice(starts[row], starts[row + 1])
            mix = zip(table.topics[own].tolist(), table.probabilities[own].tolist(), strict=True)
            yield from ((document.id, topic, round(share, DIGITS)) for topic, share in mix)


def tagged_documents(tagging: Tagging, matches: Matches) -> Iterator[tuple[Document, int | None]]:
    """The corpus as it is now, each document with its row of the assignments if it has one."""
    if matches.is_filtered:
        yield from _chosen_documents(tagging, np.flatnonzero(matches.rows))
        return
    table = tagging.assignments
    row_of = np.full(table.last_serial + 2, -1)  # the last entry stands for all later serials
    row_of[table.serials] = np.arange(len(table.serials))
    for documents in read_batches(tagging.context.db, tagging.corpus.id, tagging.corpus.version):
        rows = row_of.take(list(documents), mode="clip").tolist()
        for document, row in zip(documents.values(), rows, strict=True):
            yield document, None if row < 0 else row
    tagging.check_still_there()


def _chosen_documents(tagging: Tagging, rows: NDArray[np.intp]) -> Iterator[tuple[Document, int]]:
    row_of = dict(zip(tagging.assignments.serials[rows].tolist(), rows.tolist(), strict=True))
    query = select(DocumentRow.__table__).where(
        in_version(tagging.corpus.id, tagging.corpus.version)
    )
    for found in read_in_steps(tagging.context.db, query, list(row_of), in_order=True):
        yield to_document(found), row_of[found.serial]
    tagging.check_still_there()


class TaggedRows:
    def __init__(
        self, tagging: Tagging, matches: Matches, columns: AddedColumns, *, with_id: bool
    ) -> None:
        self._source, self._matches, self._with_id = tagging, matches, with_id
        self._columns = columns
        added = [*columns.names, _ID] if with_id else columns.names
        self._renamed = _make_way(tagging.corpus.columns, added)
        self.uploaded_header = [self._renamed.get(name, name) for name in tagging.corpus.columns]
        self.header = self.uploaded_header + added

    def warnings(self) -> list[Notice]:
        warnings = self._source.warnings() + self._matches.warnings
        if self._renamed:
            warnings.append(
                notice(
                    "columns_renamed",
                    "Uploaded columns that have the name of an added one now start with "
                    "{prefix!r}: {n_columns}.",
                    prefix=_RENAMED_PREFIX,
                    n_columns=len(self._renamed),
                )
            )
        return warnings

    def records(self) -> Iterator[dict[str, Any]]:
        """Each row with the cells that it had, which may be fewer than the header names."""
        for document, row in tagged_documents(self._source, self._matches):
            record = {self._renamed.get(name, name): cell for name, cell in document.cells.items()}
            own_id = {_ID: document.id} if self._with_id else {}
            for added in self._columns.of(document, row):
                yield record | added | own_id

    def cells(self) -> Iterator[list[Any]]:
        """Each row as a spreadsheet holds it, aligned with the header."""
        for record in map(self._columns.in_cells, self.records()):
            yield [record.get(name) for name in self.header]


def _make_way(uploaded: list[str], added: list[str]) -> dict[str, str]:
    """New names for uploaded columns that clash, as those of an earlier export do.

    The added columns keep theirs, since programs read them by name. Spreadsheets ignore case.
    """
    taken, reserved = {name.lower() for name in uploaded}, {name.lower() for name in added}
    renamed = {}
    for name in uploaded:
        if name.lower() in reserved:
            new = _RENAMED_PREFIX + name
            while new.lower() in taken:
                new = _RENAMED_PREFIX + new
            taken.add(new.lower())
            renamed[name] = new
    return renamed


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


def json_lines_chunks(records: Iterable[dict[str, Any]]) -> Chunks:
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    chunk = bytearray()
    for record in records:
        line = encode(record)
        for character in _LINE_BREAKS:
            line = line.replace(character, f"\\u{ord(character):04x}")
        chunk += f"{line}\n".encode()
        if len(chunk) >= CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)
