"""Units, totals and closing notes are no documents, and rows that resemble them are."""

import pytest

from tests.readers.support import as_csv, as_xls, as_xlsx, read

TEXTS = ["The parcel came late and wet.", "I was charged twice again.", "My password never works."]
HEADER = ["Case Number", "Description", "Age", "Account"]
ROWS = [[f"0010{n}", text, f"{n}.5", "Acme"] for n, text in enumerate(TEXTS)]
SMALL_PRINT = [["Open cases"], ["Copyright (c) 2000-2024 Acme, inc."], ["Confidential"]]


def readings(rows):
    padded = [row + [""] * (len(rows[0]) - len(row)) for row in rows]
    yield from (read("a.csv", as_csv(rows)), read("a.csv", as_csv(padded)))
    yield from (read("a.xlsx", as_xlsx(Sheet=rows)), read("a.xls", as_xls(rows)))


@pytest.mark.parametrize(
    "body",
    [
        [*ROWS, ["Total", "", "4.5", ""]],
        [*ROWS, ["", "Gesamt:", "1.204,50 €", ""]],
        [*ROWS, ["Total", "3", "4.5", "1"]],
        [*ROWS, [], [], *SMALL_PRINT],
        [*ROWS, ["Total", "Sum", "4.5"], ["", "Count", "3"], [], *SMALL_PRINT],
        [*ROWS[:2], ["Subtotal", "", "2"], ROWS[2], ["Grand Totals (3 records)"]],
        [["", "", "hours", ""], *ROWS],
        [["", "(free text)", "[h]", ""], *ROWS],
    ],
)
def test_they_are_skipped_with_a_warning(body):
    for result in readings([HEADER, *body]):
        assert result.each("text") == TEXTS
        assert result.each("id") == ["00100", "00101", "00102"]
        assert "skipped" in result.warnings


@pytest.mark.parametrize(
    "body",
    [
        [*ROWS, ["00109", "Total", "", ""]],
        [*ROWS, ["", "Total rubbish", "1", ""]],
        [*ROWS, [], ["", "A late answer, typed in below", "", ""]],
        [*ROWS, [], ["00109", "", "", ""]],
        [ROWS[0], [], ["see below", "", "", ""], *ROWS[1:]],
        [["", "Late", "unsure", ""], *ROWS],
        [["00109", "", "n/a", ""], *ROWS],
    ],
)
def test_sparse_rows_of_data_stay(body):
    for result in readings([HEADER, *body]):
        assert len(result.documents) == 4


def test_a_single_column_has_no_totals():
    assert read("a.csv", "text\nlate\n\nTotal\n").each("text") == ["late", "Total"]
