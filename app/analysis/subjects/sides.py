"""Which rows are old and which are new."""

import hashlib
from dataclasses import dataclass, field, replace
from datetime import date, tzinfo
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from app.core.errors import Problem
from app.core.notices import Notice, notice
from app.corpora.values import periods
from app.models.store import find_model
from app.models.tables import Model
from app.tagging.assignments import Assignments
from app.tagging.columns import AS_WRITTEN, find_zone, local_days
from app.tagging.filters import undated_warning
from app.tagging.membership import Membership
from app.tagging.tagging import Tagging, model_tagging

Rows = NDArray[np.intp]

_MIN_OLD, _MIN_NEW = 20, 5
_NEW_SHARE = 0.25
_MIN_APPENDED, _LATER_SHARE = 50, 0.9  # fewer rows could hardly hold a subject
_UNITS: tuple[periods.Unit, ...] = ("month", "week", "day")
_METHOD = b"1"  # a new value makes every stored result stale
_NO_DATES = notice(
    "no_later_rows",
    "The rows have no dates, so none is newer than the rest. Add later rows to see what is new.",
)
_ONE_DATE = notice(
    "no_later_rows",
    "Nearly all rows have one date, so none is newer than the rest. Add later rows to see what is "
    "new.",
)


class Side(NamedTuple):
    tagging: Tagging
    rows: Rows  # positions in its assignments

    @property
    def serials(self) -> NDArray[np.int64]:
        return self.tagging.assignments.serials[self.rows]

    @property
    def digests(self) -> NDArray[np.uint64]:
        return self.tagging.assignments.digests[self.rows]

    def membership(self, *topics: int) -> Membership:
        chosen = np.zeros(len(self.tagging.current), np.bool_)
        chosen[self.rows] = True
        return self.tagging.membership(rows=chosen, topics=topics)

    def count_by_topic(self) -> NDArray[np.float64]:
        """K: the rows that have each topic's tag."""
        tagged = self.membership()
        return np.asarray(tagged.series.members @ tagged.counts)


@dataclass(frozen=True)
class Sides:
    old: Side
    new: Side
    start: date | None = None
    warnings: list[Notice] = field(default_factory=list)
    absence: Notice | None = None  # why one side has no rows at all
    time_zone: str = AS_WRITTEN  # of `start`

    @property
    def obstacle(self) -> Notice | None:
        """Why the two cannot be compared, if so."""
        n_old, n_new = len(self.old.rows), len(self.new.rows)
        if self.absence or (n_old >= _MIN_OLD and n_new >= _MIN_NEW):
            return self.absence
        return notice(
            "too_few_rows",
            "There are too few rows to tell what is new: {n_old:,} old and {n_new:,} new. "
            "It takes at least {least_old} and {least_new}.",
            n_old=n_old,
            n_new=n_new,
            least_old=_MIN_OLD,
            least_new=_MIN_NEW,
        )

    @cached_property
    def key(self) -> str:
        """Of the result, which changes when a row is added, replaced or erased."""
        tagging = self.new.tagging
        state = hashlib.blake2b(_METHOD + (tagging.id + tagging.model.id).encode(), digest_size=12)
        state.update(np.r_[self.old.serials, -1, self.new.serials].tobytes())
        return f"sub_{state.hexdigest()}"


def find_sides(tagging: Tagging, first: str | None, time_zone: str = AS_WRITTEN) -> Sides:
    if tagging.id != tagging.model.id and not first:
        return _against_model(tagging)
    return replace(_by_date(tagging, first, find_zone(time_zone)), time_zone=time_zone)


def _side(tagging: Tagging, chosen: NDArray[np.bool_] | bool) -> Side:
    return Side(tagging, np.flatnonzero(tagging.current & chosen))


def _by_date(tagging: Tagging, first: str | None, zone: tzinfo | None) -> Sides:
    days = local_days(tagging, zone)
    dated = np.sort(days[tagging.current & ~np.isnat(days)])
    start = periods.parse_period(first, "from", zone)[0] if first else None
    if start is None:
        is_added = tagging.current & ~_were_in(_as_trained(tagging), tagging.assignments)
        start = _start_of_appended(days[~is_added], days[is_added])
        if start is None and _are_news(days[~is_added], days[is_added]):
            old, new = _side(tagging, ~is_added), _side(tagging, is_added)
            return Sides(old, new, None, tagging.warnings())
    start = start or usual_start(dated)
    if start is None or not len(dated):
        absence = _ONE_DATE if len(dated) else _NO_DATES
        return Sides(_side(tagging, True), _side(tagging, False), absence=absence)
    day = np.datetime64(start)
    old, new = _side(tagging, days < day), _side(tagging, days >= day)
    warnings = tagging.warnings()
    if n_undated := int(tagging.current.sum()) - len(dated):
        warnings.append(undated_warning(n_undated))
    if len(old.rows) and len(new.rows):
        return Sides(old, new, start, warnings)
    absence = notice(
        "start_outside_dates",
        "All dated rows are on one side of {start}. The dates run from {first} to {last}.",
        start=str(start),
        first=str(dated[0]),
        last=str(dated[-1]),
    )
    return Sides(old, new, start, warnings, absence)


def _start_of_appended(seen: NDArray[np.datetime64], added: NDArray[np.datetime64]) -> date | None:
    """The first day after those that it was trained on, if the rows added since are from then."""
    seen = seen[~np.isnat(seen)]
    later = added[added > seen.max()] if len(seen) else added[:0]
    is_a_period = len(later) >= max(_MIN_APPENDED, _LATER_SHARE * len(added))
    return date.fromisoformat(str(later.min())) if is_a_period else None


def _are_news(seen: NDArray[np.datetime64], added: NDArray[np.datetime64]) -> bool:
    """Whether the added rows are the new ones, though no day parts them from the others.

    Where the dates can tell old from new, a few rows are not, nor are those of an earlier time.
    """
    seen, dated = np.sort(seen[~np.isnat(seen)]), np.sort(added[~np.isnat(added)])
    if usual_start(np.sort(np.r_[seen, dated])) is None:
        return len(added) > 0
    is_earlier = len(dated) and len(seen) and dated[len(dated) // 2] < seen[len(seen) // 2]
    return len(added) >= _MIN_APPENDED and not is_earlier


def usual_start(dated: NDArray[np.datetime64]) -> date | None:
    """A round date with about a quarter of the rows after it, and at least half before it."""
    if not len(dated):
        return None
    middle, late = dated[(len(dated) - 1) // 2], dated[int((1 - _NEW_SHARE) * len(dated))]
    for unit in _UNITS:
        start = periods.first_day(int(periods.period_numbers(np.array([late]), unit)[0]), unit)
        if np.datetime64(start) > middle:
            return start
    later = dated[dated > middle] if dated[-1] > middle else dated[dated >= middle]
    return date.fromisoformat(str(later[0])) if later[0] > dated[0] else None


def _against_model(batch: Tagging) -> Sides:
    try:
        model = model_tagging(batch.context, batch.model.id)
    except Problem as problem:
        if problem.code != "corpus_deleted":
            raise
        absence = notice(
            "no_old_rows",
            "There are no old rows to compare with: the model was imported, or its corpus has "
            "been deleted. Train or retrain a model here, and tag this corpus with that one.",
        )
        return Sides(_side(batch, False), _side(batch, True), absence=absence)
    trained, warnings = _as_trained(model), batch.warnings()
    if model.corpus.id == batch.corpus.id:
        is_old = _were_in(trained, batch.assignments)
        old = _side(batch, is_old)
    else:
        old = _side(model, _were_in(trained, model.assignments))
        is_old = _are_in_both(_keys(batch.assignments), _keys(model.assignments)[old.rows])
        if n_both := int((is_old & batch.current).sum()):
            warnings.append(
                notice(
                    "rows_not_new",
                    "Rows that the model's corpus has too are not new: {n_rows:,}.",
                    n_rows=n_both,
                )
            )
    new = _side(batch, ~is_old)
    if len(new.rows):
        return Sides(old, new, None, warnings)
    absence = notice("no_new_rows", "The model has seen every one of these rows, so none is new.")
    return Sides(old, new, absence=absence)


def _as_trained(model: Tagging) -> Assignments:
    """Its earliest version's: an edit tags the rows appended since, but does not train on them."""
    with model.context.db.read() as session:
        lineage_id = find_model(session, model.id).lineage_id
        versions = select(Model).filter_by(lineage_id=lineage_id, corpus_id=model.corpus.id)
        in_order = session.scalars(versions.order_by(Model.corpus_version, Model.id))
        first = next(version for version in in_order if version.status == "succeeded")
    return model_tagging(model.context, first.id).assignments


def _were_in(earlier: Assignments, table: Assignments) -> NDArray[np.bool_]:
    """A row that was replaced by the same text on the same day is still the old row."""
    is_old = np.isin(table.serials, earlier.serials)
    replaced = ~np.isin(earlier.serials, table.serials)
    is_old[~is_old] = _are_among(_keys(table)[~is_old], _keys(earlier)[replaced])
    return is_old


def _keys(table: Assignments) -> NDArray[np.uint64]:
    """Equal for rows of one text and one day."""
    return table.digests + table.days.view(np.uint64)


def _are_in_both(keys: NDArray[np.uint64], old: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """None are if about as many old rows repeat each other: people write some things often."""
    matched, counts = _are_among(keys, old), np.unique(old, return_counts=True)[1]
    by_chance = counts[counts > 1].sum() / max(len(old), 1)
    is_overlap = matched.mean() > 2 * by_chance or matched.sum() > 0.9 * len(old)
    return np.asarray(matched & is_overlap)


def _are_among(keys: NDArray[np.uint64], others: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Each of `others` accounts for one of `keys`, the earliest that is left."""
    order, others = keys.argsort(kind="stable"), np.sort(others)
    ordered, found = keys[order], np.zeros(len(keys), np.bool_)
    n_earlier = np.arange(len(keys)) - ordered.searchsorted(ordered)
    found[order] = n_earlier < others.searchsorted(ordered, "right") - others.searchsorted(ordered)
    return found
