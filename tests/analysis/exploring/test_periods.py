from datetime import date
from typing import get_args

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from app.core.errors import Problem
from app.corpora.values import periods


def period_of(day, unit):
    [number] = periods.period_numbers(np.array([day], "M8[D]"), unit).tolist()
    return periods.label(periods.first_day(number, unit), unit)


@pytest.mark.parametrize(
    ("day", "unit", "label"),
    [
        ("2024-03-31", "day", "2024-03-31"),
        ("2024-03-31", "week", "2024-W13"),
        ("2024-04-01", "week", "2024-W14"),
        ("2021-01-03", "week", "2020-W53"),
        ("2024-03-31", "month", "2024-03"),
        ("1969-12-31", "quarter", "1969-Q4"),
        ("1790-01-08", "year", "1790"),
        ("1969-12-31", "decade", "1960s"),
    ],
)
def test_labels(day, unit, label):
    assert period_of(day, unit) == label


@given(st.dates(date(10, 1, 1)), st.sampled_from(get_args(periods.Unit)))
@example(date.max, "week")
@example(date.max, "decade")
@example(date.min, "week")
def test_a_label_reads_back_as_a_span_around_its_days(day, unit):
    label = period_of(day, unit)
    first, last = periods.parse_period(label, "from")
    assert first <= day <= last
    assert period_of(first, unit) == period_of(last, unit) == label


def test_a_time_counts_by_its_day_in_utc():
    assert periods.parse_period("2024-03-31T23:30:00-02:00", "to") == (date(2024, 4, 1),) * 2


@pytest.mark.parametrize(
    "text", ["March", "2024-13", "2024-02-30", "2024-W60", "0000", "0001-01-01T00:00+05:00", "\0"]
)
def test_what_is_no_date_is_refused(text):
    with pytest.raises(Problem, match="is not a date"):
        periods.parse_period(text, "from")


@pytest.mark.parametrize(
    ("days", "unit"),
    [
        ("2024-01-01 2024-02-01 2024-03-01", "month"),
        ("2023-01-31 2023-02-28 2023-03-31", "month"),
        ("2024-01-01 2024-04-01 2024-10-01", "quarter"),
        ("2022-01-01 2023-01-01", "year"),
        ("2024-01-01 2024-01-08 2024-01-22", "week"),
        ("2024-01-01 2024-01-02 2024-02-01", "day"),
        ("2010-01-01 2010-02-01 2020-01-01", "quarter"),
        ("2024-01-01", "day"),
    ],
)
def test_auto_is_no_finer_than_the_dates(days, unit):
    days = np.array(days.split(), "M8[D]")
    assert periods.fitting_unit(days[[0, -1]], days) == unit
