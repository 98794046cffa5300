from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import ok, problem
from tests.support.exploring import imported_copy
from tests.support.tickets import TICKETS


@pytest.fixture(scope="module")
def models(api):
    first = api.train(api.upload(TICKETS), 3)
    return [first, *(imported_copy(api, first) for _ in range(6))]


def put(api, name, model_id, **fields):
    return api.put(f"/v1/aliases/{name}", json={"model_id": model_id, **fields})


def answering(api, name):
    return ok(api.post(f"/v1/models/{name}/infer", json={"documents": ["refund"]}))["model_id"]


def test_promotion_and_rollback_are_one_call_each(api, models):
    old, new = models[:2]
    assert ok(put(api, "live", old))["previous_model_id"] is None
    promoted = ok(put(api, "live", new))
    assert answering(api, "live") == new
    assert ok(put(api, "live", new)) == promoted == ok(api.get("/v1/aliases/live"))

    ok(put(api, "live", promoted["previous_model_id"]))
    assert answering(api, "live") == old


def test_an_alias_of_an_alias_names_the_model_itself(api, models):
    ok(put(api, "staging", models[0]))
    assert ok(put(api, "copy", "staging"))["model_id"] == models[0]
    ok(put(api, "staging", models[1]))
    assert answering(api, "copy") == models[0]


def test_a_wrong_expectation_changes_nothing(api, models):
    problem(put(api, "guarded", models[0], expected_model_id=models[1]), 409, "conflict")
    problem(api.get("/v1/aliases/guarded"), 404)
    ok(put(api, "guarded", models[0], expected_model_id=None))
    for expected in (None, models[1]):
        refusal = problem(put(api, "guarded", models[2], expected_model_id=expected), 409)
        assert f"points to {models[0]}" in refusal["detail"]
    assert answering(api, "guarded") == models[0]


@pytest.mark.parametrize("exists", [True, False])
def test_one_of_many_racing_moves_wins(api, models, exists):
    for round_ in range(5):
        name = f"race-{exists}-{round_}"
        expected = ok(put(api, name, models[0]))["model_id"] if exists else None

        def move(model_id, name=name, expected=expected):
            return put(api, name, model_id, expected_model_id=expected).status_code

        with ThreadPoolExecutor(6) as pool:
            statuses = list(pool.map(move, models[1:]))
        assert sorted(statuses) == [200] + [409] * 5
        assert answering(api, name) == models[1 + statuses.index(200)]


def test_an_alias_and_a_delete_that_race_leave_no_dangling_alias(api, models):
    for round_ in range(5):
        model_id = imported_copy(api, models[0])
        with ThreadPoolExecutor(2) as pool:
            aliased = pool.submit(put, api, f"doomed-{round_}", model_id)
            deleted = pool.submit(api.delete, f"/v1/models/{model_id}")
        assert (aliased.result().status_code, deleted.result().status_code) in [
            (200, 409),
            (404, 204),
        ]


def test_a_model_can_be_deleted_once_its_alias_is(api, models):
    model_id = imported_copy(api, models[0])
    ok(put(api, "keeper", model_id))
    problem(api.delete(f"/v1/models/{model_id}"), 409, "in_use")
    assert api.delete("/v1/aliases/keeper").status_code == 204
    problem(api.delete("/v1/aliases/keeper"), 404)
    problem(api.get("/v1/models/keeper"), 404)
    assert api.delete(f"/v1/models/{model_id}").status_code == 204


@pytest.mark.parametrize(
    "name", ["import", "mod_1", "MOD_abc", "a b", ".hidden", "é", "%00", "a%0A", "x" * 101]
)
def test_bad_names_are_refused(api, models, name):
    assert problem(put(api, name, models[0]), 422)["field"] == "name"
    problem(api.delete(f"/v1/aliases/{name}"), 404)


def test_only_a_model_that_has_succeeded_gets_an_alias(api):
    problem(put(api, "early", "mod_missing"), 404)
    queued = ok(api.post("/v1/models", json={"corpus_id": api.upload(TICKETS), "n_topics": 2}))
    problem(put(api, "early", queued["id"]), 409, "not_ready")


def test_aliases_are_listed_by_name_in_pages(api, models):
    model_id = imported_copy(api, models[0])
    for name in ("v2", "v3", "v1"):
        ok(put(api, name, model_id))
    query = {"model_id": model_id, "limit": 2}
    first = ok(api.get("/v1/aliases", params=query))
    second = ok(api.get("/v1/aliases", params={**query, "cursor": first["next_cursor"]}))
    assert [alias["name"] for alias in first["items"] + second["items"]] == ["v1", "v2", "v3"]
    assert second["next_cursor"] is None
