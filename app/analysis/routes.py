"""The routes of the findings: priorities, compare, impact and new subjects."""

from collections.abc import Iterator
from typing import Any

from fastapi import Response

from app.analysis.columns import SuitableColumns, suitable_columns
from app.analysis.compare import CompareQuery, CompareReply, Comparison, compare
from app.analysis.impact import ImpactQuery, ImpactReply, TopicImpact, impact
from app.analysis.priorities import PrioritiesQuery, PrioritiesReply, priorities
from app.analysis.subjects.service import NewSubjectsQuery, NewSubjectsReply, new_subjects
from app.http.download import Download, csv_chunks, documented
from app.http.pending import PENDING
from app.http.routing import api_router, json_reply
from app.tagging.filters import TaggingQuery, tagging_route
from app.tagging.tagging import Tagging

router = api_router("Findings")


@tagging_route(router, "/priorities")
def get_priorities(tagging: Tagging, query: PrioritiesQuery) -> PrioritiesReply:
    """What people complain of and what they praise: its size, cost, movement and passages."""
    return priorities(tagging, query)


@tagging_route(router, "/compare", response_model=CompareReply, responses=documented("csv"))
def compare_groups(tagging: Tagging, query: CompareQuery) -> Response:
    """Each topic's share of each group or period, and how surely it differs from a reference."""
    return _reply(tagging, query, compare(tagging, query), "compare", list(Comparison.model_fields))


@tagging_route(router, "/impact", response_model=ImpactReply, responses=documented("csv"))
def get_impact(tagging: Tagging, query: ImpactQuery) -> Response:
    """How a score, such as a rating or hours to resolve, goes with each topic."""
    return _reply(tagging, query, impact(tagging, query), "impact", list(TopicImpact.model_fields))


@tagging_route(router, "/columns")
def list_suitable_columns(tagging: Tagging, query: TaggingQuery) -> SuitableColumns:
    """The columns to compare, to take as scores and to weight by."""
    return suitable_columns(tagging)


@tagging_route(router, "/new-subjects", responses=PENDING)
def get_new_subjects(tagging: Tagging, query: NewSubjectsQuery) -> NewSubjectsReply:
    """Subjects that only the new rows have, and topics that rose or fell. In the demo, app crashes.

    The first request queues a search and gets 202: ask again. To make a subject into a topic,
    send its `name` and `document_ids` to `/edits` as `add_topic`, with the reply's `corpus_id`.
    """
    return new_subjects(tagging, query.first, query.time_zone)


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
