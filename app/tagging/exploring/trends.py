"""Each topic's share of each group of documents. Replies are plain dicts, since they are large."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.http.schemas import invalid
from app.tagging.assignments.source import Source
from app.tagging.exploring.groups import Groups, group_rows
from app.tagging.exploring.schemas import TrendQuery

_MAX_GROUPS = 20_000
_MAX_SHARES = 200_000
_SHARE_FIELDS = ("count", "document_share", "mean_probability")


class _Series(NamedTuple):
    """The topics or themes that are listed."""

    keys: list[tuple[int | None, str | None]]  # S: topic and theme
    members: csr_array  # K x S: 1 where a topic counts toward one


def trends(source: Source, query: TrendQuery) -> dict[str, Any]:
    series = _series(source, query)
    groups = group_rows(source, query, min(_MAX_GROUPS, _MAX_SHARES // len(series.keys)))
    items = list(_items(source, groups, series))
    return {
        "model_id": source.model.id,
        "corpus_id": source.corpus.id,
        "by": groups.unit,
        "time_zone": query.time_zone,
        "column": query.column,
        "level": query.level,
        "items": items,
        "next_cursor": None,
        "n_undated": groups.n_undated,
        "n_far_off": groups.n_far_off,
        "n_not_assigned": source.n_not_assigned,
        "n_omitted": groups.n_omitted,
        "warnings": [*source.warnings(), *_warnings(groups, items)],
    }


def trend_rows(source: Source, reply: dict[str, Any]) -> Iterator[list[Any]]:
    """A header, then a row for each group and topic: the form that a pivot table takes."""
    labels = source.model.labels
    named = ["topic", "name"] if reply["level"] == "topic" else []
    yield ["group", "n_documents", *named, "theme", *_SHARE_FIELDS]
    for item in reply["items"]:
        for share in item["topics"]:
            topic = [share["topic"], labels[share["topic"]].name] if named else []
            figures = [share[field] for field in _SHARE_FIELDS]
            yield [item["group"], item["n_documents"], *topic, share["theme"], *figures]


def _series(source: Source, query: TrendQuery) -> _Series:
    labels = source.model.labels
    for topic in query.topic:
        if not 0 <= topic < len(labels):
            raise invalid("topic", f"there is no topic {topic}. {source.model.topic_range}")
    key_of = [
        (topic if query.level == "topic" else None, label.theme)
        for topic, label in enumerate(labels)
    ]
    keys = list(dict.fromkeys(key_of[k] for k in sorted(query.topic) or range(len(labels))))
    places = {key: place for place, key in enumerate(keys)}
    pairs = np.array([(topic, places[key]) for topic, key in enumerate(key_of) if key in places])
    members = csr_array((np.ones(len(pairs)), tuple(pairs.T)), (len(labels), len(keys)))
    return _Series(keys, members)


def _items(source: Source, groups: Groups, series: _Series) -> Iterator[dict[str, Any]]:
    n_groups = len(groups.labels)
    rows = np.flatnonzero((groups.numbers >= 0) & source.has_topics)
    numbers = groups.numbers[rows]
    sizes = np.bincount(numbers, minlength=n_groups)
    without = np.bincount(groups.numbers[groups.numbers >= 0], minlength=n_groups) - sizes

    tops = source.assignments.top_topics()[rows]
    is_unsure = source.assignments.unsure()[rows]
    counts = _counts(numbers, tops, n_groups, series.members)
    unsure_counts = _counts(numbers[is_unsure], tops[is_unsure], n_groups, series.members)
    unsure_sizes = np.bincount(numbers[is_unsure], minlength=n_groups)
    places = numbers.astype(np.int32), rows.astype(np.int32)
    in_group = csr_array((np.ones(len(rows)), places), (n_groups, len(groups.numbers)))
    sums = _probability_sums(source, in_group, series.members)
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


def _counts(
    numbers: NDArray[np.int64], tops: NDArray[np.int32], n_groups: int, members: csr_array
) -> NDArray[np.int64]:
    """Groups x series, of documents with these groups and top topics."""
    by_top = csr_array((np.ones(len(tops)), (numbers, tops)), (n_groups, members.shape[0]))
    return np.asarray((by_top @ members).toarray(), np.int64)


def _probability_sums(
    source: Source, in_group: csr_array, members: csr_array
) -> NDArray[np.float64]:
    """Groups x series.

    A document's smallest topics are not stored, and with many topics they add up to a lot. They
    are little more than the prior, so what is missing is shared among them in proportion to alpha.
    """
    table, alpha = source.assignments, source.model.trained.parameters.alpha
    ones = np.ones(len(alpha), np.float32)
    missing = np.maximum(1 - table.matrix(table.probabilities, len(alpha)) @ ones, 0)
    stored_alpha = alpha[table.topics]
    unstored_alpha = alpha.sum() - table.matrix(stored_alpha, len(alpha)) @ ones
    rates = missing / np.where(table.sizes < len(alpha), unstored_alpha, np.inf)
    # Every topic gets its part of the missing, and the stored ones are then put right.
    excess = stored_alpha  # changed in place: fresh memory of this size is slow to come by
    excess *= np.repeat(-rates, table.sizes)
    excess += table.probabilities
    sums = (in_group @ table.matrix(excess, len(alpha)) @ members).toarray()
    return np.asarray((sums + np.outer(in_group @ rates, alpha @ members)).clip(min=0))


def _warnings(groups: Groups, items: list[dict[str, Any]]) -> Iterator[str]:
    if groups.n_undated:
        remedy = "" if items else " Upload with a `date_column`, or group by a metadata `column`."
        yield f"Documents without a date are left out: {groups.n_undated:,}.{remedy}"
    if groups.n_far_off:
        yield (
            f"Documents dated far from the others are left out: {groups.n_far_off:,}. "
            "Set `from` and `to` to include them."
        )
    if groups.n_omitted:
        yield (
            f"Only the column's {len(items):,} commonest values are listed. "
            f"Documents with another: {groups.n_omitted:,}."
        )
    if any(not item["n_documents"] for item in items):
        yield "A group in which no document has a topic has no shares."
