"""Calendar periods. Those of one unit are numbered consecutively, so gaps are plain to see."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, tzinfo
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from app.core.errors import quoted
from app.http.schemas import invalid

Unit = Literal["day", "week", "month", "quarter", "year", "decade"]

_MONTHS: dict[Unit, int] = {"month": 1, "quarter": 3, "year": 12, "decade": 120}
_EPOCH = date(1970, 1, 1).toordinal()  # NumPy's day 0
_MONDAY = -3
_LABEL = re.compile(r"(\d{4})(?:(s)|-(\d\d)|-Q([1-4])|-W(\d\d))?", re.ASCII)
_AUTO_PERIODS = 60
# The least days between dates that come once a period, such as each month's last working day.
_SPACINGS: dict[Unit, int] = {"day": 0, "week": 7, "month": 25, "quarter": 85, "year": 360}


def period_numbers(days: NDArray[np.datetime64], unit: Unit) -> NDArray[np.int64]:
    if unit in _MONTHS:
        return days.astype("M8[M]").astype(np.int64) // _MONTHS[unit]
    return (days.astype(np.int64) - _MONDAY) // (7 if unit == "week" else 1)


def first_day(number: int, unit: Unit) -> date:
    return _as_date(_start(number, unit))


def label(start: date, unit: Unit) -> str:
    week = start.isocalendar()
    return {
        "day": start.isoformat(),
        "week": f"{week.year:04}-W{week.week:02}",
        "month": start.isoformat()[:7],
        "quarter": f"{start.year:04}-Q{(start.month + 2) // 3}",
        "year": f"{start.year:04}",
        "decade": f"{start.year // 10:03}0s",
    }[unit]


def fitting_unit(span: NDArray[np.datetime64], days: NDArray[np.datetime64]) -> Unit:
    """The finest unit that cuts `span`, a first and a last day, into few enough periods to read.

    It is never finer than `days` are spaced: by week, monthly dates would be loose dots.
    """
    gaps = np.diff(np.unique(days).astype(np.int64))
    spacing = gaps.min() if len(gaps) else 0
    finest = sum(spacing >= least for least in _SPACINGS.values()) - 1
    units: tuple[Unit, ...] = get_args(Unit)[finest:]
    fitting = (unit for unit in units if np.ptp(period_numbers(span, unit)) < _AUTO_PERIODS)
    return next(fitting, "decade")


def parse_period(text: str, field: str, zone: tzinfo | None = UTC) -> tuple[date, date]:
    """The first and last day of a day, an RFC 3339 time's day, or a period as `label` writes it."""
    with suppress(ValueError, OverflowError):
        day, unit = _day_and_unit(text, zone)
        number = int(period_numbers(np.array([day], "M8[D]"), unit)[0])
        return first_day(number, unit), _as_date(_start(number + 1, unit) - 1)
    raise invalid(field, f"{quoted(text)} is not a date. Write 2024-03-31, 2024-03 or 2024.")


def _day_and_unit(text: str, zone: tzinfo | None) -> tuple[date, Unit]:
    match = _LABEL.fullmatch(text)
    if match is None:
        moment = datetime.fromisoformat(text)
        return (moment.astimezone(zone) if moment.tzinfo and zone else moment).date(), "day"
    year, decade, month, quarter, week = match.groups()
    if week:
        return date.fromisocalendar(int(year), int(week), 1), "week"
    if month:
        return date(int(year), int(month), 1), "month"
    if quarter:
        return date(int(year), 3 * int(quarter), 1), "quarter"
    return date(int(year), 1, 1), "decade" if decade else "year"


def _start(number: int, unit: Unit) -> int:
    """Return a period's first day, in days since 1970."""
    if unit in _MONTHS:
        return int(np.array(number * _MONTHS[unit], "M8[M]").astype("M8[D]").astype(np.int64))
    return _MONDAY + number * (7 if unit == "week" else 1)


def _as_date(days: int) -> date:
    """Convert days since 1970, clipped to the years 1 to 9999 that `date` can hold."""
    return date.fromordinal(min(max(_EPOCH + days, 1), date.max.toordinal()))
