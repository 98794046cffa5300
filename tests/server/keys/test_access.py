"""Who gets in when keys are required. What each scope may do is stated here a second time."""

import re

import httpx
import pytest
from fastapi import APIRouter
from sqlalchemy import select

from app.http.access import KeyScope
from app.server import main
from app.server.keys.service import ApiKey, create_key, revoke_key
from tests.support.api import ok, problem, serve
from tests.support.databases import KINDS, empty_database
from tests.support.operating import bearer, key_header, raw_request
from tests.support.processes import wait_until
from tests.support.tickets import TICKETS

SCOPES = ["infer", "read", "write"]
OPEN = {"GET /healthz", "GET /readyz"}
INFER = {
    "POST /v1/models/{model_id}/infer",
    "POST /v1/models/{model_id}/labels",
    "POST /v1/models/{model_id}/evaluate",
    "GET /v1/models/{model_id}/topics",
    "GET /v1/models/{model_id}/topics/{topic}",
    "GET /v1/models/{model_id}/topic-terms",
    "GET /v1/models/{model_id}/background",
    "GET /v1/key",
    "GET /metrics",
}
READING_POSTS = {"POST /v1/models/{model_id}/similar", "POST /v1/preview"}
FOOTER = "This message was sent in confidence from the offices of Quillfeather and Daughters."


@pytest.fixture(scope="module", params=KINDS)
def api(request, tmp_path_factory):
    """Its own client holds a `write` key."""
    folder = tmp_path_factory.mktemp("keys")
    with empty_database(request.param, folder) as url, serve(url, auth="keys") as client:
        client.headers.update(key_header(client.context.db))
        yield client


@pytest.fixture
def stranger(api):
    with httpx.Client(base_url=api.url, trust_env=False, timeout=120) as client:
        yield client


def operations(client):
    """(method, declared path, the scope that it should need, its OpenAPI entry)."""
    for route, methods in ok(client.get("/openapi.json"))["paths"].items():
        for method, entry in methods.items():
            name = f"{method.upper()} {route}"
            if name in OPEN | INFER:
                scope = "infer" if name in INFER else None
            else:
                scope = "read" if method == "get" or name in READING_POSTS else "write"
            yield method.upper(), route, scope, entry


def filled(route, **values):
    return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], "0"), route)


def test_every_route_refuses_no_key_a_wrong_key_and_too_weak_a_key(api, stranger):
    keys = {scope: key_header(api.context.db, scope) for scope in SCOPES}
    guarded = [operation for operation in operations(stranger) if operation[2]]
    assert len(guarded) > 40
    for method, route, needed, _ in guarded:
        for headers in ({}, bearer("slda_" + "0" * 64)):
            reply = stranger.request(method, filled(route), headers=headers)
            assert "slda keys create" in problem(reply, 401, "unauthorized")["detail"]
            assert reply.headers["www-authenticate"].startswith("Bearer")
        for scope, headers in keys.items():
            reply = stranger.request(method, filled(route), headers=headers)
            if SCOPES.index(scope) < SCOPES.index(needed):
                assert f"`{needed}`" in problem(reply, 403, "forbidden")["detail"]
            else:
                assert reply.status_code not in (401, 403), (method, route, scope)


def test_a_key_is_told_its_own_scope(api, stranger):
    for scope in SCOPES:
        headers = key_header(api.context.db, scope)
        assert ok(stranger.get("/v1/key", headers=headers)) == {
            "scope": scope,
            "workspace": "default",
        }


def test_the_openapi_document_states_each_routes_scope(stranger):
    scheme = ok(stranger.get("/openapi.json"))["components"]["securitySchemes"]["ApiKey"]
    assert (scheme["type"], scheme["scheme"]) == ("http", "bearer")
    for _, _, scope, entry in operations(stranger):
        assert entry["security"] == ([{"ApiKey": [scope]}] if scope else [])
        assert entry["description"].count("Key scope" if scope else "Needs no key") == 1


def test_probes_docs_and_the_pages_shell_are_open(stranger):
    wait_until(lambda: stranger.get("/readyz").is_success)
    pages = stranger.get("/").text + stranger.get("/docs").text
    files = re.findall(r'(?:src|href)="\.?/?(static[^"]+)"', pages)
    assert len(files) >= 4
    for path in ["healthz", "readyz", "", "docs", "openapi.json", *files]:
        assert stranger.get(f"/{path}").status_code == 200, path
    assert stranger.head("/healthz").status_code == 200


def test_an_infer_key_sees_no_stored_text(api, stranger):
    texts = [f"{ticket['text']}\n\n{FOOTER}" for ticket in TICKETS]
    corpus_id = api.upload(texts)
    model_id = api.train(corpus_id, 3)
    assert "Quillfeather" in api.get(f"/v1/models/{model_id}").text  # as boilerplate
    passages = [" ".join(text.split()[:6]) for text in (FOOTER, *texts)]
    headers, n_answered = key_header(api.context.db, "infer"), 0
    for method, route, _, _ in operations(stranger):
        path = filled(route, model_id=model_id, corpus_id=corpus_id)
        body = {"text": "refund"} if route.endswith("similar") else {"documents": ["refund"]}
        reply = stranger.request(method, path, headers=headers, json=body)
        n_answered += reply.is_success
        assert not [passage for passage in passages if passage in reply.text], route
    assert n_answered >= len(INFER)


def test_a_request_is_refused_before_its_body_is_sent(api):
    for path in ("/v1/corpora", "/v1/models/import", "/v1/models/x/infer"):
        with raw_request(api.url, "POST", path, length=10**6) as request:
            problem(request.reply(), 401)


@pytest.mark.parametrize(
    "path",
    [
        "/v1/models/",
        "//v1/models",
        "/%761/models",
        "/v1/models%0a",
        "/healthz/../v1/models",
        "/static/../v1/models",
        "/static/..%2f..%2fsettings.py",
        "/static-offline-docs/../core.py",
    ],
)
def test_no_spelling_of_a_path_gets_past(api, path):
    with raw_request(api.url, "GET", path) as request:
        assert request.reply().status_code in (401, 404)


def test_only_the_bearer_scheme_counts_in_any_case(api, stranger):
    secret = api.headers["authorization"].split()[1]
    ok(stranger.get("/v1/models", headers={"Authorization": f"bEARER  {secret}"}))
    for value in (secret, f"Basic {secret}", "Bearer", f"Bearer {secret[:-1]}", b"Bearer \xff\xfe"):
        refusal = problem(stranger.get("/v1/models", headers={"Authorization": value}), 401)
        assert secret[:20] not in refusal["detail"]


def test_what_is_stored_is_not_the_key_and_does_not_work_as_one(api, stranger):
    key, secret = create_key(api.context.db, "stored", KeyScope.READ)
    with api.context.db.read() as session:
        row = session.connection().execute(select(ApiKey.__table__).filter_by(id=key.id)).one()
    assert secret[5:20] not in repr(row)
    problem(stranger.get("/v1/models", headers=bearer(key.digest)), 401)


def test_a_revoked_key_is_refused_and_others_go_on(api, stranger):
    key, secret = create_key(api.context.db, "leaked", KeyScope.READ)
    ok(stranger.get("/v1/models", headers=bearer(secret)))
    revoke_key(api.context.db, key.id)
    wait_until(lambda: stranger.get("/v1/models", headers=bearer(secret)).status_code == 401, 30)
    ok(api.get("/v1/models"))


def test_a_route_added_later_is_closed(tmp_path, monkeypatch):
    router = APIRouter()
    # The second has the shape of a route that an `infer` key may call.
    paths = ["/reports", "/v1/models/{model_id}/topics/quotes"]
    for path in paths:
        router.add_api_route(path, lambda: "text", methods=["GET", "PUT"], include_in_schema=False)
    monkeypatch.setattr(main, "ROUTERS", [router, *main.ROUTERS])
    with serve(f"sqlite:///{tmp_path}/slda.db", auth="keys") as api:
        keys = [{}, *(key_header(api.context.db, scope) for scope in SCOPES)]
        for path in map(filled, paths):
            assert [api.get(path, headers=k).status_code for k in keys] == [401, 403, 200, 200]
            assert [api.put(path, headers=k).status_code for k in keys] == [401, 403, 403, 200]
