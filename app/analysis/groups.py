"""Sorting a tagged corpus's rows into periods, or by the values of a column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.sparse import csr_array, eye_array

from app.core.errors import Problem
from app.core.notices import Notice, notice
from app.corpora.values import periods
from app.corpora.values.far_dates import usual_years
from app.corpora.values.grouping import Grouping
from app.http.download import DecimalMark, DelimiterName
from app.http.schemas import invalid
from app.tagging.columns import Column, find_zone, load_column, load_grouping, local_days
from app.tagging.filters import RowFilter, matching, undated_warning
from app.tagging.membership import Level
from app.tagging.tagging import Tagging

_MAX_COLUMN_VALUES = 1_000
_READABLE_PERIODS = 30
_ROWS_PER_PERIOD = 100  # in the median one; fewer make a line of noise


class TrendQuery(RowFilter):
    by: periods.Unit | Literal["auto"] | Literal["all"] | None = Field(
        None,
        description="`month` by default. `auto` is the finest unit that the dates fill with at "
        "most 60 periods. `all` is one group of all documents, dated or not.",
    )
    column: str | None = Field(None, description="Group by this metadata column, not by date.")
    level: Level = "topic"
    topic: list[int] = Field([], description="List only these topics, or their themes.")
    format: Literal["json", "csv"] = "json"
    delimiter: DelimiterName = Field("comma", description="For CSV.")
    decimal: DecimalMark = None


@dataclass(frozen=True)
class Groups:
    numbers: NDArray[np.int64]  # D: each row's position in `names`, or -1 if it is left out
    names: list[str | None]
    starts: list[date] | None = None
    unit: periods.Unit | Literal["all"] | None = None
    n_undated: int = 0
    n_far_off: int = 0
    n_omitted: int = 0
    notes: Sequence[Notice] = ()
    # Where a row may be in several groups, `numbers` are rows of this: combinations x groups.
    combinations: csr_array | None = None

    @property
    def rows(self) -> NDArray[np.bool_]:
        """D: those that are not left out."""
        return self.numbers >= 0

    def members(self, numbers: NDArray[np.int64]) -> csr_array:
        """A row for each of `numbers`, with a 1 for each group that it counts for."""
        own = eye_array(len(self.names), format="csr")
        return csr_array((own if self.combinations is None else self.combinations)[numbers])

    def matrix(self) -> csr_array:
        """Groups x D: 1 where a row counts for a group."""
        rows = np.flatnonzero(self.rows)
        members = self.members(self.numbers[rows]).tocoo()
        shape = len(self.names), len(self.numbers)
        return csr_array((members.data, (members.col, rows[members.row])), shape)

    def warnings(self) -> Iterator[Notice]:
        yield from self.notes
        if self.n_undated and self.names:
            yield undated_warning(self.n_undated)
        elif self.n_undated:
            yield notice(
                "no_dates",
                "Documents without a date are left out: {n_rows:,}. "
                "Upload them with their dates, or group by a column instead.",
                n_rows=self.n_undated,
            )
        if self.n_far_off:
            yield notice(
                "rows_far_off",
                "Documents dated far from the others are left out: {n_rows:,}. "
                "Set `from` and `to` to include them.",
                n_rows=self.n_far_off,
            )
        if self.n_omitted:
            yield notice(
                "rare_values_omitted",
                "Only the column's {n_values:,} commonest values are listed. "
                "Documents with another: {n_rows:,}.",
                n_values=len(self.names),
                n_rows=self.n_omitted,
            )


def group_rows(tagging: Tagging, query: TrendQuery, max_groups: int) -> Groups:
    if query.column is not None and query.by is not None:
        raise invalid("by", "group either `by` a period or by a `column`.")
    matches = matching(tagging, query, by_tags=False)
    chosen, n_undated = matches.rows, matches.n_undated
    if query.column is not None:
        column = load_column(tagging, query.column)
        groups = _by_column(column, load_grouping(tagging, column), chosen, max_groups)
    elif query.by == "all":
        groups = Groups(np.where(chosen, 0, -1), ["all"], unit="all")
    else:
        days = local_days(tagging, find_zone(query.time_zone))
        n_undated += int((chosen & np.isnat(days)).sum())
        dated = chosen & ~np.isnat(days)
        groups = _by_period(days, dated, query.by or "month", query.days(), max_groups)
    return replace(groups, n_undated=n_undated, notes=[*matches.warnings, *groups.notes])


def readable_unit(days: NDArray[np.datetime64]) -> periods.Unit | None:
    """The finest with few and full enough periods, or else the coarsest that still has three."""
    found: periods.Unit | None = None
    for unit in get_args(periods.Unit) if len(days) else ():
        numbers = periods.period_numbers(days, unit)
        sizes = np.bincount(numbers - numbers.min())
        n_periods, n_filled = len(sizes), np.count_nonzero(sizes)
        if n_periods < (3 if found else 2):
            break
        if n_periods <= _READABLE_PERIODS and n_filled >= n_periods / 2:
            found = unit
            if np.median(sizes) >= _ROWS_PER_PERIOD:
                break
    return found


def _by_period(
    days: NDArray[np.datetime64],
    asked: NDArray[np.bool_],
    by: periods.Unit | Literal["auto"],
    bounds: tuple[date | None, date | None],
    max_groups: int,
) -> Groups:
    first, last = bounds
    chosen = asked.copy()
    chosen[asked] = _is_near(days[asked], first is not None, last is not None)
    n_far_off = int(asked.sum() - chosen.sum())
    numbers, dated = np.full(len(days), -1, np.int64), days[chosen]
    if not len(dated) and not (first and last):
        return Groups(numbers, [], [], "month" if by == "auto" else by, n_far_off=n_far_off)
    span = np.array([first or dated.min(), last or dated.max()], "M8[D]")
    unit = periods.fitting_unit(span, dated) if by == "auto" else by
    wanted = _period_range(span, unit, max_groups)
    numbers[chosen] = periods.period_numbers(dated, unit) - wanted.start
    starts = [periods.first_day(number, unit) for number in wanted]
    names: list[str | None] = [periods.label(day, unit) for day in starts]
    return Groups(numbers, names, starts, unit, n_far_off=n_far_off)


def _is_near(days: NDArray[np.datetime64], has_start: bool, has_end: bool) -> NDArray[np.bool_]:
    """False for far-off dates, unless the caller has said where that end of the range lies."""
    years = days.astype("M8[Y]").astype(np.int64) + 1970
    usual = usual_years({year: n for year, n in enumerate(np.bincount(years).tolist()) if n})
    return np.asarray((has_start | (years >= usual.start)) & (has_end | (years < usual.stop)))


def _period_range(span: NDArray[np.datetime64], unit: periods.Unit, max_groups: int) -> range:
    lowest, highest = periods.period_numbers(span, unit).tolist()
    wanted = range(lowest, highest + 1)
    if len(wanted) > max_groups:
        raise Problem(
            "limit_exceeded",
            f"{span[0]} to {span[1]} is {len(wanted):,} {unit}s, and this reply has room for "
            f"{max_groups:,}. Choose a longer period in `by`, narrow `from` and `to`, or "
            "choose fewer topics.",
            field="by",
        )
    return wanted


def _by_column(
    column: Column, grouping: Grouping, chosen: NDArray[np.bool_], max_groups: int
) -> Groups:
    """The commonest groups, in their own order."""
    sizes, members = column.sizes(chosen), grouping.members
    totals = sizes @ members
    commonest = np.argsort(-totals, kind="stable")[: min(max_groups, _MAX_COLUMN_VALUES)]
    kept = np.sort(commonest[totals[commonest] > 0])
    listed = csr_array(members[:, kept])
    names = [grouping.names[place] or None for place in kept.tolist()]
    n_omitted = int(sizes[np.diff(listed.indptr) < np.diff(members.indptr)].sum())
    notes = list(grouping_notes(column, grouping))
    if grouping.overlaps:
        numbers = np.where(chosen, column.codes, -1)
        return Groups(numbers, names, n_omitted=n_omitted, notes=notes, combinations=listed)
    number_of = (listed @ np.arange(1, len(kept) + 1)).astype(np.int64) - 1
    numbers = np.where(chosen, number_of[column.codes], -1)
    return Groups(numbers, names, n_omitted=n_omitted, notes=notes)


def grouping_notes(column: Column, grouping: Grouping) -> Iterator[Notice]:
    if grouping.overlaps:
        yield notice(
            "groups_overlap",
            "Cells of {column!r} list several options. A row counts for each of its options, so "
            "the groups overlap.",
            column=column.name,
        )
    if grouping.no_answers:
        yield notice(
            "groups_of_no_answer",
            "Groups of {column!r} that stand for no answer: {values!r}.",
            column=column.name,
            values=sorted(grouping.no_answers),
        )
    if grouping.spellings:
        yield notice(
            "spellings_joined",
            "Spellings of one value in {column!r} count as one. Rows with another spelling: "
            "{n_rows:,} ({values!r}).",
            column=column.name,
            n_rows=sum(grouping.spellings.values()),
            values=[each for each in grouping.spellings if each],
        )
