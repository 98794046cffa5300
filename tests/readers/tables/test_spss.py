import datetime

import pandas
import pyreadstat
import pytest

from app.corpora.values.numbers import read_numbers
from tests.readers.support import read, refusal

SAID = ["Le colis était en retard", "NA", "I was charged twice for it"]
FIVE = dict(enumerate(["Very poor", "Poor", "Fair", "Good", "Very good"], 1))


@pytest.fixture
def as_sav(tmp_path):
    def write(columns, **options):
        pyreadstat.write_sav(pandas.DataFrame(columns), tmp_path / "a.sav", **options)
        return (tmp_path / "a.sav").read_bytes()

    return write


@pytest.mark.parametrize(
    ("packing", "limits"),
    [({}, {}), ({"compress": True}, {"max_whole_file_bytes": 1500}), ({"row_compress": True}, {})],
)
def test_a_survey_reads_by_its_labels(as_sav, packing, limits):
    columns = {
        "id": range(1, 13),
        "start": [datetime.datetime(2024, 3, 5, 10, 30)] * 12,
        "q1": [1, 2, None] * 4,
        "zip": [2134] * 12,
        "q2": SAID * 4,
    }
    data = as_sav(
        columns,
        column_labels=["Respondent", "Start date", "Region", None, "What went wrong?"],
        variable_value_labels={"q1": {1: "North", 2: "South"}},
        variable_format={"zip": "N5"},
        missing_ranges={"q2": ["NA"]},
        **packing,
    )
    result = read("upload", data, limits=limits)
    assert result.each("id") == [str(n) for n in range(1, 13)]
    assert result.each("text") == [SAID[0], "", SAID[2]] * 4
    assert result.each("date") == ["2024-03-05T10:30:00Z"] * 12
    assert result.each("metadata")[:3] == [
        {"Region": region, "zip": "02134"} for region in ("North", "South", "")
    ]


@pytest.mark.parametrize(
    ("labels", "measure", "cells"),
    [
        (FIVE, "nominal", ["1 - Very poor", "3 - Fair", "5 - Very good"]),
        ({1: "Kalt", 3: "Lau", 5: "Warm"}, "ordinal", ["1 - Kalt", "3 - Lau", "5 - Warm"]),
        ({1: "Kalt", 5: "5 Warm"}, "nominal", ["1 - Kalt", "3", "5 Warm"]),
        ({1: "1 star", 3: "3 stars", 5: "5 stars"}, "scale", ["1 star", "3 stars", "5 stars"]),
    ],
)
def test_a_labelled_score_is_a_score_without_its_missing_codes(as_sav, labels, measure, cells):
    data = as_sav(
        {"score": [1, 3, 5, 6, 7, -2], "text": SAID * 2},
        variable_value_labels={"score": labels | {6: "Don't know", 7: "7 Refused"}},
        missing_ranges={"score": [{"lo": 6, "hi": 7}, -2]},
        variable_measure={"score": measure},
    )
    found = [row["score"] for row in read("a.sav", data).each("metadata")]
    assert found == [*cells, "Don't know", "", ""]
    assert sorted(read_numbers(dict.fromkeys(found, 1)).values.values()) == [1, 3, 5]


def test_variables_with_one_label_stay_apart_and_answer_to_their_names(as_sav):
    data = as_sav({"a": [1], "b": [2], "q": ["late"]}, column_labels=["Other", "Other", "Why?"])
    [document] = read("a.sav", data, text_columns=["q"]).documents
    assert (document.text, document.metadata) == ("late", {"Other (a)": "1", "Other (b)": "2"})


def test_value_labels_are_not_taken_for_the_text(as_sav):
    labels = {"q1": {1: "I would not buy from this shop again.", 2: "I will come back very soon."}}
    data = as_sav({"q1": [1, 2], "age": [30, 40]}, variable_value_labels=labels)
    assert refusal("a.sav", data).field == "text_columns"


def test_a_file_that_crashes_the_library_is_refused(as_sav):
    data = bytearray(
        as_sav({"id": [1], "q": [1], "text": ["late"]}, variable_value_labels={"q": FIVE})
    )
    data[180] = 127  # the first variable's type
    assert "cannot be read as an SPSS file" in refusal("a.sav", bytes(data)).detail
