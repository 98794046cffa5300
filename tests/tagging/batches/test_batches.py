import pytest

from app.core.storage.blobs import MissingBlob, read_blob
from app.tagging.assignments import BLOB
from tests.support.api import ok, problem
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


def test_a_batch_tags_the_rows_that_came_after_the_training(api):
    corpus = api.upload(TICKETS)
    model = api.train(corpus, 3)
    append(api, corpus, [NEW[0], {"id": "login-0", "text": "Where is my parcel?"}])
    path = queue_batch(api, model, corpus).headers["location"]
    append(api, corpus, [NEW[2]])
    api.run_jobs()

    rows, trained = tagged_rows(api, path), tagged_rows(api, f"/v1/models/{model}")
    assert [row["slda_status"] for row in rows] == ["ok"] * 61 + ["not_assigned"]
    assert rows[20]["slda_topic"] == top_topic(api, model, "parcel")
    assert rows[:20] == trained[:20]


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
    tagged_rows(api, path)
    assert api.delete(path if deleted == "batch" else f"/v1/models/{copy}").status_code == 204
    problem(api.get(f"{path}/assignments"), 404)
    with pytest.raises(MissingBlob):
        read_blob(api.context.db, path.rpartition("/")[2], BLOB)


def test_a_deleted_corpus_is_gone_from_its_batch(api, model):
    corpus = api.upload(NEW)
    path = finished_batch(api, model, corpus)
    assert api.delete(f"/v1/corpora/{corpus}").status_code == 204
    problem(api.get(f"{path}/assignments"), 410, "corpus_deleted")
    problem(queue_batch(api, model, corpus), 404)


def test_a_corpus_in_another_language_gets_a_warning(api, model):
    path = finished_batch(api, model, api.upload([{"text": text} for text in GERMAN]))
    (warning,) = ok(api.get(path))["warnings"]
    assert "in German, but the model's language is English" in warning
    assert ok(api.get(finished_batch(api, model, api.upload(NEW))))["warnings"] == []
