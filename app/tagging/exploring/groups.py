"""Sorting a tagged corpus's rows into periods, or by the values of a column."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from app.core.errors import Problem
from app.corpora.far_dates import usual_years
from app.http.schemas import invalid
from app.tagging.assignments.source import Source
from app.tagging.exploring import periods
from app.tagging.exploring.columns import Column, load_column
from app.tagging.exploring.filters import matching
from app.tagging.exploring.schemas import TrendQuery
from app.tagging.exploring.zones import find_zone, local_days

_MAX_COLUMN_VALUES = 1_000


@dataclass(frozen=True)
class Groups:
    numbers: NDArray[np.int64]  # D: each row's position in `labels`, or -1 if it is left out
    labels: list[str | None]
    starts: list[date] | None = None
    unit: periods.Unit | Literal["all"] | None = None
    n_undated: int = 0
    n_far_off: int = 0
    n_omitted: int = 0
    filter_warnings: Sequence[str] = ()

    def warnings(self) -> Iterator[str]:
        yield from self.filter_warnings
        if self.n_undated:
            remedy = " Upload with a `date_column`, or group by a metadata `column`."
            remedy = "" if self.labels else remedy
            yield f"Documents without a date are left out: {self.n_undated:,}.{remedy}"
        if self.n_far_off:
            yield (
                f"Documents dated far from the others are left out: {self.n_far_off:,}. "
                "Set `from` and `to` to include them."
            )
        if self.n_omitted:
            yield (
                f"Only the column's {len(self.labels):,} commonest values are listed. "
                f"Documents with another: {self.n_omitted:,}."
            )


def group_rows(source: Source, query: TrendQuery, max_groups: int) -> Groups:
    if query.column is not None and query.by is not None:
        raise invalid("by", "group either `by` a period or by a `column`.")
    matches = matching(source, query, by_topic=False)
    chosen, n_undated = matches.rows, matches.n_undated
    if query.column is not None:
        groups = by_column(load_column(source, query.column), chosen, max_groups)
    elif query.by == "all":
        groups = Groups(np.where(chosen, 0, -1), ["all"], unit="all")
    else:
        days = local_days(source, find_zone(query.time_zone))
        n_undated += int((chosen & np.isnat(days)).sum())
        dated = chosen & ~np.isnat(days)
        groups = _by_period(days, dated, query.by or "month", query.days(), max_groups)
    return replace(groups, n_undated=n_undated, filter_warnings=matches.warnings)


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
    labels: list[str | None] = [periods.label(day, unit) for day in starts]
    return Groups(numbers, labels, starts, unit, n_far_off=n_far_off)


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
            f"{max_groups:,}. Choose a longer period in `by`, narrow `from` and `to`, or name "
            "the topics that you need in `topic`.",
            field="by",
        )
    return wanted


def by_column(column: Column, chosen: NDArray[np.bool_], max_groups: int) -> Groups:
    """The commonest values, in the order of the values themselves."""
    sizes = np.bincount(column.codes[chosen], minlength=len(column.values))
    commonest = np.argsort(-sizes, kind="stable")[: min(max_groups, _MAX_COLUMN_VALUES)]
    kept = commonest[sizes[commonest] > 0].tolist()
    kept.sort(key=lambda code: _sort_key(column.values[code]))
    number_of = np.full(len(sizes), -1, np.int64)
    number_of[kept] = np.arange(len(kept))
    return Groups(
        numbers=np.where(chosen, number_of[column.codes], -1),
        labels=[column.values[code] or None for code in kept],
        n_omitted=int(sizes.sum() - sizes[kept].sum()),
    )


def _sort_key(value: str) -> tuple[bool, float, str, str]:
    """Numbers by size, then text by the alphabet, then the blank."""
    try:
        number = float(value)
    except ValueError:
        number = math.inf
    return not value, number if math.isfinite(number) else math.inf, value.casefold(), value
