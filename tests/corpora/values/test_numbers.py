import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.corpora.values.numbers import read_numbers


def read(*cells, **options):
    numbers = read_numbers(dict.fromkeys(cells, 1), **options)
    return [numbers.values.get(cell, numbers.faults.get(cell)) for cell in cells]


@pytest.mark.parametrize(
    ("number", "cells"),
    [
        (4, ["4", "4.0", "+4", "'4", "４", "4.", "4/5", "4 out of 5", "4 stars", "★★★★☆"]),
        (
            4.5,
            [
                "4,5",
                "4.50",
                "4,5 / 5",
                "4,5 Sterne",
                "04:30:00",
                "4h 30m",
                "4 hours, 30 min",
                "45e-1",
                "€4,50",
                "4.5%",
            ],
        ),
        (9, ["9 - very likely", "9 – Very likely", "9=good", "9 (Good)", "9. Good", "Good (9)"]),
        (5, ["5 - 5 stars", "5 - 18-24", "5 = About 2 hours", "5 - 65+"]),
        (1234.5, ["1,234.5", "1.234,5", "1 234,5", "1\u202f234,5", "1'234.5", "$1,234.50"]),
        (1500, ["1.5k", "$1.5k", "1,5 thousand"]),
        (1234567, ["1,234,567", "1.234.567", "12,34,567"]),
        (-0.125, ["-0.125", "−0,125", "-.125", "-$0.125"]),
        ("blank", ["", "N/A", "n/a", "-", "NaN", "null", "#N/A"]),
        ("unreadable", ["good", "4-5", "3 or 4", "2024-01-05", "1/2/2024", "T-1001", "1.2.3"]),
        (
            "unreadable",
            ["inf", "1e999", "Agent 7", "1:30", "<1", "1 - 5 years", "9" * 400],
        ),
        ("ambiguous", ["1,234", "1.234"]),
    ],
)
def test_a_cell_on_its_own(number, cells):
    assert {cell: read(cell)[0] for cell in cells} == dict.fromkeys(cells, number)


def test_the_ends_of_a_scale_may_have_their_label_first():
    assert read("Poor1", "2", "3", "4", "Very good\n5", "9")[:5] == [1, 2, 3, 4, 5]
    assert read("Not at all likely 0", "1", "9", "Extremely likely 10") == [0, 1, 9, 10]
    assert read("1", "2", "3", "Agent 7", "Not applicable 4")[3:] == ["unreadable", "no_answer"]


def test_the_column_or_the_caller_settles_the_decimal_mark():
    assert read("1,234", "4,5") == [1.234, 4.5]
    assert read("1,234", "4.5") == [1234, 4.5]
    assert read("1,234", "4.5", "4,5") == ["ambiguous", 4.5, 4.5]
    assert read("1.234", "850") + read("1,234", "5") == [1234, 850, "ambiguous", 5]
    assert read("1.234", "850", mark="comma") == [1234, 850]
    assert read("1.234", "1,234", usual_mark="point") == [1.234, "ambiguous"]


def test_other_units_and_scales_are_not_mixed_in():
    assert read("2 hours", "5 hours", "1 hr", "3", "1 month") == [2, 5, 1, 3, "ambiguous"]
    assert read("2/5", "4/5", "8/10") == [2, 4, "ambiguous"]
    assert read("1 poor", "2 fair", "3", "5 excellent") == [1, 2, 3, 5]
    assert read("0 Detractor", "6 Detractor", "9 Promoter", "10 Promoter") == [0, 6, 9, 10]


def test_durations_are_converted_to_the_columns_unit():
    assert read("2 hours", "5 hours", "3", "1 day", "45 min") == [2, 5, 3, 24, 0.75]
    assert read("30", "45", "2h", name="Wait (minutes)") == [30, 45, 120]
    assert read("500k", "2m") + read("90m", "2h", "1h") == [5e5, 2e6, 1.5, 2, 1]


def test_a_label_on_a_band_of_numbers_is_no_unit():
    cells = dict.fromkeys([*map(str, range(11)), "9 very likely", "10 very likely"], 1)
    numbers = read_numbers(cells | {"9 very likely": 50})
    assert (numbers.unit, numbers.values["9 very likely"]) == (None, 9)
    assert read_numbers({"1 star": 3, "2 stars": 1, "3": 1, "4": 1, "5 stars": 2}).values["5 stars"]
    assert read_numbers({"10 kg": 1, "20 kg": 1, "30": 1, "40 kg": 1}).unit == "kg"


@given(st.lists(st.text("0123456789.,-+/:()= e'k★٣²h$", max_size=9), unique=True))
def test_any_cell_is_a_finite_number_or_a_fault(cells):
    assert all(isinstance(value, str) or abs(value) < 1e30 for value in read(*cells))
    assert None not in read(*cells)
