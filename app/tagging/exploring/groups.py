"""Sorting a tagged corpus's rows into periods, or by the values of a column."""

import math
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray

from app.core.errors import Problem
from app.http.schemas import invalid
from app.tagging.assignments.source import Source
from app.tagging.exploring import periods
from app.tagging.exploring.columns import load_column
from app.tagging.exploring.schemas import TrendQuery

_MAX_COLUMN_VALUES = 1_000


@dataclass(frozen=True)
class Groups:
    numbers: NDArray[np.int64]  # D: each row's position in `labels`, or -1 if it is left out
    labels: list[str | None]
    starts: list[date] | None = None
    unit: periods.Unit | None = None
    n_undated: int = 0
    n_omitted: int = 0


def group_rows(source: Source, query: TrendQuery, max_groups: int) -> Groups:
    if query.column is not None and query.by is not None:
        raise invalid("by", "group either `by` a period or by a `column`.")
    first = periods.parse_period(query.first, "from")[0] if query.first else None
    last = periods.parse_period(query.last, "to")[1] if query.last else None
    if first and last and first > last:
        raise invalid("from", f"{first} is after `to`, {last}.")

    days = source.assignments.days
    chosen, n_undated = source.current, 0
    if query.column is None or first or last:
        n_undated = int((chosen & np.isnat(days)).sum())
        earliest, latest = np.datetime64(first or date.min), np.datetime64(last or date.max)
        chosen = chosen & (days >= earliest) & (days <= latest)
    if query.column is not None:
        return _by_column(source, query.column, chosen, max_groups, n_undated)

    numbers = np.full(len(days), -1, np.int64)
    if not chosen.any() and not (first and last):
        unit = "month" if query.by is None or query.by == "auto" else query.by
        return Groups(numbers, [], [], unit, n_undated)
    span = np.array([first or days[chosen].min(), last or days[chosen].max()], "M8[D]")
    unit = periods.fitting_unit(span) if query.by == "auto" else query.by or "month"
    wanted = _period_range(span, unit, max_groups)
    numbers[chosen] = periods.period_numbers(days[chosen], unit) - wanted.start
    starts = [periods.first_day(number, unit) for number in wanted]
    return Groups(numbers, [periods.label(day, unit) for day in starts], starts, unit, n_undated)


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


def _by_column(
    source: Source, name: str, chosen: NDArray[np.bool_], max_groups: int, n_undated: int
) -> Groups:
    """The commonest values, in the order of the values themselves."""
    column = load_column(source, name)
    sizes = np.bincount(column.codes[chosen], minlength=len(column.values))
    commonest = np.argsort(-sizes, kind="stable")[: min(max_groups, _MAX_COLUMN_VALUES)]
    kept = commonest[sizes[commonest] > 0].tolist()
    kept.sort(key=lambda code: _sort_key(column.values[code]))
    number_of = np.full(len(sizes), -1, np.int64)
    number_of[kept] = np.arange(len(kept))
    return Groups(
        numbers=np.where(chosen, number_of[column.codes], -1),
        labels=[column.values[code] or None for code in kept],
        n_undated=n_undated,
        n_omitted=int(sizes.sum() - sizes[kept].sum()),
    )


def _sort_key(value: str) -> tuple[bool, float, str, str]:
    """Numbers by size, then text by the alphabet, then the blank."""
    try:
        number = float(value)
    except ValueError:
        number = math.inf
    return not value, number if math.isfinite(number) else math.inf, value.casefold(), value
