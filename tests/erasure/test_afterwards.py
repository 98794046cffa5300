"""Everything else goes on without the erased rows."""

import io
import zipfile

import pytest

from tests.corpora.support import append, send, texts_of
from tests.erasure.support import erase, served
from tests.support.api import ok, problem
from tests.support.edits import imported
from tests.support.exploring import download, tagged_rows
from tests.support.models import infer
from tests.support.tickets import TICKETS, VOUCHER_TICKETS


def test_other_rows_keep_their_topics_and_no_replica_shows_the_erased(start_api):
    api, replica = start_api(), start_api()
    corpus = api.upload([row | {"date": "2024-01-01"} for row in TICKETS])
    model = api.train(corpus, 3)
    batch = ok(api.post(f"/v1/models/{model}/batches", json={"corpus_id": corpus}))["id"]
    api.run_jobs()
    paths = f"/v1/models/{model}", f"/v1/batches/{batch}"
    shared = "documents", "documents?order=date", "assignments", "trends?column=theme"
    routes = [f"{path}/{route}" for path in paths for route in shared]
    routes += [f"{paths[0]}/topics", *(f"{paths[0]}/topics/{k}/documents" for k in range(3))]
    quote = ok(replica.get(f"{paths[0]}/topics/0"))["quotes"][0]
    (gone,) = (row for row in TICKETS if row["text"] == quote)
    assert sum(quote in replica.get(route).text for route in routes) >= 8
    before = tagged_rows(replica, paths[0])

    reply = ok(erase(api, corpus, f" {gone['id']} ", "nobody"))
    assert (reply["n_erased"], reply["unknown_ids"]) == (1, ["nobody"])
    assert (reply["is_finished"], reply["warnings"]) == (True, [])
    responses = [replica.get(route) for route in routes]
    assert all(response.is_success and quote not in response.text for response in responses)
    for path in paths:
        assert tagged_rows(replica, path) == [row for row in before if row["id"] != gone["id"]]
        trends = ok(replica.get(f"{path}/trends"))
        assert (trends["items"][0]["n_documents"], trends["warnings"]) == (len(TICKETS) - 1, [])
        assert ok(replica.get(f"{path}/documents", params={"q": quote}))["n_matching"] == 0
    topics = ok(replica.get(f"{paths[0]}/topics"))["items"]
    assert sum(topic["n_documents"] for topic in topics) == len(TICKETS) - 1
    for method in ("GET", "DELETE"):
        problem(api.request(method, f"/v1/corpora/{corpus}/documents/{gone['id']}"), 404)


def test_an_erased_id_is_not_generated_again_but_may_be_given_again(api):
    corpus = api.upload(["one", "two", {"id": "doc-5", "text": "three"}])
    ok(erase(api, corpus, "doc-2", "doc-5"))
    reply = ok(append(api, corpus, ["two", "five", {"id": "doc-2", "text": "back"}]))
    assert reply["n_repeated"] == 0
    assert [name for name, _ in texts_of(api, corpus)] == ["doc-1", "doc-4", "doc-5-2", "doc-2"]


def test_an_id_takes_its_passages_and_answers_but_not_its_lookalikes(api):
    long = {"id": "a", "text": "one two. three four. five six."}
    corpus = api.upload([long, {"id": "b#1", "text": "own"}, {"id": 7, "text": "x"}], split_words=2)
    reply = ok(erase(api, corpus, "a", "b", 7))
    assert (reply["n_erased"], reply["unknown_ids"]) == (4, ["b"])
    assert texts_of(api, corpus) == [("b#1", "own")]

    fields = {"split_answers": True, "text_columns": ["why", "how"], "split_words": 2}
    survey = ok(send(api, "id,why,how\nr1,a b. c d.,e\nr2,f,\n", **fields))["id"]
    assert ok(erase(api, survey, "r1"))["n_erased"] == 3
    assert texts_of(api, survey) == [("r2:1", "f")]


@pytest.mark.slow
def test_a_search_that_saw_the_row_keeps_its_measures_but_not_its_topics(api):
    corpus = api.upload(TICKETS)

    def search():
        made = ok(api.post("/v1/searches", json={"corpus_id": corpus, "n_topics": [2]}))
        api.run_jobs()
        return f"/v1/searches/{made['id']}"

    before = search()
    ok(append(api, corpus, [{"id": "late", "text": "late parcel"}]))
    after = search()
    ok(erase(api, corpus, "late"))
    points = [ok(api.get(path))["points"][0] for path in (before, after)]
    assert [(point["n_topics"], len(point["topics"])) for point in points] == [(2, 2), (2, 0)]


def test_a_dry_run_counts_and_shows_the_rows_and_erases_none(api):
    long = {"id": "a", "text": "one two. three four. five six."}
    corpus = api.upload([long, {"id": "b", "text": "own"}], split_words=2)
    body = {"document_ids": ["a", "typo"], "dry_run": True}
    reply = ok(api.post(f"/v1/corpora/{corpus}/erasures", json=body), 200)
    assert (reply["n_erased"], reply["n_documents"], reply["unknown_ids"]) == (3, 1, ["typo"])
    assert [(each["id"], each["text"]) for each in reply["documents"]] == texts_of(api, corpus)[:3]
    assert len(texts_of(api, corpus)) == 4


def test_a_corpus_may_lose_all_of_its_rows(api):
    corpus = api.upload(TICKETS)
    model = api.train(corpus, 3)
    queued = [
        ok(api.post(f"/v1/models/{model}/batches", json={"corpus_id": corpus})),
        ok(api.post("/v1/models", json={"corpus_id": corpus, "n_topics": 3})),
    ]
    assert ok(erase(api, corpus, *(row["id"] for row in TICKETS)))["n_documents"] == 0
    api.run_jobs()
    batch, training = (ok(api.get(f"/v1/jobs/{each['job_id']}")) for each in queued)
    assert (batch["status"], training["error"]["code"]) == ("succeeded", "unusable_corpus")
    for route in ("documents?order=uncertain", "documents?q=card", "trends?by=all", "topics"):
        ok(api.get(f"/v1/models/{model}/{route}"))
    assert tagged_rows(api, f"/v1/models/{model}") == []
    ok(api.get(f"/v1/corpora/{corpus}/columns"))
    assert ok(append(api, corpus, ["anew"]))["n_documents"] == 1
    assert infer(api, model, TICKETS[0]["text"])[0]["status"] == "no_known_words"
    assert served(api, imported(api, model), ["invoice", "password"]) == []


@pytest.mark.slow
def test_edits_and_findings_go_on(sqlite_api):
    api = sqlite_api
    corpus, other = api.upload(TICKETS), api.upload(VOUCHER_TICKETS)
    first = api.train(corpus, 3)

    def edit(model, **fields):
        return api.post(f"/v1/models/{model}/edits", json={"edits": [fields]})

    vouchers = [row["id"] for row in VOUCHER_TICKETS]
    second = ok(edit(first, op="add_topic", corpus_id=other, document_ids=vouchers))["id"]
    ok(erase(api, other, vouchers[0]))
    ok(erase(api, corpus, "login-1", "billing-1"))
    problem(edit(second, op="assign", topic=0, document_ids=["login-1"]), 422)
    compared = ok(api.get(f"/v1/models/{second}/compare?column=theme"))["items"]
    assert sorted({item["n_documents"] for item in compared}) == [19, 20]
    third = ok(edit(second, op="merge", topics=[0, 1]))["id"]
    last = ok(edit(third, op="split", topic=0))["id"]
    assert len(tagged_rows(api, f"/v1/models/{last}")) == len(TICKETS) - 2
    assert api.delete(f"/v1/corpora/{corpus}").status_code == 204
    ok(edit(last, op="merge", topics=[0, 2]))


@pytest.mark.slow
def test_findings_that_were_made_before_an_erasure_lose_the_row(sqlite_api):
    api = sqlite_api
    old = [row | {"date": "2024-01-01"} for row in TICKETS]
    corpus = api.upload([*old, *(row | {"date": "2024-06-01"} for row in VOUCHER_TICKETS)])
    path = f"/v1/models/{api.train(corpus, 4)}"

    def content(route):
        api.get(f"{path}/{route}")
        api.run_jobs()
        data = download(api, f"{path}/{route}").content
        if not zipfile.is_zipfile(io.BytesIO(data)):
            return data
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return b"".join(map(archive.read, archive.namelist()))

    topics = ok(api.get(f"{path}/topics"))["items"]
    quotes = {quote for topic in topics for quote in topic["quotes"]}
    gone = [row for row in (*TICKETS, *VOUCHER_TICKETS) if row["text"] in quotes]
    marks = [row["text"].encode() for row in gone] + [f"{row['id']},".encode() for row in gone]
    routes = ("new-subjects?from=2024-06", "report", "report?format=xlsx", "bundle")
    assert sum(any(mark in data for mark in marks) for data in map(content, routes)) >= 3
    ok(erase(api, corpus, *(row["id"] for row in gone)))
    for route, data in zip(routes, map(content, routes), strict=True):
        assert [mark for mark in marks if mark in data] == [], route
