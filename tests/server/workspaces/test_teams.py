"""What two teams that choose the same names get."""

import pytest

from app.http.access import KeyScope
from app.server.keys.service import create_key, revoke_key
from app.server.worker import sweep
from tests.server.workspaces.teams import member
from tests.support.api import ok, problem, serve
from tests.support.databases import KINDS, empty_database
from tests.support.operating import bearer, scrape
from tests.support.tickets import TICKETS


@pytest.fixture(scope="module", params=KINDS)
def api(request, tmp_path_factory):
    """It asks for no key, so its own client is in `default`."""
    folder = tmp_path_factory.mktemp("teams")
    with empty_database(request.param, folder) as url, serve(url, auth="none") as client:
        yield client


@pytest.fixture(scope="module")
def teams(api):
    with member(api, "a") as a, member(api, "b") as b:
        for team in (a, b):
            team.corpus_id = team.upload(TICKETS)
            team.model_id = team.train(team.corpus_id, 3)
            ok(team.put("/v1/aliases/live", json={"model_id": team.model_id}))
        yield a, b


def infer(team, reference):
    return team.post(f"/v1/models/{reference}/infer", json={"documents": ["my parcel is late"]})


def test_a_lookup_that_requests_share_is_not_shared_between_workspaces(api, teams, monkeypatch):
    a, b = teams
    lasting = {}  # as if all these requests came within one lookup's time
    for team in teams:
        monkeypatch.setattr(team.context, "lookups", lasting)
    assert [ok(infer(team, "live"))["model_id"] for team in teams] == [a.model_id, b.model_id]
    ok(infer(a, a.model_id))
    problem(infer(b, a.model_id), 404)
    assert len(lasting) == 4


def test_an_alias_moves_and_goes_in_one_workspace_alone(teams):
    a, b = teams
    for team in teams:
        ok(team.put("/v1/aliases/next", json={"model_id": team.model_id}))
    ok(a.put("/v1/aliases/next", json={"model_id": a.train(a.corpus_id, 2)}))
    assert a.delete("/v1/aliases/next").status_code == 204
    assert ok(b.get("/v1/aliases/next"))["model_id"] == b.model_id


def test_an_idempotency_key_is_its_workspaces_own(teams):
    def upload(team):
        body, headers = {"documents": TICKETS[:3]}, {"Idempotency-Key": "monday"}
        return ok(team.post("/v1/corpora", json=body, headers=headers))["id"]

    first = [upload(team) for team in teams]
    assert len(set(first)) == 2
    assert [upload(team) for team in teams] == first


def test_the_sweep_keeps_every_workspaces_models(api, teams, monkeypatch):
    monkeypatch.setattr(sweep, "ORPHAN_SECONDS", -1)
    sweep.sweep(api.context.db)
    assert all(team.get("/v1/models/live/export").content for team in teams)


def test_a_workspaces_key_counts_where_none_is_needed(api, teams):
    assert ok(api.get("/v1/key"))["workspace"] == "default"
    assert ok(api.get("/v1/corpora"))["items"] == []
    assert ok(teams[0].get("/v1/key"))["workspace"] == "a"
    key, secret = create_key(api.context.db, "gone", KeyScope.WRITE, "a")
    revoke_key(api.context.db, key.id)
    problem(api.get("/v1/corpora", headers=bearer(secret)), 401)


def test_only_default_is_told_how_many_jobs_the_others_have(api, teams):
    own = [len(ok(team.get("/v1/jobs"))["items"]) for team in teams]
    assert [scrape(client)("slda_jobs") for client in (*teams, api)] == [*own, sum(own)]
