import pytest
from sqlalchemy import select

from app.tagging.job import queue_taggings
from app.tagging.tables import TaggingPart
from tests.support.api import ok, problem
from tests.support.edits import assign, edit, merge
from tests.support.exploring import (
    append,
    csv_rows,
    download,
    imported_copy,
    tagged_rows,
)
from tests.support.models import top_topic
from tests.support.tickets import TICKETS
from tests.text.support import GERMAN

NEW = [
    {"id": "a", "text": "Refund the invoice", "date": "2025-01-05"},
    {"id": "b", "text": "zorblax", "date": "2025-01-06"},
    {"id": "c", "text": "My password is rejected", "date": "2025-03-01"},
]


@pytest.fixture(scope="module")
def model(api):
    return api.train(api.upload(TICKETS), 3)


def queue_batch(api, model, corpus, **headers):
    return api.post(f"/v1/models/{model}/batches", json={"corpus_id": corpus}, headers=headers)


def finished_batch(api, model, corpus):
    path = queue_batch(api, model, corpus).headers["location"]
    api.run_jobs()
    assert ok(api.get(path))["status"] == "succeeded"
    return path


def test_an_imported_model_tags_a_corpus(api, model):
    copy = imported_copy(api, model)
    path = finished_batch(api, copy, api.upload(NEW))
    assert [(r["id"], r["slda_status"], r["slda_topic"]) for r in tagged_rows(api, path)] == [
        ("a", "ok", top_topic(api, model, "refund")),
        ("b", "no_known_words", None),
        ("c", "ok", top_topic(api, model, "password")),
    ]
    trends = ok(api.get(f"{path}/trends"))
    assert trends["model_id"] == copy
    assert [item["n_documents"] for item in trends["items"]] == [1, 0, 1]
    assert {row["docname"] for row in csv_rows(download(api, f"{path}/doc-topics"))} == {"a", "c"}


def stored_rows(api, **which):
    with api.context.db.read() as session:
        return sum(session.scalars(select(TaggingPart.n_rows).filter_by(**which)))


@pytest.mark.slow
def test_batches_of_the_own_corpus_store_each_row_once(api):
    corpus = api.upload(TICKETS)
    model = api.train(corpus, 3)
    for row in [*NEW, {"id": "login-0", "text": "Where is my parcel?"}]:
        append(api, corpus, [row])
        path = finished_batch(api, model, corpus)
        rows = tagged_rows(api, path)
        assert rows == tagged_rows(api, f"/v1/models/{model}")
    assert rows[20]["slda_topic"] == top_topic(api, model, "parcel")
    assert api.delete(path).status_code == 204
    assert stored_rows(api, model_id=model) == 4


def test_a_batch_follows_its_corpus_unasked(api, model):
    corpus = api.upload(NEW[:2])
    path = finished_batch(api, model, corpus)
    append(api, corpus, [NEW[2], {"id": "a", "text": "Where is my parcel?"}])
    queue_taggings(api.context.db)
    api.run_jobs()
    assert stored_rows(api, corpus_id=corpus) == 4
    for latest, words in [(True, ["parcel", None, "password"]), (False, ["refund", None])]:
        topics = [row["slda_topic"] for row in tagged_rows(api, path, latest=latest)]
        assert topics == [word and top_topic(api, model, word) for word in words]


def test_a_batch_follows_edits_unless_it_was_asked_of_an_old_version(start_api):
    api = start_api(kept_versions=1)
    first, july = api.train(api.upload(TICKETS), 3), api.upload(TICKETS)
    path = finished_batch(api, first, july)
    second = edit(api, first, merge(0, 1))
    pinned = finished_batch(api, first, july)
    before, after = (tagged_rows(api, f"/v1/models/{each}") for each in (first, second))
    assert before != after
    assert (tagged_rows(api, path), tagged_rows(api, pinned)) == (after, before)
    for version in (first, second):
        listed = ok(api.get(f"/v1/models/{version}/batches"))["items"]
        states = [(batch["model_id"], batch["follows_edits"]) for batch in listed]
        assert states == [(first, False), (second, True)]

    ok(api.post(f"/v1/models/{first}/restore"))
    assert tagged_rows(api, path) == before
    ok(api.post(f"/v1/models/{second}/restore"))
    assert api.delete(f"/v1/models/{second}").status_code == 204
    assert tagged_rows(api, path) == before


@pytest.mark.slow
def test_a_batch_keeps_its_old_version_from_being_pruned(start_api):
    api = start_api(kept_versions=1)
    versions = [api.train(api.upload(TICKETS), 3)]
    following = finished_batch(api, versions[0], api.upload(NEW))
    for step in range(5):
        versions.append(edit(api, versions[-1], assign(step % 3, TICKETS[0]["id"])))
        if step == 1:
            pinned = finished_batch(api, versions[1], api.upload(NEW))
    assert api.get(f"/v1/models/{versions[2]}").status_code != 200
    used = [ok(api.get(f"{path}/trends"))["model_id"] for path in (pinned, following)]
    assert used == [versions[1], versions[-1]]


def test_a_batch_whose_rows_are_all_erased_is_empty_after_an_edit(api):
    model, corpus = api.train(api.upload(TICKETS), 3), api.upload(TICKETS[:3])
    path = finished_batch(api, model, corpus)
    ids = [row["id"] for row in TICKETS[:3]]
    ok(api.post(f"/v1/corpora/{corpus}/erasures", json={"document_ids": ids}))
    edit(api, model, merge(0, 1))
    assert tagged_rows(api, path) == []
    for query in ("documents?order=date", "documents?where=theme:a", "trends"):
        assert ok(api.get(f"{path}/{query}"))["items"] == []


def test_a_corpus_without_one_known_word_is_tagged_too(api, model):
    path = finished_batch(api, model, api.upload([NEW[1]]))
    assert [row["slda_status"] for row in tagged_rows(api, path)] == ["no_known_words"]
    [month] = ok(api.get(f"{path}/trends"))["items"]
    assert (month["n_documents"], month["n_without_topic"]) == (0, 1)


def test_a_repeated_request_makes_one_batch(api, model):
    corpus, key = api.upload(NEW), {"Idempotency-Key": "monday"}
    first = ok(queue_batch(api, model, corpus, **key), 202)
    assert ok(queue_batch(api, model, corpus, **key), 202) == first
    problem(queue_batch(api, model, api.upload(NEW), **key), 422, "idempotency_key_reused")
    assert ok(api.get("/v1/batches", params={"corpus_id": corpus}))["items"] == [first]
    assert ok(api.get(f"/v1/models/{model}/batches?limit=1"))["items"] == [first]


def test_a_waiting_batch_holds_its_corpus_and_model_until_it_is_deleted(api, model):
    copy, corpus = imported_copy(api, model), api.upload(NEW)
    batch = ok(queue_batch(api, copy, corpus))
    for route in ("assignments", "trends", "doc-topics"):
        problem(api.get(f"/v1/batches/{batch['id']}/{route}"), 409, "not_ready")
    held = [f"/v1/corpora/{corpus}", f"/v1/models/{copy}"]
    for path in held:
        problem(api.delete(path), 409, "in_use")

    assert api.delete(f"/v1/batches/{batch['id']}").status_code == 204
    assert ok(api.get(f"/v1/jobs/{batch['job_id']}"))["status"] == "canceled"
    assert [api.delete(path).status_code for path in held] == [204, 204]


@pytest.mark.parametrize("deleted", ["batch", "model"])
def test_deleting_leaves_nothing(api, model, deleted):
    copy = imported_copy(api, model)
    path = finished_batch(api, copy, api.upload(NEW))
    assert stored_rows(api, model_id=copy) == len(NEW)
    assert api.delete(path if deleted == "batch" else f"/v1/models/{copy}").status_code == 204
    problem(api.get(f"{path}/assignments"), 404)
    assert stored_rows(api, model_id=copy) == 0


def test_a_deleted_corpus_is_gone_from_its_batch(api, model):
    corpus = api.upload(NEW)
    path = finished_batch(api, model, corpus)
    assert api.delete(f"/v1/corpora/{corpus}").status_code == 204
    problem(api.get(f"{path}/assignments"), 410, "corpus_deleted")
    problem(queue_batch(api, model, corpus), 404)


def test_a_corpus_in_another_language_gets_a_warning(api, model):
    path = finished_batch(api, model, api.upload([{"text": text} for text in GERMAN]))
    (warning,) = ok(api.get(path))["warning_details"]
    assert "in German, but the model's language is English" in warning["message"]
    assert warning["code"] != "uncoded"
    assert ok(api.get(finished_batch(api, model, api.upload(NEW))))["warnings"] == []
