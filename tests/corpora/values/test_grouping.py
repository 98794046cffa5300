import json
from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.corpora.values.grouping import group_cells

CHANNELS = ["Website", "Mobile app", "Phone line", "Store"]
WITH_COMMAS = [
    "Price",
    "Shipping, handling and returns",
    "Social media (Facebook, Instagram)",
    "Yes, by phone",
    "Yes, by email",
    "Orders over $1,000",
    "Friends, family, or colleagues",
]


def sizes(cells, name="x"):
    counts = Counter(cells)
    grouping = group_cells(counts, name)
    totals = list(counts.values()) @ grouping.members
    return dict(zip(grouping.names, totals.tolist(), strict=True))


def picks(options, n_rows=150, how_many=(1, 2, 3), *, in_order=True):
    chance = Random(0)
    rows = [chance.sample(options, chance.choice(how_many)) for _ in range(n_rows)]
    return [sorted(row, key=options.index) for row in rows] if in_order else rows


@pytest.mark.parametrize("options", [CHANNELS, WITH_COMMAS])
@pytest.mark.parametrize(
    "write",
    [
        *(mark.join for mark in (", ", ",", "; ", ";", " | ", "\n", ";#", "、")),
        *(mark.join for mark in (" / ", "/", "#", "\t", " · ")),
        lambda row: "".join(f"{option};" for option in row),
        lambda row: ",".join(f'"{option}"' if "," in option else option for option in row),
        json.dumps,
        repr,
    ],
)
@pytest.mark.parametrize("in_order", [True, False])
def test_a_cell_counts_for_each_option_that_it_lists(options, write, in_order):
    rows = picks(options, in_order=in_order)
    assert sizes(map(write, rows)) == Counter(option for row in rows for option in row)


@pytest.mark.parametrize(
    "rows",
    [
        picks(CHANNELS, 20),
        picks(CHANNELS, how_many=[2]),
        picks([*CHANNELS, "Chat", "Post"], how_many=[3]),
        picks(CHANNELS[:2], how_many=[1, 2]),
        picks([f"tag {n}" for n in range(40)], in_order=False),
        [*picks(CHANNELS, how_many=[1]), ["Website", "Store"]],
        [*picks(CHANNELS), ["Store", "my neighbour"], ["Website", "Other"]],
        picks(list("12345")),
    ],
)
def test_lists_are_found_however_people_tick(rows):
    assert sizes(map(",".join, rows)) == Counter(option for row in rows for option in row)


def test_options_have_spellings_and_blanks_and_count_once():
    cells = ["A, B", "A, B", "a; b", "A", "B", "A, a", "A, N/A", "", "[]", "-"]
    assert sizes(cells) == {"A": 6, "B": 4, "": 3}


@pytest.mark.parametrize(
    "cells",
    [
        ["Smith, John", "Smith, Jane", "Doe, John", "Doe, Jane", "Lee, Ann", "Unassigned"],
        ["James, Thomas", "Thomas, Mary", "Lee, James", "Kim, Lee", "Garcia, Ana"],
        ["Portland, OR", "Portland, ME", "Salem, OR", "Austin, TX", "Portland"],
        ["London, UK", "London", "UK", "Paris, France", "France", "Paris", "Leeds, UK", "Leeds"],
        ["New York, NY, USA", "Albany, NY, USA", "London, UK", "USA"],
        ["Yes", "Yes, definitely", "Yes, somewhat", "No", "No, never"],
        ["Acme", "Acme, Inc.", "Globex, Inc.", "Initech, LLC"],
        ["Billing", "Billing | Refunds", "Billing | Fees", "Login | Password"],
        ["Hardware / Printer", "Hardware / Other", "Software / Other", "Software", "Other"],
        ["Europe/London", "Europe/Paris", "Asia/Tokyo", "UTC"],
        ["HTML/CSS", "Bash/Shell", "C#", "C", "F#", "Python"],
        ["Single", "Married", "Divorced", "Divorced/Separated", "Widowed"],
        ["1", "2", "1,5", "2,5", "5", "1,2", "2,1"],
        ["$1,000 - $2,000", "$2,000 - $3,000", "Under $1,000"],
        ["Korea, Republic of", "Congo", "Congo, Democratic Republic of the", "Chad"],
        ["1.1", "1.10", "1.2", "2"],
        ["02134", "2134", "01", "1"],
        ["1", "1A", "1B", "2", "10", "10+"],
        ["Store - 1", "Web - 1", "Store - 2"],
        ["3 months", "6 months", "3 years", "12 months"],
        ["NA", "EMEA", "APAC", "None", "Unknown", "LATAM"],
        ["+", "-", "$", "$$", "👍", "👎"],
    ],
)
def test_other_cells_stay_whole_and_apart(cells):
    assert sizes(cells * 5) == dict.fromkeys(cells, 5)


def test_a_name_with_a_comma_is_one_option_of_a_list():
    rows = picks(["Smith, John", "Doe, Jane", "Smith, Ann"])
    assert sizes(map("; ".join, rows)) == Counter(option for row in rows for option in row)


@pytest.mark.parametrize("name", ["NPS", "x"])
def test_the_spellings_of_a_score_are_one_group_and_so_are_blanks(name):
    cells = ["9", "9/10", "9/10", "9 - very likely", "9 very likely", "9.0", "10", "10/10", "2"]
    cells += ["9 - Don't know", "", "-", "N/A", "n/a", "NULL", "#N/A", "NA"]
    expected = [("2", 1), ("9", 6), ("9 - Don't know", 1), ("10", 2), ("", 7)]
    assert list(sizes(cells, name).items()) == expected


@given(st.lists(st.text("aB1,;|[]'\"()- .\n", max_size=8)))
def test_every_cell_has_a_group(cells):
    grouping = group_cells(Counter(cells), "x")
    assert (grouping.members.sum(axis=1) >= 1).all()
    assert [grouping.find(name) for name in grouping.names] == list(range(len(grouping.names)))
