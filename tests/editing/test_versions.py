"""Lineages: listing, undoing, pruning and deleting versions, and edits that are queued."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from app.core.storage.blobs import BlobChunk
from app.editing import routes, sample
from app.server.worker.loop import Worker
from tests.support.api import ok, problem
from tests.support.edits import assign, edit, merge, post_edits, tags
from tests.support.jobs import ENDLESS_TRAINING
from tests.support.processes import finished
from tests.support.tickets import TICKETS


def listed(api, **query):
    return [model["id"] for model in ok(api.get("/v1/models", params=query))["items"]]


def chain(api, model_id, n_edits):
    ids = [model_id]
    for number in range(n_edits):
        ids.append(edit(api, ids[-1], assign(0, f"login-{number}")))
    return ids


def blob_owners(api):
    with api.context.db.read() as session:
        return set(session.scalars(select(BlobChunk.owner_id)))


@pytest.fixture
def first(api):
    return api.train(api.upload(TICKETS), 3, name="Tickets")


def current(api, first):
    [model_id] = listed(api, lineage_id=first, superseded=False)
    return model_id


def test_an_edit_answers_like_a_training(api, first):
    post = {"json": {"edits": [merge(0, 1)]}, "headers": {"Idempotency-Key": first}}
    reply = api.post(f"/v1/models/{first}/edits", **post)
    model = ok(reply, 202)
    assert reply.headers["location"].endswith(f"/v1/models/{model['id']}")
    assert (model["parent_model_id"], model["lineage_id"], model["name"]) == (
        first,
        first,
        "Tickets",
    )
    assert ok(api.get(f"/v1/jobs/{model['job_id']}"))["status"] == model["status"] == "succeeded"
    assert ok(api.post(f"/v1/models/{first}/edits", **post)) == model
    post["json"] = {"edits": [merge(1, 2)]}
    problem(api.post(f"/v1/models/{first}/edits", **post), 422, "idempotency_key_reused")


def test_a_lineage_is_listed_once_by_the_version_last_made_or_restored(api, first):
    ids = chain(api, first, 2)
    assert listed(api)[:3] == listed(api, lineage_id=first) == ids[::-1]
    assert current(api, first) == ids[2]
    assert not ok(api.post(f"/v1/models/{ids[1]}/restore"))["superseded"]
    assert current(api, first) == ids[1]
    branch = edit(api, ids[1], merge(1, 2))
    assert current(api, first) == branch
    history = ok(api.get(f"/v1/models/{branch}/history"))["items"]
    assert [(step["op"], step["model_id"]) for step in history] == [
        ("assign", ids[1]),
        ("merge", branch),
    ]


def test_a_name_is_given_to_one_version_or_to_all(api, first):
    ids = chain(api, first, 2)
    ok(api.patch(f"/v1/models/{ids[1]}?lineage=true", json={"name": "All"}))
    ok(api.patch(f"/v1/models/{ids[2]}", json={"name": "One"}))
    assert [ok(api.get(f"/v1/models/{each}"))["name"] for each in ids] == ["All", "All", "One"]


@pytest.mark.slow
def test_deleting_a_version_leaves_the_others_whole(api, first):
    ids = chain(api, first, 3)
    before = tags(api, ids[2])
    for doomed in (first, ids[1], ids[3]):
        assert api.delete(f"/v1/models/{doomed}").status_code == 204
    assert current(api, first) == ids[2]
    assert tags(api, ids[2]) == before
    history = ok(api.get(f"/v1/models/{ids[2]}/history"))["items"]
    assert [step["available"] for step in history] == [False, True]


def test_a_lineage_is_deleted_whole_or_not_at_all(api, first):
    ids = chain(api, first, 2)
    ok(api.put("/v1/aliases/kept", json={"model_id": ids[1]}))
    problem(api.delete(f"/v1/models/{ids[2]}?lineage=true"), 409, "in_use")
    assert len(listed(api, lineage_id=first)) == 3
    api.delete("/v1/aliases/kept")
    assert api.delete(f"/v1/models/{ids[2]}?lineage=true").status_code == 204
    assert not listed(api, lineage_id=first)
    assert not blob_owners(api) & set(ids)


def test_old_versions_are_pruned_unless_something_uses_them(start_api):
    api = start_api(kept_versions=2)
    corpus_id = api.upload(TICKETS)
    ids = chain(api, api.train(corpus_id, 3), 2)
    for version in ids[1:]:  # the first of them is where a rollback would go
        ok(api.put("/v1/aliases/live", json={"model_id": version}))
    ids.append(edit(api, ids[-1], merge(1, 2)))
    later = chain(api, ids[-1], 1)[1:]
    ok(api.post(f"/v1/models/{ids[-1]}/batches", json={"corpus_id": corpus_id}))
    later += chain(api, later[-1], 4)[1:]

    assert listed(api) == [*ids, *later[-2:]][::-1]
    assert not blob_owners(api) & set(later[:-2])
    history = ok(api.get(f"/v1/models/{later[-1]}/history"))["items"]
    assert [step["available"] for step in history] == [True] * 3 + [False] * 3 + [True] * 2
    pruned = problem(api.get(f"/v1/models/{later[0]}/topics"), 404)
    assert pruned["current_model_id"] == later[-1]


@pytest.mark.slow
def test_on_a_large_corpus_a_job_makes_the_same_version(api, first, monkeypatch):
    edits = [merge(0, 1), {"op": "split", "topic": 0}, assign(2, "login-0")]
    at_once = edit(api, first, *edits)
    monkeypatch.setattr(routes, "_MOST_DOCUMENTS", 10)
    ok(api.post(f"/v1/models/{first}/restore"))
    wrong = ok(post_edits(api, first, merge(0, 7)), 202)
    api.run_jobs()
    assert "no topic 7" in ok(api.get(f"/v1/models/{wrong['id']}"))["error"]["detail"]
    queued = ok(post_edits(api, first, *edits), 202)
    assert (queued["status"], queued["current_model_id"]) == ("queued", first)
    problem(api.delete(f"/v1/models/{first}"), 409, "in_use")
    for reply in post_edits(api, first, merge(0, 1)), api.post(f"/v1/models/{at_once}/restore"):
        busy = problem(reply, 409, "conflict")
        assert (busy["job_id"], busy["current_model_id"]) == (queued["job_id"], first)
    api.run_jobs()
    assert current(api, first) == queued["id"]
    assert tags(api, queued["id"]) == tags(api, at_once)


def test_of_edits_at_once_one_is_made_and_its_repeat_is_answered_alike(api, first):
    def post(key):
        request = {"json": {"edits": [merge(0, 1)]}, "headers": {"Idempotency-Key": first + key}}
        return api.post(f"/v1/models/{first}/edits", **request)

    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(post, "aabb"))
    api.run_jobs()
    assert sorted(reply.status_code for reply in replies) == [202, 202, 409, 409]
    [made] = {reply.json()["id"] for reply in replies if reply.is_success}
    assert listed(api, lineage_id=first) == [made, first]
    assert current(api, first) == made


def test_a_change_meant_for_an_older_version_is_refused_with_the_current_one(api, first):
    _, mine, theirs = chain(api, first, 2)
    for reply in (
        post_edits(api, mine, merge(0, 1)),
        api.post(f"/v1/models/{first}/restore", json={"expected_model_id": mine}),
    ):
        assert problem(reply, 409, "conflict")["current_model_id"] == theirs
    assert ok(api.get(f"/v1/models/{first}"))["current_model_id"] == theirs
    ok(api.post(f"/v1/models/{mine}/restore", json={"expected_model_id": theirs}))
    assert current(api, first) == mine


def test_a_refusal_lists_every_row_that_is_gone(api, first):
    gone = [f"gone-{number}" for number in range(8)]
    edits = assign(0, "login-0"), assign(1, "login-1", *gone[:7]), assign(2, gone[7])
    refused = problem(post_edits(api, first, *edits), 422)
    assert (refused["field"], refused["unknown_ids"]) == ("edits[1].document_ids", gone)


@pytest.mark.slow
def test_edits_learned_from_a_sample_reach_the_rows_outside_it(sqlite_api, monkeypatch):
    api, corpus_id = sqlite_api, sqlite_api.upload(TICKETS)
    first = api.train(corpus_id, 3)
    before = tags(api, first)
    login, delivery = before["login-0"], before["delivery-0"]
    monkeypatch.setattr(sample, "_MOST_TEXTS", 35)
    ok(api.post(f"/v1/corpora/{corpus_id}/erasures", json={"document_ids": ["billing-0"]}))
    confirmed = assign(login, *(f"delivery-{number}" for number in range(20)))
    merged = edit(api, first, merge(login, delivery), confirmed)
    after = tags(api, edit(api, merged, {"op": "split", "topic": login}))
    assert {after[f"delivery-{number}"] for number in range(20)} == {login, 3} - {after["login-0"]}
    assert after.keys() == before.keys() - {"billing-0"}


@pytest.mark.slow
def test_a_queued_edit_does_not_wait_behind_a_training(sqlite_api, monkeypatch):
    api = sqlite_api
    corpus_id = api.upload(TICKETS)
    first = api.train(corpus_id, 3)
    monkeypatch.setattr(routes, "_MOST_DOCUMENTS", 10)
    long_texts = [f"{a['text']} {b['text']}" for a in TICKETS for b in TICKETS]
    endless = ok(
        api.post("/v1/models", json={"corpus_id": api.upload(long_texts), **ENDLESS_TRAINING})
    )
    queued = ok(api.post(f"/v1/models/{first}/edits", json={"edits": [merge(0, 1)]}))
    worker = Worker(api.context)
    with ThreadPoolExecutor() as pool:
        pool.submit(worker.run)
        try:
            assert finished(api, f"/v1/jobs/{queued['job_id']}")["status"] == "succeeded"
            assert ok(api.get(f"/v1/jobs/{endless['job_id']}"))["status"] == "running"
        finally:
            worker.stop()
