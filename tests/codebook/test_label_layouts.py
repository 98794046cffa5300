"""However a sheet lists a row's codes, none is invented and none is lost."""

import json
import random
from collections import defaultdict

import pytest

from app.codebook.codes import Code
from app.codebook.label_column import _cell, _labels_of
from app.core.errors import Problem

PLAIN = ["Billing", "Late delivery", "Login", "Packaging", "Staff manner"]
AWKWARD = ["Cleanliness, tidiness & hygiene", "Staff/management", "Food and drink", "Price", "Wifi"]
PAIRED = ["FOOD#QUALITY", "FOOD#PRICES", "DRINKS#QUALITY", "DRINKS#PRICES", "SERVICE#GENERAL"]
NUMBERS = ["1", "2", "7", "12", "30"]


def coded(names, seed=0, n_rows=60):
    chance = random.Random(seed)
    return [chance.sample(names, chance.choice([1, 1, 2, 2, 3])) for _ in range(n_rows)]


def column_of(rows, codes=()):
    """Each row is a cell, or a dict of cells."""
    sheet = defaultdict(lambda: defaultdict(list))
    for serial, row in enumerate(rows):
        for name, value in (row if isinstance(row, dict) else {"Code": row}).items():
            cells = sheet[name]
            if (cell := _cell(value)) != "":
                cells[cell].append(serial)
    return _labels_of(sheet, list(range(len(rows))), [*sheet] if len(sheet) > 1 else "Code", codes)


def read(rows, codes=()):
    column = column_of(rows, codes)
    return [{column.labels[n] for n in row.nonzero()[0]} for row in column.table.toarray()]


def same(rows):
    return list(map(set, rows))


@pytest.mark.parametrize("names", [PLAIN, AWKWARD, PAIRED, NUMBERS])
@pytest.mark.parametrize(
    "mark", ["; ", ";", ", ", ",", "|", " | ", "\n", "#", " / ", "/", " + ", "、"]
)
def test_a_list_has_any_usual_separator(names, mark):
    for seed in range(5):
        rows = coded(names, seed)
        rows = rows if seed % 2 else list(map(sorted, rows))
        cells = [mark.join(row) for row in rows]
        assert read(cells) == same(rows)
        assert read(cells[:6], [Code(name=name) for name in names]) == same(rows[:6])


@pytest.mark.parametrize("names", [PLAIN, AWKWARD, PAIRED, NUMBERS])
@pytest.mark.parametrize(
    "write",
    [
        list,
        json.dumps,
        str,
        lambda row: str(tuple(row)),
        lambda row: json.dumps({"choices": row}) if row[1:] else row[0],
        lambda row: ", ".join(f'"{name}"' for name in row),
        lambda row: {f"Code {n + 1}": (*row, None, None)[n] for n in range(3)},
    ],
)
def test_a_list_may_be_written_by_a_program_or_take_several_columns(names, write):
    rows = coded(names)
    assert read([write(row) for row in rows]) == same(rows)


@pytest.mark.parametrize(
    ("yes", "no"), [(1, 0), (1.0, None), ("x", ""), (True, False), ("Yes", "No"), ("1.0", "0.0")]
)
def test_each_code_may_have_a_column_of_ticks(yes, no):
    rows = coded(AWKWARD)
    assert read([{name: yes if name in row else no for name in AWKWARD} for row in rows]) == same(
        rows
    )


@pytest.mark.parametrize(
    "names",
    [
        AWKWARD,
        PAIRED,
        ["Billing/Refund", "Billing/Invoice", "Account/Login", "Account/Refund", "Other"],
        ["Billing | Refund", "Billing | Invoice", "Account | Login", "Other"],
        ["Yes, often", "Yes, sometimes", "No, never", "Yes"],
        ["C#", "C++", "C", "TCP/IP", "24/7 support"],
        ["card arrival", "card linking", "exchange rate", "card", "top up"],
        ["1.1", "1.2", "1.10", "2.1"],
    ],
)
def test_one_code_a_row_is_never_split(names):
    assert read(names * 6) == [{name} for name in names * 6]


def test_numbers_stand_for_the_codebooks_names():
    codes = [Code(name="Price", label="1"), Code(name="Staff, in general", label="02")]
    cells = [1.0, "2 1", "1", "Staff, in general", "2 9"]
    price, staff = (code.name for code in codes)
    assert read(cells, codes) == [{price}, {price, staff}, {price}, {staff}, {staff, "9"}]
    assert column_of(cells, codes).warnings[-1].details["labels"] == ["9"]


def test_zeros_say_that_a_row_has_no_code_unless_they_fill_the_rest_of_the_sheet():
    rows = [{"A": a, "B": b} for a, b in [(1, 0), (0, 0), (0, 1), (1, 1)] * 5 + [(0, 0)] * 30]
    assert column_of(rows).is_coded.tolist() == [True] * 20 + [False] * 30


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([{"A": 1, "B": 0}] * 4 + [{"A": "maybe", "B": 1}], "also holds 'maybe'"),
        ([{"A": 1, "B": 2, "C": 2}, {"A": 2, "B": 1, "C": 2}], "either may mean yes"),
    ],
)
def test_unclear_ticks_are_refused(rows, said):
    with pytest.raises(Problem, match=said):
        column_of(rows)
