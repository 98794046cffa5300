"""Every route in the OpenAPI document, called by one team with each of another's ids in turn."""

import pytest
from fastapi import Request
from sqlalchemy import select

from app.http.routing import api_router
from app.models.store import find_model
from app.server import main
from app.server.schema import METADATA
from tests.server.workspaces.teams import furnish, member, send, slots
from tests.support.api import ok, serve
from tests.support.databases import KINDS, empty_database
from tests.support.openapi import operations

SECRET = "quillfeather"


def leaky_router():
    router = api_router("Models")

    @router.get("/leaky/{model_id}")
    def forgets_the_workspace(request: Request, model_id: str) -> str:
        with request.app.state.context.db.read() as session:
            return find_model(session, model_id).name

    return router


@pytest.fixture(scope="module", params=KINDS)
def teams(request, tmp_path_factory):
    """The owner is `default`, where a route that forgot the workspace would look."""
    with (
        pytest.MonkeyPatch.context() as patch,
        empty_database(request.param, tmp_path_factory.mktemp("teams")) as url,
    ):
        patch.setattr(main, "ROUTERS", (*main.ROUTERS, leaky_router()))
        with serve(url, auth="keys") as api, member(api, "default") as a, member(api, "b") as b:
            b.ids, a.ids = furnish(b, "ours"), furnish(a, SECRET)
            yield a, b


def finds_nothing(reply, template, name):
    """A list's filter, an expectation and an undo only compare an id, so they give no 404."""
    if name == "expected_model_id" or "nothing to undo" in reply.text:
        return reply.status_code == 409
    if reply.request.method == "GET" and "{" not in template and reply.is_success:
        return reply.json()["items"] == []
    return reply.status_code == 404


def leaks(owner, stranger, document, method, template):
    """Where another's id is told from one that nobody has."""
    for slot in slots(document, document["paths"][template][method]):
        _, name, kind = slot
        where = f"{method.upper()} {template} {name}"
        if where == "PUT /v1/aliases/{name} name":  # it makes the stranger's own
            continue
        for theirs in [owner.ids[kind], *([SECRET] if kind == "model_id" else [])]:
            unknown = theirs[:-3] + "zzz"
            reply, usual = (
                send(stranger, document, method, template, slot, id) for id in (theirs, unknown)
            )
            is_alike = reply.text.replace(theirs, unknown) == usual.text
            if not (is_alike and finds_nothing(reply, template, name)):
                yield where, reply.status_code, reply.text[:200]


def everything_of(team):
    """Its rows in every table, as the database has them."""
    with team.context.db.reader.connect() as connection:
        rows = [row for t in METADATA.sorted_tables for row in connection.execute(select(t))]
    marks = [team.context.workspace, *team.ids.values()]
    return {repr(tuple(row)) for row in rows if any(value in marks for value in row)}


def test_a_route_that_forgets_is_caught(teams):
    owner, stranger = teams
    document = ok(owner.get("/openapi.json"))
    found = list(leaks(owner, stranger, document, "get", "/v1/leaky/{model_id}"))
    assert [status for _, status, _ in found] == [200, 200]


def test_no_route_shows_or_touches_another_workspace(teams):
    owner, stranger = teams
    document = ok(owner.get("/openapi.json"))
    routes = [route for route in operations(document) if "leaky" not in route[1]]
    for method, template in routes:  # fills the caches with what could leak
        if method == "get" or template.endswith(("/infer", "/labels")):
            send(owner, document, method, template)
    before = everything_of(owner)
    assert len(before) > 200

    found = [leak for o in routes for leak in leaks(owner, stranger, document, *o)]
    assert found == []

    statuses = {}
    for method, template in routes:
        reply = send(stranger, document, method, template)
        statuses[method, template] = reply.status_code
        assert not [mark for mark in owner.ids.values() if mark in reply.text], template
    assert everything_of(owner) == before
    # The same requests work on its own things, so the 404s above were for the id alone.
    assert {o: s for o, s in statuses.items() if s >= 500 or s == 404} == {}
