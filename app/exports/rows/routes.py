"""The files that a tagging gives back: the uploaded rows, and Amazon Comprehend's two tables."""

from collections.abc import Iterator
from itertools import chain
from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import Field

from app.codebook.topic_words import WordRanker
from app.exports.rows.tagged_rows import (
    DIGITS,
    TaggedRows,
    json_lines_chunks,
    rows_workbook,
    tagged_documents,
)
from app.http.access import Access, KeyScope
from app.http.delimited import DecimalMark, DelimiterName, csv_chunks
from app.http.download import Download, Format, documented
from app.http.routing import Ctx, api_router
from app.models.routes import ModelReference
from app.models.store import ServedModel, serve
from app.tagging.filters import Matches, RowFilter, matching
from app.tagging.routing import tagging_route
from app.tagging.tagging import Tagging


class AssignmentsQuery(RowFilter):
    format: Format = "csv"
    delimiter: DelimiterName = Field(
        "comma", description="For CSV. Where decimals have a comma, Excel expects `semicolon`."
    )
    decimal: DecimalMark = None
    with_id: bool = Field(False, description="Adds `slda_id`, for rows whose id was generated.")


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
    rows = TaggedRows(tagging, matching(tagging, query), with_id=query.with_id)
    warnings = rows.warnings()
    if query.format == "csv":
        chunks = csv_chunks(chain([rows.header], rows.cells()), query.delimiter, query.decimal)
    elif query.format == "jsonl":
        chunks = json_lines_chunks(rows.records())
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
