import pytest

from app.corpora.values.numbers import read_numbers


def even(low, high, n=20):
    return dict.fromkeys(range(low, high + 1), n)


FIVE, TEN, HUNDRED, AGES = even(1, 5), even(0, 10), even(0, 100, 2), even(18, 80, 3)
COUNTS = {1: 80, 2: 40, 3: 15, 4: 6, 5: 2}
HOURS = {n / 4: 2 for n in range(1, 90)}
WEIGHTS = {n / 100: 1 for n in range(40, 250)}


def left_out(name, *parts):
    cells = {str(cell): n for part in parts for cell, n in part.items()}
    return read_numbers(cells, name).faults


@pytest.mark.parametrize("name", ["rating", "Q7"])
@pytest.mark.parametrize(
    ("answers", "codes"),
    [
        *((FIVE, {code: 15}) for code in (7, 8, 9, -1, -9, 77, 88, 98, 99, -99, 999, 9999, "9.0")),
        (FIVE, {9: 1}),
        (FIVE, {9: 150}),
        (FIVE, {8: 5, 9: 9, -1: 3, -2: 4}),
        (FIVE, {7: 2, 8: 5, 9: 9}),
        ({3: 5, 4: 30, 5: 60}, {9: 8}),
        (even(1, 4), {9: 8}),
        (even(1, 7), {9: 8}),
        (even(0, 1), {9: 8, -9: 2}),
        (even(-2, 2), {9: 8, -9: 5, -99: 1}),
        (TEN, {-1: 8}),
        (TEN, {-1: 8, -2: 3, 77: 1, 88: 4, 99: 300}),
        (HUNDRED, {-999: 21}),
        (HUNDRED, {-1: 2, 999: 1, 998: 1}),
        (HUNDRED, {-99: 5}),
        (FIVE, {"9 - Don't know": 9, "6 = Not applicable": 3, "0 (N/A)": 2, "Refused (8)": 1}),
        (FIVE, {"6 - Weiß nicht": 3, 6: 4, "Don’t know": 40, "Prefer not to say": 2}),
        (FIVE, {"9 - Ei osaa sanoa": 9}),
        (FIVE, {"0 - Did not visit": 9, "6 = Unable to rate": 3, "6 - Haven't tried it": 4}),
        (FIVE, {"6 - No experience": 9}),
        (FIVE, {"0 - Nicht zutreffend": 9, "0 = Sans objet": 2, "0 (Não se aplica)": 2}),
        (even(1, 7), {"8 (Ei osaa sanoa)": 9}),
        (TEN, {"11 - Not relevant": 9}),
        (TEN, {"9 - Don't know": 9, "11 - no opinion": 2}),
    ],
)
def test_codes_for_no_answer_are_left_out(name, answers, codes):
    assert left_out(name, answers, codes) == dict.fromkeys(map(str, codes), "no_answer")


@pytest.mark.parametrize(
    ("name", "answers", "codes"),
    [
        ("age", AGES, {999: 1, -1: 4}),
        ("hours", HOURS, {-1: 6, 9999: 3}),
        ("weight", WEIGHTS, {-1: 2, -99: 1, 999: 1}),
        ("temperature", even(-20, 35, 2), {-999: 1, -99: 2}),
        ("days to resolve", even(0, 30, 3), {-1: 25}),
        ("contacts", COUNTS, {99: 6}),
        ("Q7", COUNTS, {9: 20}),
    ],
)
def test_so_are_those_among_measurements(name, answers, codes):
    assert left_out(name, answers, codes) == dict.fromkeys(map(str, codes), "no_answer")


def test_a_stray_number_neither_hides_the_codes_nor_is_averaged():
    assert left_out("Q7", TEN, {99: 20, 100: 1}) == {"99": "no_answer", "100": "ambiguous"}
    assert left_out("Q7", FIVE, {9: 20, 10: 1}) == {"9": "no_answer", "10": "ambiguous"}
    assert left_out("rating", FIVE, {55: 1}) == {"55": "ambiguous"}


@pytest.mark.parametrize(
    ("name", "answers"),
    [
        *((name, answers) for name in ("score", "Q7") for answers in (
            TEN,
            even(1, 9),
            {5: 3, 7: 9, 8: 20, 9: 40},
            {1: 5, 2: 9, 3: 9, 4: 5, 5: 3, 9: 30, 10: 30},
            {1: 1, 2: 1, 4: 1, 9: 2},
            HUNDRED | {99: 40},
            dict.fromkeys(range(0, 101, 10), 4) | {99: 3},
            even(-2, 2),
            even(-1, 2),
            even(-1, 1),
            {-1: 9, 1: 30},
            {-2: 4, -1: 9, 1: 30, 2: 8},
            even(-3, 5),
            even(-5, 5),
            even(-100, 100, 1),
            {n / 10: 2 for n in range(-10, 11)},
            {1: 9, 2: 9, "3 - Not sure": 9, 4: 9, 5: 9},
            {"1 - Daily": 9, 2: 9, 3: 9, 4: 9, 5: 9, "6 - Never": 9},
            {"1 - Did not meet expectations": 9, 2: 9, 3: 9, 4: 9, 5: 9},
            FIVE | {"6 - Six or more": 9},
            FIVE | {"6 or higher": 9},
            TEN | {"8 - very likely": 9},
        )),
        ("NPS", FIVE | {9: 20}),
        ("Ease (0-10)", FIVE | {9: 20}),
        ("Q7", {f"{n}/10": 9 for n in (1, 2, 3, 4, 5, 9)}),
        ("age", AGES | {99: 6}),
        ("discount", even(1, 20) | {99: 1}),
        ("done", {f"{n}%": 5 for n in (0, 5, 10, 99)}),
        ("contacts", COUNTS | {9: 1}),
        ("Number of items", FIVE | {9: 3}),
        ("hours", FIVE | {9: 3}),
        ("days late", even(-2, 10)),
        ("price", {9: 20, 19: 30, 29: 9, 99: 12, 999: 3}),
        ("plan", {"$9": 20, "$19": 30, "$99": 12}),
        ("weight", WEIGHTS | {9: 1}),
        ("score", {-2: 1, -1: 4, 0: 30, 1: 90, 2: 40, 3: 9, 7: 2, 15: 2, 48: 1, 250: 1}),
    ],
)  # fmt: skip
def test_real_values_are_kept(name, answers):
    assert left_out(name, answers) == {}
