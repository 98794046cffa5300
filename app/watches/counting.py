"""A watched corpus's rows, counted by period, group and topic."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from app.analysis.groups import TrendQuery, group_rows
from app.analysis.usual import LEAST_PERIODS
from app.core.errors import Problem
from app.core.notices import Notice, notice
from app.corpora.values.periods import period_numbers
from app.tagging.columns import find_zone, local_days
from app.tagging.filters import undated_warning
from app.tagging.tagging import Tagging
from app.watches.signals import CHANCE, Signal, Stream, full_periods
from app.watches.tables import Kind, Watch

Rows = NDArray[np.intp]

MOST_GROUPS = 100
_LATE_PERIODS = 7  # Rows for an earlier time are history, and no news.


class Counts:
    """A period is known by its place among those that have rows. The group None is all rows."""

    def __init__(self, tagging: Tagging, watch: Watch) -> None:
        self.tagging, self.warnings = tagging, list[Notice]()
        days = self._days(watch)
        is_dated = tagging.current & ~np.isnat(days)
        numbers = period_numbers(days[is_dated], watch.period)
        self.numbers, places = np.unique(numbers, return_inverse=True)
        self.places = np.full(len(days), -1)  # D
        self.places[is_dated] = places
        self._weekdays = self.numbers % 7 * (watch.period == "day")
        self.is_full = full_periods(np.bincount(places).astype(np.float64))

        tagged = tagging.membership()
        negative = tagging.membership(tags=tagging.of_tone("negative"))
        self.topics = [None, *(topic for topic, _ in tagged.series.keys)]  # by series
        self._tables: dict[Kind, csr_array] = {
            "rise": hstack([csr_array(tagging.current[:, None]), tagged.matrix], "csr"),
            "negative": hstack([csr_array(negative.has_any[:, None]), negative.matrix], "csr"),
        }
        self.groups: dict[str | None, Rows] = {None: np.flatnonzero(is_dated)}
        self.groups |= {name: rows[is_dated[rows]] for name, rows in self._groups(watch.column)}
        self._stream, self.signals = cache(self._count), cache(self._signals)
        if (n_periods := int(self.is_full.sum())) < LEAST_PERIODS:
            self.warnings.append(
                notice(
                    "too_little_history",
                    "Rises are told once {least} {period}s have rows to compare with. So far, "
                    "{n_periods} have.",
                    least=LEAST_PERIODS,
                    period=watch.period,
                    n_periods=n_periods,
                )
            )

    @property
    def newest(self) -> int:
        """The last full period, since a stray row may have any date."""
        return int(np.flatnonzero(self.is_full).max(initial=0))

    def places_after(self, serial: int) -> list[int]:
        """The periods that got rows after that one."""
        is_new = self.tagging.assignments.serials > serial
        return [at for at in np.unique(self.places[is_new]).tolist() if at >= 0]

    def first_news(self, serial: int) -> int:
        """The first period that was still recent when the corpus ended with that row."""
        seen = self.places[(self.tagging.assignments.serials <= serial) & (self.places >= 0)]
        full = np.flatnonzero(full_periods(np.bincount(seen).astype(np.float64)))
        return int(full[-_LATE_PERIODS - 1 :][0]) if len(full) else 0

    def place(self, number: int) -> int:
        """Of that period, or if it has no rows, of the next that has."""
        return int(self.numbers.searchsorted(number))

    def rows(self, kind: Kind, topic: int | None, group: str | None, number: int) -> Rows:
        rows = self.groups.get(group, np.zeros(0, np.intp))
        rows = rows[self.numbers[self.places[rows]] == number]
        has_it = self._tables[kind][rows][:, [self.topics.index(topic)]].toarray()[:, 0] > 0
        return np.asarray(rows[has_it])

    def _signals(self, group: str | None, at: int) -> dict[Kind, Signal]:
        if group not in self.groups:
            return {}
        n_groups = len(self.groups) - 1  # Together they have as much of the chance as all rows.
        parts = 1 if not n_groups else 2 if group is None else 2 * n_groups
        return self._stream(group).signals(at, CHANCE / parts)

    def _count(self, group: str | None) -> Stream:
        rows, shape = self.groups[group], (len(self.numbers), len(self.places))
        by_period = csr_array((np.ones(len(rows)), (self.places[rows], rows)), shape)
        counts, negatives = ((by_period @ table).toarray() for table in self._tables.values())
        return Stream(counts, negatives, self._weekdays, self.is_full)

    def _days(self, watch: Watch) -> NDArray[np.datetime64]:
        tagging, serials = self.tagging, self.tagging.assignments.serials
        days = local_days(tagging, find_zone(watch.time_zone)).copy()
        is_watched = tagging.current & (serials > watch.start_serial)
        is_undated = is_watched & np.isnat(days)
        if 2 * is_undated.sum() > is_watched.sum():
            places = np.searchsorted(list(watch.arrivals.values()), serials[is_undated])
            days[is_undated] = np.array([*watch.arrivals, "NaT"], "M8[D]")[places]
            self.warnings.append(
                notice("dated_by_arrival", "Rows without a date count for the day they came on.")
            )
        elif is_undated.any():
            self.warnings.append(undated_warning(int(is_undated.sum())))
        return days

    def _groups(self, column: str | None) -> Iterator[tuple[str, Rows]]:
        if column is None:
            return
        try:
            groups = group_rows(
                self.tagging, TrendQuery.model_validate({"column": column}), MOST_GROUPS
            )
        except Problem as problem:  # An alias may have moved to a model of other rows.
            if problem.code != "invalid_request":
                raise
            self.warnings.append(
                notice(
                    "watched_column_missing",
                    "The rows have no column {column!r}, so they are watched only as a whole.",
                    column=column,
                )
            )
            return
        # The others quote cells, which an erasure would have to find.
        self.warnings += [each for each in groups.warnings() if each.code == "rare_values_omitted"]
        members = groups.matrix()
        rows = np.split(members.indices, members.indptr[1:-1])
        yield from zip((name or "" for name in groups.names), rows, strict=False)
