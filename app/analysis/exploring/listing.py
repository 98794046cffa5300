"""The rows that pass a filter, a page at a time, with their topics and the counts of all."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.analysis.exploring.excerpts import read_excerpts
from app.analysis.exploring.schemas import Order, RowsQuery, RowsReply
from app.http.pagination import PageRequest
from app.models.analyzer import STATUSES
from app.tagging.assignments import Assignments
from app.tagging.days import utc_moments
from app.tagging.filters import Matches, matching, undated_warning
from app.tagging.tagging import Tagging

_TOPICS_SHOWN = 5


def list_rows(tagging: Tagging, query: RowsQuery) -> RowsReply:
    start = PageRequest(query.limit, query.cursor).number() or 0
    matches = matching(tagging, query, by_topic=False)
    chosen = _to_review(tagging, matches.rows) if query.order == "uncertain" else matches.rows
    found, n_chosen = tagging.membership(rows=chosen), int(chosen.sum())
    if query.topic:
        chosen = tagging.membership(rows=chosen, topics=query.topic).has_any
    rows, counts = np.flatnonzero(chosen), found.counts
    page = _in_order(tagging, rows, query.order)[start : start + query.limit]
    excerpts, n_read = read_excerpts(tagging, page, query.max_chars)
    warnings = [*tagging.warnings(), *matches.warnings]
    if matches.n_undated:
        warnings.append(undated_warning(matches.n_undated))
    return RowsReply(
        model_id=tagging.model.id,
        corpus_id=tagging.corpus.id,
        n_matching=len(rows),
        n_matching_any_topic=n_chosen,
        topic_counts=[
            {"topic": found.series.keys[place][0], "count": counts[place]}
            for place in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        ],
        n_without_topic=n_chosen - found.n_covered,
        items=_items(tagging, excerpts, matches),
        next_cursor=str(start + n_read) if start + n_read < len(rows) else None,
        warnings=warnings,
    )


def least_sure_first(table: Assignments, rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """`rows`, which have a mix, by how far its likeliest topic leads the next."""
    starts, has_second = table.starts()[rows], table.sizes[rows] > 1
    leads = table.probabilities[starts] - has_second * table.probabilities[starts + has_second]
    return rows[np.argsort(leads, kind="stable")]


def _to_review(tagging: Tagging, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The first row of each text, unless a person has settled it."""
    rows = np.flatnonzero(chosen & tagging.has_topics & ~tagging.confirmed)
    is_first = np.zeros_like(chosen)
    is_first[rows[np.unique(tagging.assignments.digests[rows], return_index=True)[1]]] = True
    return is_first


def _in_order(tagging: Tagging, rows: NDArray[np.intp], order: Order) -> NDArray[np.intp]:
    if order == "uncertain":
        return least_sure_first(tagging.assignments, rows)
    if order == "date":  # As an integer, NaT is the least of all.
        return rows[np.argsort(utc_moments(tagging).view(np.int64)[rows], kind="stable")[::-1]]
    probabilities = np.append(tagging.tags.probabilities, 0)[tagging.first_tags[rows]]
    return rows[np.argsort(-probabilities, kind="stable")]


def _items(
    tagging: Tagging, excerpts: dict[int, dict[str, Any]], matches: Matches
) -> list[dict[str, Any]]:
    table, model, rows = tagging.assignments, tagging.model, list(excerpts)
    starts, digests = table.starts(), np.sort(table.digests[tagging.current])
    first, last = (digests.searchsorted(table.digests[rows], side) for side in ("left", "right"))
    items = []
    for row, n_copies in zip(rows, (last - first).tolist(), strict=True):
        own = slice(starts[row], min(starts[row + 1], starts[row] + _TOPICS_SHOWN))
        mix = zip(table.topics[own].tolist(), table.probabilities[own].tolist(), strict=True)
        fields = {
            "status": STATUSES[table.statuses[row]],
            "confirmed": bool(tagging.confirmed[row]),
            "topics": [
                {"topic": k, "name": model.codebook[k].name, "probability": p} for k, p in mix
            ],
            "previous_topics": matches.previous_topics(row),
            "n_copies": n_copies,
        }
        items.append(excerpts[row] | tagging.first_tag(row)._asdict() | fields)
    return items
