"""The rows that pass a filter, a page at a time, with their topics and the counts of all."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Text, func, type_coerce

from app.analysis.exploring.excerpts import read_excerpts
from app.analysis.exploring.schemas import Order, RowsQuery, RowsReply
from app.corpora.tables import DocumentRow
from app.http.pagination import PageRequest
from app.models.analyzer import STATUSES
from app.tagging.assignments import Assignments
from app.tagging.columns import read_as_json
from app.tagging.filters import matching
from app.tagging.tagging import Tagging

_TOPICS_SHOWN = 5
_TO_THE_SECOND = len("2024-03-31T10:00:00")


def list_rows(tagging: Tagging, query: RowsQuery) -> RowsReply:
    paging, table = PageRequest(query.limit, query.cursor), tagging.assignments
    start, tops = paging.number() or 0, table.top_topics()
    matches = matching(tagging, query, by_topic=False)
    rows = np.flatnonzero(matches.rows)
    if query.order == "uncertain":
        rows = _to_review(tagging, rows)
    counts = np.bincount(tops[rows] + 1, minlength=1)
    if query.topic:
        rows = rows[np.isin(tops[rows], query.topic)]
    page = _in_order(tagging, rows, query.order)[start : start + query.limit]
    excerpts, n_read = read_excerpts(tagging, page, query.max_chars)
    warnings = [*tagging.warnings(), *matches.warnings]
    if matches.n_undated:
        warnings.append(f"Documents without a date are left out: {matches.n_undated:,}.")
    return RowsReply(
        model_id=tagging.model.id,
        corpus_id=tagging.corpus.id,
        n_matching=len(rows),
        topic_counts=[
            {"topic": topic, "count": counts[topic + 1]}
            for topic in np.argsort(-counts[1:], kind="stable")[: np.count_nonzero(counts[1:])]
        ],
        n_without_topic=counts[0],
        items=_items(tagging, excerpts),
        next_cursor=str(start + n_read) if start + n_read < len(rows) else None,
        warnings=warnings,
    )


def least_sure_first(table: Assignments, rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """`rows`, which have topics, by how far the top topic leads the next."""
    starts, has_second = table.starts()[rows], table.sizes[rows] > 1
    leads = table.probabilities[starts] - has_second * table.probabilities[starts + has_second]
    return rows[np.argsort(leads, kind="stable")]


def _to_review(tagging: Tagging, rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """Each text once, unless a person has settled it."""
    is_open = tagging.model.trained.edits.assigned(tagging.assignments.digests[rows]) < 0
    rows = rows[tagging.has_topics[rows] & is_open]
    return np.sort(rows[np.unique(tagging.assignments.digests[rows], return_index=True)[1]])


def _in_order(tagging: Tagging, rows: NDArray[np.intp], order: Order) -> NDArray[np.intp]:
    table = tagging.assignments
    if order == "uncertain":
        return least_sure_first(table, rows)
    if order == "date":
        key = ("moments", tagging.tagging_id)
        moments = tagging.context.cache.get(key, lambda: _read_moments(tagging))
        return rows[np.argsort(moments[rows], kind="stable")[::-1]]
    probabilities = np.append(table.probabilities, 0)[table.starts()[rows]]
    return rows[np.argsort(-probabilities * (table.sizes[rows] > 0), kind="stable")]


def _read_moments(tagging: Tagging) -> NDArray[np.int64]:
    """D: seconds, and the least number for no date. The assignments hold only days."""
    serials = tagging.assignments.serials
    by_serial = np.full(serials.max() + 1, "NaT", "M8[s]")
    moment = func.substr(type_coerce(DocumentRow.date, Text), 1, _TO_THE_SECOND, type_=Text)
    for some, moments in read_as_json(tagging, '"' + func.coalesce(moment, "NaT") + '"'):
        by_serial[some] = np.array(moments, "M8[s]")
    return by_serial[serials].view(np.int64)


def _items(tagging: Tagging, excerpts: dict[int, dict[str, Any]]) -> list[dict[str, Any]]:
    table, model, rows = tagging.assignments, tagging.model, list(excerpts)
    starts, unsure = table.starts(), table.unsure()
    digests = np.sort(table.digests[tagging.current])
    first, last = (digests.searchsorted(table.digests[rows], side) for side in ("left", "right"))
    confirmed = model.trained.edits.assigned(table.digests) >= 0
    items = []
    for row, n_copies in zip(rows, (last - first).tolist(), strict=True):
        own = slice(starts[row], min(starts[row + 1], starts[row] + _TOPICS_SHOWN))
        mix = list(zip(table.topics[own].tolist(), table.probabilities[own].tolist(), strict=True))
        top_topic, probability = mix[0] if mix else (None, None)
        tag = {
            "status": STATUSES[table.statuses[row]],
            "top_topic": top_topic,
            "probability": probability,
            "unsure": bool(unsure[row]) if mix else None,
            "confirmed": bool(confirmed[row]),
            "topics": [
                {"topic": k, "name": model.codebook[k].name, "probability": p} for k, p in mix
            ],
            "evidence": model.trained.words_at(table.evidence[row]),
            "n_copies": n_copies,
        }
        items.append(excerpts[row] | tag)
    return items
