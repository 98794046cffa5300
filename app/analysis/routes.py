from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import Query, Response

from app.analysis.columns.schemas import SuitableColumns
from app.analysis.columns.service import suitable_columns
from app.analysis.compare.schemas import CompareQuery, CompareReply, Comparison, ModelCompareQuery
from app.analysis.compare.service import compare
from app.analysis.impact.schemas import ImpactQuery, ImpactReply, ModelImpactQuery, TopicImpact
from app.analysis.impact.service import impact
from app.http.delimited import csv_chunks
from app.http.download import Download, documented
from app.http.routing import Ctx, api_router, json_reply
from app.models.routes import ModelReference
from app.tagging.tagging import Latest, Tagging, batch_tagging, model_tagging

router = api_router("Findings")

_COMPARE: dict[str, Any] = {"response_model": CompareReply, "responses": documented("csv")}
_IMPACT: dict[str, Any] = {"response_model": ImpactReply, "responses": documented("csv")}


@router.get("/models/{model_id}/compare", **_COMPARE)
def compare_groups(
    context: Ctx, model_id: ModelReference, query: Annotated[ModelCompareQuery, Query()]
) -> Response:
    """Each topic's share of each group or period, and how surely it differs from a reference."""
    return _compared(model_tagging(context, model_id, latest=query.latest), query)


@router.get("/batches/{batch_id}/compare", **_COMPARE)
def compare_batch_groups(
    context: Ctx, batch_id: str, query: Annotated[CompareQuery, Query()]
) -> Response:
    """As a model's comparison, for the corpus that the batch tagged."""
    return _compared(batch_tagging(context, batch_id), query)


@router.get("/models/{model_id}/impact", **_IMPACT)
def get_impact(
    context: Ctx, model_id: ModelReference, query: Annotated[ModelImpactQuery, Query()]
) -> Response:
    """How a score, such as a rating or hours to resolve, goes with each topic."""
    return _scored(model_tagging(context, model_id, latest=query.latest), query)


@router.get("/batches/{batch_id}/impact", **_IMPACT)
def get_batch_impact(
    context: Ctx, batch_id: str, query: Annotated[ImpactQuery, Query()]
) -> Response:
    """As a model's impact, for the corpus that the batch tagged."""
    return _scored(batch_tagging(context, batch_id), query)


@router.get("/models/{model_id}/columns")
def list_suitable_columns(
    context: Ctx, model_id: ModelReference, latest: Annotated[Latest, Query()] = True
) -> SuitableColumns:
    """The columns to compare, to take as scores and to weight by."""
    return suitable_columns(model_tagging(context, model_id, latest=latest))


@router.get("/batches/{batch_id}/columns")
def list_batch_suitable_columns(context: Ctx, batch_id: str) -> SuitableColumns:
    """As a model's columns, for the corpus that the batch tagged."""
    return suitable_columns(batch_tagging(context, batch_id))


def _compared(tagging: Tagging, query: CompareQuery) -> Response:
    return _reply(tagging, query, compare(tagging, query), "compare", list(Comparison.model_fields))


def _scored(tagging: Tagging, query: ImpactQuery) -> Response:
    return _reply(tagging, query, impact(tagging, query), "impact", list(TopicImpact.model_fields))


def _reply(
    tagging: Tagging,
    query: CompareQuery | ImpactQuery,
    reply: dict[str, Any],
    name: str,
    fields: list[str],
) -> Response:
    if query.format == "json":
        return json_reply(reply)
    chunks = csv_chunks(_table(fields, reply["items"]), query.delimiter, query.decimal)
    return Download(chunks, f"{tagging.id}-{name}", "csv", tagging.model.id, reply["warnings"])


def _table(fields: list[str], items: list[dict[str, Any]]) -> Iterator[list[Any]]:
    """An interval takes two columns."""
    ends = {name: ("_low", "_high") if name.endswith("interval") else ("",) for name in fields}
    yield [name + end for name in fields for end in ends[name]]
    for item in items:
        parts = ((item[n] or [None, None]) if len(ends[n]) > 1 else [item[n]] for n in fields)
        yield [cell for part in parts for cell in part]
