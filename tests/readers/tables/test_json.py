import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.core.limits import Limits
from app.readers.tables import json_stream
from tests.readers.support import read, refusal

RECORDS = [{"id": "007", "text": "late", "n": 1.5}, {"id": 7, "text": "NA", "tags": ["a"]}]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.json", json.dumps(RECORDS, indent=2)),
        ("a.json", json.dumps({"documents": RECORDS})),
        ("a.json", json.dumps({"message": "ok", "tags": ["x"], "data": RECORDS, "total": 2})),
        ("a.json", LINES),
        ("a.jsonl", json.dumps(RECORDS)),
        ("a.jsonl", LINES.replace("\n", "\r\n\r\n").encode("utf-16")),
        ("export", "\ufeff" + LINES),
    ],
)
def test_the_usual_shapes_give_the_same_documents(name, data):
    result = read(name, data)
    assert result.each("id") == ["007", "7"]
    assert result.each("text") == ["late", "NA"]
    assert result.each("cells") == RECORDS
    assert result.each("metadata") == [{"n": 1.5}, {"tags": ["a"]}]


def test_one_record_with_a_list_is_not_a_wrapper():
    data = json.dumps({"body": "the parcel is late", "tags": ["a", "b"]})
    assert read("a.jsonl", data).each("text") == ["the parcel is late"]


def test_strings_tokens_and_objects_may_be_mixed():
    data = json.dumps(["late", {"tokens": ["a", "b"]}, {"text": "x", "metadata": {"k": 1}}])
    result = read("a.json", data)
    assert result.each("content") == ["late", ["a", "b"], "x"]
    assert result.each("metadata") == [{}, {}, {"k": 1}]


def test_values_that_json_replies_cannot_carry_are_reported():
    result = read(
        "a.jsonl", '{"id": 123456789012345678901234, "text": "a\\ud800\\u0000", "n": NaN}'
    )
    [document] = result.documents
    assert (document.id, document.text) == ("123456789012345678901234", "a\ufffd\0")
    assert document.metadata == {"n": None}
    assert "surrogates" in result.warnings
    assert "NaN" in result.warnings


@pytest.mark.parametrize(
    "line",
    ['{"text": "a"', '{"text": "a}', "{'text': 'a'}", '{"text": "a", "text": "b"}', "12", "oops"],
)
def test_a_broken_line_is_refused_by_its_number(line):
    problem = refusal("a.jsonl", LINES + line + "\n" + LINES)
    assert problem.status == 422
    assert "line 3 of" in problem.detail.lower()


def test_a_table_saved_by_columns_is_not_read_as_one_document():
    problem = refusal("a.json", json.dumps({"text": {"0": "late", "1": "lost"}}))
    assert "orient='records'" in problem.detail


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**62), 2**62) | st.floats(-1e30, 1e30) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(st.lists(VALUES, max_size=6), st.integers(1, 20), st.booleans())
def test_where_the_buffer_ends_makes_no_difference(values, step, is_ascii):
    text = io.StringIO(json.dumps(values, ensure_ascii=is_ascii, indent=1))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "_READ_CHARS", step)
        stream = json_stream.JsonStream(text, "it", Limits(), is_lenient=False)
        assert [stream.value() for _ in stream.items()] == values
        stream.expect_end()
