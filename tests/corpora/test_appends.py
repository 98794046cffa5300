from concurrent.futures import ThreadPoolExecutor

import pytest

from app.corpora.rows import read_batches
from tests.corpora.support import append, documents_of, many_rows, send, stored, texts_of
from tests.support.api import ok, problem


def named(*pairs):
    return [{"id": document_id, "text": text} for document_id, text in pairs]


def test_the_corpus_keeps_the_account_of_its_latest_append(sqlite_api):
    corpus = ok(send(sqlite_api, "text\nlate\n"))
    files = [("file", ("a.txt", b"lost")), ("file", ("logo.png", b"x"))]
    ok(sqlite_api.post(f"/v1/corpora/{corpus['id']}/documents", files=files), 201)
    later = ok(sqlite_api.get(f"/v1/corpora/{corpus['id']}"))
    assert (corpus["last_read_as"], later["read_as"]) == (None, corpus["read_as"])
    assert [file["name"] for file in later["last_read_as"]["unread_files"]] == ["logo.png"]


def test_an_append_is_read_as_the_corpus_was(api):
    first = "key,a,b,when\n1,late,lost,13/02/2024\n"
    corpus_id = ok(send(api, first, text_columns="b"))["id"]
    reply = ok(send(api, "key,a,b,when,team\n2,torn,wet,01/02/2024,x\n", corpus_id), 201)
    assert (reply["version"], reply["n_documents"], reply["n_added"]) == (2, 2, 1)
    assert reply["columns"] == ["key", "a", "b", "when", "team"]
    ok(append(api, corpus_id, [{"text": "more", "date": "03/04/2024"}]))
    assert [(each["id"], each["text"], each["date"]) for each in documents_of(api, corpus_id)] == [
        ("1", "lost", "2024-02-13"),
        ("2", "wet", "2024-02-01"),
        ("doc-3", "more", "2024-04-03"),
    ]


@pytest.mark.parametrize("is_append", [False, True])
@pytest.mark.parametrize(
    ("policy", "text", "count"), [("skip", "old", "n_skipped"), ("replace", "newest", "n_replaced")]
)
def test_repeated_ids(api, is_append, policy, text, count):
    old, new = named(("a", "old"), ("b", "b")), named(("a", "new"), ("c", "c"), ("a", "newest"))
    corpus_id, documents = (api.upload(old), new) if is_append else (None, old + new)
    assert (
        problem(append(api, corpus_id, documents), 422, "duplicate_id")["field"]
        == "on_duplicate_id"
    )
    assert ok(append(api, corpus_id, documents, on_duplicate_id=policy, dry_run=True))[count] == 2
    reply = ok(append(api, corpus_id, documents, on_duplicate_id=policy))
    assert (reply["n_documents"], reply[count]) == (3, 2)
    assert "'a' at documents[" in reply["warnings"][0]
    assert texts_of(api, reply["id"]) == [("a", text), ("b", "b"), ("c", "c")]


def test_an_earlier_version_still_reads_as_it_was(api):
    corpus_id = api.upload(named(("a", "old")))
    ok(append(api, corpus_id, named(("a", "new"), ("b", "b")), on_duplicate_id="replace"))
    [batch] = read_batches(api.context.db, corpus_id, 1)
    assert [document.text for document in batch.values()] == ["old"]


def test_one_text_under_many_ids_stays_many_rows(api):
    corpus_id = api.upload(named(*((str(n), "same") for n in range(30))))
    assert len(texts_of(api, corpus_id)) == 30


def test_generated_ids_never_clash_with_the_callers(api):
    corpus_id = api.upload(["a", *named(("doc-1", "b"), ("doc-4", "c")), "d"])
    expected = [("doc-1-2", "a"), ("doc-1", "b"), ("doc-4", "c"), ("doc-4-2", "d")]
    assert texts_of(api, corpus_id) == expected


def test_a_replaced_document_takes_all_its_passages_with_it(api):
    corpus_id = api.upload(named(("a", "w " * 250), ("b", "one")), split_words=1)
    problem(append(api, corpus_id, named(("a", "x"))), 422, "duplicate_id")
    reply = ok(append(api, corpus_id, named(("a", "x y"), ("b", "p q")), on_duplicate_id="replace"))
    items = documents_of(api, corpus_id)
    assert reply["n_documents"] == len(items)
    assert [(each["id"], each["text"]) for each in items] == [
        ("a#1", "x"),
        ("a#2", "y"),
        ("b#1", "p"),
        ("b#2", "q"),
    ]
    assert items[1]["metadata"] == {"source_id": "a", "source_start": 2, "source_end": 3}


def test_a_failed_append_takes_back_its_replacements(api):
    corpus_id = api.upload(named(("7", "old")))
    before = stored(api.context.db)
    problem(send(api, many_rows(2500) + 'x,"open', corpus_id, on_duplicate_id="replace"), 422)
    assert stored(api.context.db) == before
    assert ok(append(api, corpus_id, named(("8", "next"))))["version"] == 2
    assert texts_of(api, corpus_id) == [("7", "old"), ("8", "next")]


def test_appends_at_once_take_turns(api):
    corpus_id = api.upload(["first"])
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda n: ok(append(api, corpus_id, [str(n)] * 50)), range(6)))
    assert sorted(reply["version"] for reply in replies) == [2, 3, 4, 5, 6, 7]
    assert len(dict(texts_of(api, corpus_id))) == 301


def test_a_repeated_upload_makes_one_corpus(api):
    key, before = {"Idempotency-Key": "create"}, stored(api.context.db)
    with ThreadPoolExecutor(3) as pool:
        replies = list(pool.map(lambda _: ok(send(api, many_rows(5), headers=key), 201), range(3)))
    assert len({reply["id"] for reply in replies}) == 1
    assert stored(api.context.db) == [before[0] + 1, before[1] + 5]
    problem(send(api, many_rows(6), headers=key), 422, "idempotency_key_reused")


def test_a_repeated_append_adds_once(api):
    corpus_id, key = api.upload(["first"]), {"Idempotency-Key": "append"}
    with ThreadPoolExecutor(3) as pool:
        replies = pool.map(lambda _: ok(send(api, many_rows(5), corpus_id, headers=key)), range(3))
        assert {reply["n_documents"] for reply in replies} == {6}


def test_a_repeat_gets_the_counts_of_the_first_try(api):
    corpus_id, key = api.upload(["a"]), {"Idempotency-Key": "counts"}
    first, second = (
        ok(append(api, corpus_id, ["a", "b", "c"], on_repeated_row="skip", headers=key))
        for _ in range(2)
    )
    assert second == first
    assert (second["n_added"], second["n_repeated"], second["n_documents"]) == (2, 1, 3)


def test_a_dry_run_counts_the_dates_that_replacements_would_change(api):
    header = "id,text,date\n"
    corpus_id = ok(send(api, header + "1,a,2024-01-01\n2,b,2024-01-02\n3,c,2024-01-03\n"))["id"]
    later = header + "1,a,2024-01-01\n2,b,2024-02-01\n3,c,\n4,d,2024-01-04\n"
    for dry_run in (True, False):
        reply = ok(send(api, later, corpus_id, on_duplicate_id="replace", dry_run=dry_run))
        assert (reply["n_replaced"], reply["n_redated"]) == (3, 2)
        assert "'2' from 2024-01-02 to 2024-02-01 and 1 more" in reply["warnings"][-1]


def test_the_first_upload_that_needs_a_date_order_sets_the_corpuss(api):
    corpus_id = ok(send(api, "text,date\na,2024-04-30\n"))["id"]
    for row in ("b,13/05/2024", "c,01/06/2024"):
        ok(send(api, f"text,date\n{row}\n", corpus_id))
    assert documents_of(api, corpus_id)[-1]["date"] == "2024-06-01"


def dated(*dates):
    return "text,date\n" + "".join(f"late,{date}\n" for date in dates)


def test_one_stray_date_does_not_swap_the_others(api):
    corpus_id = ok(send(api, dated("01/05/2024"), date_order="dmy"))["id"]
    june = [f"0{day}/06/2024" for day in range(1, 7)]
    [warning] = ok(send(api, dated(*june, "06/13/2024"), corpus_id))["warnings"]
    assert "'06/13/2024' at line 8" in warning
    found = [each["date"] for each in documents_of(api, corpus_id)]
    assert found[1:7] == [f"2024-06-0{day}" for day in range(1, 7)]


def test_a_file_that_is_plainly_in_the_other_order_says_so(api):
    corpus_id = ok(send(api, dated("13/05/2024")))["id"]
    reply = ok(send(api, dated("06/12/2024", "06/13/2024", "06/14/2024"), corpus_id))
    assert "read month first, unlike the corpus's" in reply["warnings"][0]
    assert documents_of(api, corpus_id)[1]["date"] == "2024-06-12"


def test_split_answers_are_known_again(api):
    rows = "a,b\nfine,fine\n"
    corpus_id = ok(send(api, rows, text_columns=["a", "b"], split_answers=True, header_row=1))["id"]
    reply = ok(send(api, rows + "fine,late\n", corpus_id, on_repeated_row="skip"))
    assert (reply["n_repeated"], reply["n_added"]) == (2, 2)
