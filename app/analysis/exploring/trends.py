"""Each topic's share of each group of documents. Replies are plain dicts, since they are large."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.analysis.exploring.schemas import TrendQuery
from app.analysis.groups import Groups, group_rows
from app.analysis.shares import Mixes, Series, listed_series
from app.tagging.tagging import Tagging

_MAX_GROUPS = 20_000
_MAX_SHARES = 200_000
_SHARE_FIELDS = ("count", "document_share", "mean_probability")


def trends(tagging: Tagging, query: TrendQuery) -> dict[str, Any]:
    series = listed_series(tagging, query.level, query.topic)
    groups = group_rows(tagging, query, min(_MAX_GROUPS, _MAX_SHARES // len(series.keys)))
    items = list(_items(tagging, groups, series))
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
        "warnings": [*tagging.warnings(), *_warnings(groups, items)],
    }


def trend_rows(tagging: Tagging, reply: dict[str, Any]) -> Iterator[list[Any]]:
    """A header, then a row for each group and topic: the form that a pivot table takes."""
    labels = tagging.model.codebook
    named = ["topic", "name"] if reply["level"] == "topic" else []
    yield ["group", "n_documents", *named, "theme", *_SHARE_FIELDS]
    for item in reply["items"]:
        for share in item["topics"]:
            topic = [share["topic"], labels[share["topic"]].name] if named else []
            figures = [share[field] for field in _SHARE_FIELDS]
            yield [item["group"], item["n_documents"], *topic, share["theme"], *figures]


def _items(tagging: Tagging, groups: Groups, series: Series) -> Iterator[dict[str, Any]]:
    asked = np.flatnonzero(groups.rows)
    rows = asked[tagging.has_topics[asked]]
    members = groups.members(groups.numbers[rows])
    sizes = members.sum(axis=0).astype(np.int64)
    without = groups.members(groups.numbers[asked[~tagging.has_topics[asked]]]).sum(axis=0)

    tops = series.members[tagging.assignments.top_topics()[rows]]
    is_unsure = tagging.assignments.unsure()[rows]
    counts = _counts(members, tops)
    unsure_counts = _counts(members[is_unsure], tops[is_unsure])
    unsure_sizes = members.T @ is_unsure
    owners, numbers = members.nonzero()
    places = numbers.astype(np.int32), rows[owners].astype(np.int32)
    in_group = csr_array((members.data, places), (len(sizes), len(groups.numbers)))
    sums = Mixes.of(tagging).added_up(in_group, series.members).dense()
    for number, size in enumerate(sizes.tolist()):
        figures = (table[number].tolist() for table in (counts, unsure_counts, sums))
        shares = zip(series.keys, *figures, strict=True)
        yield {
            "group": groups.labels[number],
            "start": groups.starts[number] if groups.starts else None,
            "n_documents": size,
            "n_unsure": int(unsure_sizes[number]),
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


def _counts(members: csr_array, tops: csr_array) -> NDArray[np.int64]:
    """Groups x series, from rows x groups and rows x series."""
    return np.asarray((members.T @ tops).toarray(), np.int64)


def _warnings(groups: Groups, items: list[dict[str, Any]]) -> Iterator[str]:
    yield from groups.warnings()
    if any(not item["n_documents"] for item in items):
        yield "A group in which no document has a topic has no shares."
