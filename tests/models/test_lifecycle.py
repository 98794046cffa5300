from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from app.core.storage.blobs import BlobChunk
from app.tagging.assignments import load_assignments
from tests.support.api import ok, problem
from tests.support.models import infer, top_topic, topics
from tests.support.processes import wait_until
from tests.support.tickets import TICKETS, VOUCHER_TICKETS


def request_model(api, corpus_id, headers=None, **fields):
    body = {"corpus_id": corpus_id, "n_topics": 3, **fields}
    return api.post("/v1/models", json=body, headers=headers)


def test_a_model_is_queued_and_then_succeeds_with_its_settings_resolved(api, tickets_corpus):
    response = request_model(api, tickets_corpus, name="tickets")
    model = ok(response, 202)
    path, job_path = response.headers["location"], f"/v1/jobs/{model['job_id']}"
    assert (path, model["status"], model["seed"]) == (f"/v1/models/{model['id']}", "queued", 0)
    problem(api.get(f"{path}/topics"), 409, "not_ready")
    problem(api.post(f"{path}/infer", json={"documents": ["x"]}), 409, "not_ready")

    api.run_jobs()
    model, job = ok(api.get(path)), ok(api.get(job_path))
    assert (model["status"], model["n_documents"], model["corpus_version"]) == ("succeeded", 60, 1)
    assert model["preprocessing"]["language"] == "en"
    assert None not in model["preprocessing"].values()
    assert (job["kind"], job["resource_id"], job["progress"]) == ("train", model["id"], 1)
    assert job["finished_at"].endswith("Z")
    problem(api.post(f"{job_path}/cancel"), 409, "conflict")


def test_a_small_corpus_says_why_it_has_no_perplexity(api, tickets_model):
    metrics = ok(api.get(f"/v1/models/{tickets_model}/metrics"))
    assert metrics["perplexity"] is None
    assert metrics["warning_details"][0]["code"] == "no_perplexity"
    assert 0.3 < metrics["sparsity"] < 1
    assert metrics["stored_bytes"] > 0
    assert infer(api, tickets_model, "refund")[0]["fit"] is None


def test_stored_topics_are_those_that_infer_gives(api):
    documents = [*TICKETS, {"text": ""}, *[{"text": TICKETS[0]["text"]}] * 30]
    model_id = api.train(api.upload(documents), 3)
    assert ok(api.get(f"/v1/models/{model_id}"))["n_training_documents"] == 61
    stored = load_assignments(api.context, model_id)
    results = infer(api, model_id, *documents, top_n=0)
    expected = [[t for t in result["topics"] if t["probability"] >= 0.01] for result in results]
    assert stored.sizes.tolist() == [len(row) for row in expected]
    assert stored.topics.tolist() == [t["topic"] for row in expected for t in row]
    assert stored.probabilities == pytest.approx([t["probability"] for r in expected for t in r])


def test_a_canceled_model_is_never_trained(api, tickets_corpus):
    model = ok(request_model(api, tickets_corpus))
    for _ in range(2):
        assert ok(api.post(f"/v1/jobs/{model['job_id']}/cancel"))["status"] == "canceled"
    api.run_jobs()
    assert ok(api.get(f"/v1/models/{model['id']}"))["status"] == "canceled"
    canceled = ok(api.get("/v1/jobs?status=canceled&kind=train"))["items"]
    assert model["job_id"] in [job["id"] for job in canceled]


def test_a_corpus_with_no_words_fails_the_job_with_a_problem(api):
    model = ok(request_model(api, api.upload(["the and", "", "?!"])))
    api.run_jobs()
    job, model = (
        ok(api.get(f"/v1/jobs/{model['job_id']}")),
        ok(api.get(f"/v1/models/{model['id']}")),
    )
    assert (job["status"], job["error"]["code"]) == ("failed", "unusable_corpus")
    assert (model["status"], model["error"]) == ("failed", job["error"])


@pytest.mark.parametrize(("n_documents", "n_topics"), [(4, 50), (60, 40)])
def test_too_many_topics_bring_a_warning(api, n_documents, n_topics):
    model_id = api.train(api.upload(TICKETS[:n_documents]), n_topics)
    warnings = ok(api.get(f"/v1/models/{model_id}"))["warnings"]
    assert any("topics" in warning for warning in warnings), warnings
    for topic in topics(api, model_id):
        assert topic["empty"] == (topic["words"] == [])
        assert all(word["probability"] > 0 for word in topic["words"])


@pytest.mark.parametrize(
    ("fields", "status", "field"),
    [
        ({"n_topics": 0}, 422, "n_topics"),
        ({"n_topics": "3"}, 422, "n_topics"),
        ({"n_topics": 10**6}, 413, "n_topics"),
        ({"method": "gibbs"}, 422, "method"),
        ({"spike_share": 1}, 422, "spike_share"),
        ({"topics": 3}, 422, "topics"),
        ({"preprocessing": {"stemm": True}}, 422, "preprocessing.stemm"),
        ({"seed_words": [{"name": "a", "words": ["fee"]}] * 4}, 422, "seed_words"),
        ({"corpus_id": "nothing"}, 404, None),
        ({"base_model_id": "nothing"}, 404, None),
    ],
)
def test_a_bad_request_names_its_field_and_stores_nothing(
    api, tickets_corpus, fields, status, field
):
    before = ok(api.get("/v1/jobs")), ok(api.get("/v1/models"))
    body = {"corpus_id": tickets_corpus, "n_topics": 3, **fields}
    assert problem(api.post("/v1/models", json=body), status)["field"] == field
    assert (ok(api.get("/v1/jobs")), ok(api.get("/v1/models"))) == before


def test_an_idempotency_key_makes_one_model_even_in_a_race(api, tickets_corpus):
    key = {"Idempotency-Key": "once"}
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: request_model(api, tickets_corpus, key), range(4)))
    assert len({ok(reply, 202)["id"] for reply in replies}) == 1
    problem(request_model(api, tickets_corpus, key, seed=1), 422, "idempotency_key_reused")
    api.run_jobs()


def test_lists_come_in_pages_newest_first(api):
    corpus_id = api.upload(TICKETS)
    ids = [ok(request_model(api, corpus_id))["id"] for _ in range(3)]
    query = {"corpus_id": corpus_id, "limit": 2}
    first = ok(api.get("/v1/models", params=query))
    assert api.delete(f"/v1/models/{ids[1]}").status_code == 204  # the cursor's own row
    second = ok(api.get("/v1/models", params={**query, "cursor": first["next_cursor"]}))
    assert [model["id"] for model in first["items"] + second["items"]] == ids[::-1]
    assert second["next_cursor"] is None
    api.run_jobs()


def test_a_model_outlives_its_corpus(api):
    corpus_id = api.upload(TICKETS)
    model_id = ok(request_model(api, corpus_id))["id"]
    problem(api.delete(f"/v1/corpora/{corpus_id}"), 409, "in_use")
    api.run_jobs()
    before = infer(api, model_id, "refund")
    assert api.delete(f"/v1/corpora/{corpus_id}").status_code == 204
    assert infer(api, model_id, "refund") == before


def test_a_base_model_cannot_be_deleted_under_its_retraining(api, tickets_corpus):
    base = api.train(tickets_corpus, 3)
    assert problem(request_model(api, tickets_corpus, base_model_id=base, n_topics=2), 422)
    ok(request_model(api, tickets_corpus, base_model_id=base, n_topics=None))
    problem(api.delete(f"/v1/models/{base}"), 409, "in_use")
    api.run_jobs()
    assert api.delete(f"/v1/models/{base}").status_code == 204


def test_a_topic_that_takes_in_a_new_subject_is_seen_to_drift(api, tickets_model):
    model_id = api.train(api.upload([*TICKETS, *VOUCHER_TICKETS]), 3, base_model_id=tickets_model)
    drifted = [t["topic"] for t in topics(api, model_id) if t["similarity_to_base"] < 0.9]
    assert drifted == [top_topic(api, model_id, "coupon")]


@pytest.mark.slow
def test_a_rename_a_moved_alias_and_a_delete_reach_every_replica_at_once(start_api, monkeypatch):
    monkeypatch.setattr("app.core.context.TRUST_SECONDS", 0.5)  # so that a missing wait would show
    first, second = start_api(), start_api()
    model_id = first.train(first.upload(TICKETS), 3)
    path = f"/v1/models/{model_id}"
    ok(first.put("/v1/aliases/live", json={"model_id": model_id}))
    other_id = first.train(first.upload(TICKETS), 2)

    wait_until(lambda: second.get("/readyz").is_success)

    def ask(reference):
        return second.post(f"/v1/models/{reference}/infer", json={"documents": ["fee"]})

    top = ok(ask("live"))["results"][0]["topics"][0]["topic"]
    ok(first.patch(f"{path}/topics/{top}", json={"name": "renamed"}))
    assert ok(ask("live"))["results"][0]["topics"][0]["name"] == "renamed"
    ok(first.put("/v1/aliases/live", json={"model_id": other_id}))
    assert ok(ask("live"))["model_id"] == other_id
    ok(first.patch(path, json={"name": "tickets"}))
    assert ok(second.get(path))["name"] == "tickets"
    ok(ask(model_id))
    assert first.delete(path).status_code == 204
    problem(ask(model_id), 404)
    with first.context.db.read() as session:
        assert set(session.scalars(select(BlobChunk.owner_id))) == {other_id}


@pytest.mark.slow
def test_answers_stay_the_same_through_a_cache_too_small_to_keep_a_model(start_api):
    api = start_api(cache_bytes=1)
    corpus_id = api.upload(TICKETS)
    models = [api.train(corpus_id, n_topics) for n_topics in (2, 3)]
    first, second = ([infer(api, model, "refund") for model in models] for _ in range(2))
    assert first == second
    assert api.context.cache.usage().entries == 1
