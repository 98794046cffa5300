"""What `on_repeated_row` does when the caller sets it."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.corpora.support import ASYNC, append, documents_of, send, stored, texts_of
from tests.support.api import ok, problem

HEADER = "date,region,text\n"
MAY = "2024-05-01,north,late\n2024-05-02,south,fine\n2024-05-02,south,fine\n"
LATER = "2024-05-02,south,fine\n2024-06-01,north,late\n"
COUNTS = ("n_replaced", "n_skipped", "n_repeated", "n_redated")


@pytest.fixture
def corpus_id(api):
    return ok(send(api, HEADER + MAY))["id"]


def test_a_year_to_date_export_adds_only_its_new_rows_when_asked_to(api, corpus_id):
    tried = ok(send(api, HEADER + MAY + LATER, corpus_id, on_repeated_row="skip", dry_run=True))
    reply = ok(send(api, HEADER + MAY + LATER, corpus_id, on_repeated_row="skip"))
    assert [tried[name] for name in COUNTS] == [reply[name] for name in COUNTS] == [0, 3, 3, 0]
    assert tried["n_documents"] == reply["n_added"] == 2
    assert tried["warnings"] == reply["warnings"]
    texts = ["late", "fine", "fine", "fine", "late"]
    assert texts_of(api, corpus_id) == [(f"doc-{n}", text) for n, text in enumerate(texts, 1)]

    again = ok(send(api, HEADER + LATER + MAY, corpus_id, on_repeated_row="skip"))
    assert (again["n_added"], again["n_repeated"], again["version"]) == (0, 5, 2)


def test_they_can_be_added_again(api, corpus_id):
    reply = ok(send(api, HEADER + MAY + LATER, corpus_id, on_repeated_row="add"))
    assert (reply["n_added"], reply["n_repeated"], reply["n_skipped"]) == (5, 3, 0)
    assert reply["warnings"][0].startswith("3 rows are already here, starting at line 2")


def test_a_refusal_counts_them_and_stores_nothing(api, corpus_id):
    before = stored(api.context.db)
    response = send(api, HEADER + LATER + MAY, corpus_id, on_repeated_row="error")
    refusal = problem(response, 422, "repeated_rows")
    assert refusal["detail"].startswith("3 rows are already here")
    assert (refusal["field"], refusal["choices"]) == ("on_repeated_row", ["skip", "add"])
    assert stored(api.context.db) == before


def test_a_job_skips_them_too(api, corpus_id):
    ok(send(api, HEADER + MAY + LATER, corpus_id, on_repeated_row="skip", headers=ASYNC), 202)
    api.run_jobs()
    assert ok(api.get(f"/v1/corpora/{corpus_id}"))["n_documents"] == 5


@pytest.mark.parametrize(
    ("filename", "data", "n_repeated"),
    [
        ("a.csv", "TEXT;Date;Region \r\nlate ;1 May 2024;north\r\n", 1),
        ("a.csv", "date,text\n2024-05-01,late\n", 1),
        ("a.csv", "date,region,team,text\n2024-05-01,north,a,late\n", 1),
        ("a.csv", "id,date,region,text\nT-1,2024-05-01,north,late\n", 1),
        ("a.jsonl", '{"date": "2024-05-01", "region": "north", "text": "late"}', 1),
        ("a.csv", HEADER + "2024-05-03,north,late\n", 0),
        ("a.csv", HEADER + "2024-05-01,north,later\n", 0),
    ],
)
def test_a_row_is_known_however_it_was_saved(api, corpus_id, filename, data, n_repeated):
    reply = ok(send(api, data, corpus_id, filename=filename, on_repeated_row="skip"))
    assert reply["n_repeated"] == n_repeated


def test_a_short_answer_that_differs_in_another_cell_is_new(api, corpus_id):
    reply = ok(send(api, HEADER + "2024-05-01,west,late\n", corpus_id, on_repeated_row="skip"))
    assert (reply["n_added"], reply["n_repeated"]) == (1, 0)


def test_rows_are_known_after_the_export_has_gained_a_column(api):
    corpus_id = ok(send(api, "text,n\nfine,1\n"))["id"]
    for rows in ("fine,1,a\nfine,2,a\n", "fine,1,b\nfine,2,a\nfine,3,a\n"):
        ok(send(api, "text,n,team\n" + rows, corpus_id, on_repeated_row="skip"))
    assert [each["metadata"]["n"] for each in documents_of(api, corpus_id)] == ["1", "2", "3"]


def test_rows_with_ids_of_their_own_are_told_apart_by_them(api):
    corpus_id = api.upload([{"id": "a", "text": "fine"}])
    assert ok(append(api, corpus_id, [{"id": "b", "text": "fine"}]))["n_repeated"] == 0


def test_a_replaced_row_is_no_longer_here(api):
    corpus_id = api.upload(["old"])
    ok(append(api, corpus_id, [{"id": "doc-1", "text": "new"}], on_duplicate_id="replace"))
    reply = ok(append(api, corpus_id, ["old", "new"], on_repeated_row="skip"))
    assert [text for _, text in texts_of(api, reply["id"])] == ["new", "old"]


def test_a_long_document_is_here_only_if_all_its_passages_are(api):
    corpus_id = api.upload(["a b a", "c"], split_words=1)
    reply = ok(append(api, corpus_id, ["a b d", "a b a", "c"], on_repeated_row="skip"))
    assert (reply["n_repeated"], reply["n_added"]) == (2, 3)


def test_repeats_are_counted_across_batches(api):
    rows = [f"row {n % 1500}" for n in range(4200)]
    corpus_id = api.upload(rows[:2100])
    for n_rows, n_repeated in [(4100, 2100), (4200, 4100)]:
        reply = ok(append(api, corpus_id, rows[:n_rows][::-1], on_repeated_row="skip"))
        assert (reply["n_documents"], reply["n_repeated"]) == (n_rows, n_repeated)


ROWS = st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("xy")), min_size=1, max_size=8)


@pytest.mark.slow
@settings(max_examples=15)
@given(ROWS, ROWS)
def test_skipping_keeps_each_row_as_often_as_either_file_has_it(sqlite_api, first, second):
    old, new = ([{"text": t, "metadata": {"m": m}} for t, m in rows] for rows in (first, second))
    corpus_id = ok(append(sqlite_api, sqlite_api.upload(old), new, on_repeated_row="skip"))["id"]
    kept = [(each["text"], each["metadata"]["m"]) for each in documents_of(sqlite_api, corpus_id)]
    assert Counter(kept) == Counter(first) | Counter(second)
