"""Each topic's share of each group of documents. Replies are plain dicts, since they are large."""

from collections.abc import Iterator
from datetime import date
from typing import Any, Literal

import numpy as np
from fastapi import Response
from pydantic import Field
from scipy.sparse import csr_array

from app.analysis.groups import Groups, TrendQuery, group_rows
from app.analysis.mixes import Mixes
from app.analysis.schemas import FromCorpus
from app.core.notices import Notice, notice, warned
from app.corpora.values.periods import Unit
from app.http.download import Download, csv_chunks, documented
from app.http.pagination import Page
from app.http.routing import api_router, json_reply
from app.http.schemas import Reply
from app.tagging.filters import tagging_route
from app.tagging.membership import Level
from app.tagging.tagging import Tagging

router = api_router("Exploring")

_MAX_GROUPS = 20_000
_MAX_SHARES = 200_000
_SHARE_FIELDS = ("count", "document_share", "mean_probability")


class TrendShare(Reply):
    topic: int | None = Field(description="Null for `level=theme`.")
    theme: str | None = Field(description="For `level=theme`, null gathers topics without one.")
    count: int = Field(description="Rows that have its tag, or any tag of this theme.")
    n_unsure: int = Field(description="Those of `count` whose tag is unsure.")
    document_share: float | None = Field(description="`count` over the group's `n_documents`.")
    mean_probability: float | None = Field(
        description="A document's topics under 1% are not stored, so their part is an estimate. "
        "`sentiment` does not change it."
    )


class TrendGroup(Reply):
    group: str | None = Field(description="A period, or a column's value; null for a blank one.")
    start: date | None = Field(description="A period's first day.")
    n_documents: int = Field(description="Its rows that were read: `ok` or `off_topic`.")
    n_unsure: int = Field(description="Those of `n_documents` that have an unsure tag.")
    n_off_topic: int = Field(description="Those of `n_documents` that no topic fits.")
    n_without_topic: int = Field(description="Others, which are empty or have no known word.")
    topics: list[TrendShare]


class TrendsReply(Page[TrendGroup], FromCorpus):
    by: Unit | Literal["all"] | None
    time_zone: str
    column: str | None
    level: Level
    n_undated: int = Field(description="Documents left out for want of a date.")
    n_far_off: int = Field(description="Documents left out for a date far from all the others.")
    n_not_assigned: int = Field(description="Rows that still wait to be tagged.")
    n_omitted: int = Field(description="Documents left out because their column's value is rare.")


@tagging_route(router, "/trends", response_model=TrendsReply, responses=documented("csv"))
def get_trends(tagging: Tagging, query: TrendQuery) -> Response:
    """Topics over calendar periods, empty ones included, or by the values of a metadata column.

    The demo has dates, and the columns `channel`, `plan` and `satisfaction`.
    """
    reply = _trends(tagging, query)
    if query.format == "json":
        return json_reply(reply)
    chunks = csv_chunks(_csv_rows(tagging, reply), query.delimiter, query.decimal)
    return Download(chunks, f"{tagging.id}-trends", "csv", tagging.model.id, reply["warnings"])


def _trends(tagging: Tagging, query: TrendQuery) -> dict[str, Any]:
    series = tagging.series(query.level, query.topic)
    groups = group_rows(tagging, query, min(_MAX_GROUPS, _MAX_SHARES // len(series.keys)))
    items = list(_items(tagging, groups, query))
    return {
        "model_id": tagging.model.id,
        "corpus_id": tagging.corpus.id,
        "by": groups.unit,
        "time_zone": query.time_zone,
        "column": query.column,
        "level": query.level,
        "items": items,
        "next_cursor": None,
        "n_undated": groups.n_undated,
        "n_far_off": groups.n_far_off,
        "n_not_assigned": tagging.n_not_assigned,
        "n_omitted": groups.n_omitted,
        **warned([*tagging.warnings(), *_warnings(groups, items)]),
    }


def _csv_rows(tagging: Tagging, reply: dict[str, Any]) -> Iterator[list[Any]]:
    """A header, then a row for each group and topic: the form that a pivot table takes."""
    codebook = tagging.model.codebook
    named = ["topic", "name"] if reply["level"] == "topic" else []
    yield ["group", "n_documents", *named, "theme", *_SHARE_FIELDS]
    for item in reply["items"]:
        for share in item["topics"]:
            topic = [share["topic"], codebook[share["topic"]].name] if named else []
            figures = [share[field] for field in _SHARE_FIELDS]
            yield [item["group"], item["n_documents"], *topic, share["theme"], *figures]


def _items(tagging: Tagging, groups: Groups, query: TrendQuery) -> Iterator[dict[str, Any]]:
    asked = query.level, groups.rows, query.topic
    tags = tagging.of_tone(query.sentiment)
    series, tagged, covered = tagging.membership(*asked, tags=tags)
    unsure = tagging.membership(*asked, tags=tags.only(tags.unsure)).matrix
    in_group = groups.matrix()
    sizes, unsure_sizes, off_topic, without = (
        (in_group @ rows).astype(np.int64)
        for rows in (covered, tagging.unsure, tagging.off_topic, ~covered)
    )
    counts, unsure_counts = ((in_group @ m).toarray().astype(np.int64) for m in (tagged, unsure))
    sums = Mixes.of(tagging).added_up(csr_array(in_group * covered), series.members).dense()
    for number, size in enumerate(sizes.tolist()):
        figures = (table[number].tolist() for table in (counts, unsure_counts, sums))
        shares = zip(series.keys, *figures, strict=True)
        yield {
            "group": groups.names[number],
            "start": groups.starts[number] if groups.starts else None,
            "n_documents": size,
            "n_unsure": int(unsure_sizes[number]),
            "n_off_topic": int(off_topic[number]),
            "n_without_topic": int(without[number]),
            "topics": [
                {
                    "topic": topic,
                    "theme": theme,
                    "count": count,
                    "n_unsure": n_unsure,
                    "document_share": count / size if size else None,
                    "mean_probability": min(total / size, 1.0) if size else None,
                }
                for (topic, theme), count, n_unsure, total in shares
            ],
        }


def _warnings(groups: Groups, items: list[dict[str, Any]]) -> Iterator[Notice]:
    yield from groups.warnings()
    if any(not item["n_documents"] for item in items):
        yield notice("empty_group", "Groups without a tagged row are left blank.")
