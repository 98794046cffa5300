"""When no key is asked for, and what protects the service then."""

import asyncio
from unittest.mock import Mock

import httpx
import pytest
from sqlalchemy.exc import OperationalError

from app.core.settings import Settings
from app.http.access import KeyScope
from app.server.keys import service as key_service
from app.server.keys.service import create_key, revoke_key
from app.server.main import create_app
from tests.support.api import ok, problem
from tests.support.operating import bearer


def status(api, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return api.get("/v1/models", headers=named).status_code


@pytest.mark.parametrize(
    "header",
    ["Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP", "Via"],
)
def test_any_sign_of_a_proxy_calls_for_a_key(sqlite_api, header):
    ok(sqlite_api.get("/v1/models"))
    for value in ("127.0.0.1", ""):
        refusal = problem(sqlite_api.get("/v1/models", headers={header: value}), 401)
        assert "slda keys create" in refusal["detail"]


def test_once_a_key_exists_keys_are_needed_even_if_it_is_revoked(start_api, monkeypatch):
    monkeypatch.setattr(key_service, "TRUST_SECONDS", 0)
    api, proxied = start_api(), {"Host": "topics.example.org"}
    assert status(api) == 200
    key, secret = create_key(api.context.db, "first", KeyScope.READ, "support")
    assert status(api) == api.get("/metrics").status_code == 401
    ok(api.get("/v1/models", headers=proxied | bearer(secret)))
    for path in ("/", "/docs", "/healthz"):
        assert api.get(path, headers=proxied).status_code == 200
    revoke_key(api.context.db, key.id)
    assert status(api) == status(start_api()) == 401
    assert status(start_api(auth="none")) == 200


def test_nobody_is_let_in_while_it_is_unknown_whether_keys_exist(start_api, monkeypatch):
    api = start_api()
    with monkeypatch.context() as patch:
        patch.setattr(
            key_service, "has_keys", Mock(side_effect=OperationalError("", (), OSError()))
        )
        problem(api.get("/v1/models"), 503, "database_unavailable")
        assert api.get("/").status_code == api.get("/metrics").status_code == 200
    assert status(api) == 200


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{"host": "0.0.0.0"}, {"host": "::"}, {"root_path": "/a"}])
def test_a_service_set_up_for_others_needs_keys_unless_told_not_to(start_api, settings):
    assert status(start_api(**settings)) == 401
    keyless = start_api(auth="none", **settings)
    assert status(keyless, host="slda:8000", x_forwarded_for="192.0.2.1") == 200
    assert status(keyless, host="slda:8000", origin="http://slda:8000") == 200
    assert status(keyless, host="slda:8000", origin="http://other.example") == 403
    for host in ("192.0.2.1:8000", "[2001:db8::1]", "slda.team.svc.cluster.local"):
        assert status(keyless, host=host) == 200
    assert status(keyless, host="rebound.example", origin="http://rebound.example") == 403


@pytest.mark.parametrize(
    ("connection", "expected"),
    [({}, 200), ({"client": ("192.0.2.1", 5000)}, 401), ({"root_path": "/topics"}, 401)],
)
def test_under_another_server_the_connection_itself_decides(context, connection, expected):
    app = create_app(context.settings)

    async def get():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app, **connection)) as client:
            return await client.get("http://localhost/v1/models")

    assert asyncio.run(get()).status_code == expected
    app.state.context.db.close()


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:81", "127.0.0.1:8000", "[::1]:8000"])
def test_loopback_names_are_served(sqlite_api, host):
    assert status(sqlite_api, host=host, origin=f"http://{host}") == 200


@pytest.mark.parametrize(
    "host", ["other.example", "localhost.other.example", "127.0.0.1.other.example:80", "[", ""]
)
def test_a_foreign_host_is_refused_except_by_the_probes(sqlite_api, host):
    for path in ("/v1/models", "/", "/metrics"):
        refusal = problem(sqlite_api.get(path, headers={"Host": host}), 403, "forbidden")
        assert "SLDA_ALLOWED_HOSTS" in refusal["detail"]
    ok(sqlite_api.get("/healthz", headers={"Host": host}))


@pytest.mark.parametrize("origin", ["https://other.example", "null", "http://localhost:1"])
def test_a_foreign_page_cannot_post_a_form(sqlite_api, origin):
    form = {"file": ("a.txt", b"some words")}
    problem(sqlite_api.post("/v1/corpora", files=form, headers={"Origin": origin}), 403)
    assert ok(sqlite_api.get("/v1/corpora"))["items"] == []


def test_a_forwarding_header_does_not_lift_the_host_check(start_api):
    assert status(start_api(auth="none"), host="other.example", x_forwarded_for="1") == 403


def test_allowed_hosts_widen_both_checks(start_api):
    api = start_api(allowed_hosts="Topics.example, *.lab.example,box.example:81")
    for host in ("topics.example", "topics.example:8000", "a.lab.example", "box.example:81"):
        assert status(api, host=host) == status(api, origin=f"https://{host}") == 200
    for host in ("lab.example", "xtopics.example", "box.example:82"):
        assert status(api, host=host) == status(api, origin=f"https://{host}") == 403
    assert status(api) == 200


def preflight(api, origin):
    asked = {"Method": "POST", "Headers": "authorization,content-type"}
    headers = {f"Access-Control-Request-{name}": value for name, value in asked.items()}
    return api.options("/v1/models/x/infer", headers={"Origin": origin, **headers})


@pytest.mark.parametrize("auth", [None, "keys"])
def test_cors_is_off_unless_set(start_api, auth):
    page = "https://app.example"
    assert "access-control-allow-origin" not in preflight(start_api(auth=auth), page).headers

    api = start_api(auth=auth, cors_origins=f"{page}/")
    assert preflight(api, page).headers["access-control-allow-origin"] == page
    assert "access-control-allow-origin" not in preflight(api, "https://other.example").headers
    reply = api.get("/v1/models", headers={"Origin": page})
    assert reply.status_code == (401 if auth else 200)
    assert reply.headers["access-control-allow-origin"] == page  # so the page can read a refusal
    assert "Location" in reply.headers["access-control-expose-headers"]


def test_a_websocket_is_closed_unanswered(database_url):
    sent = []

    async def send(message):
        sent.append(message)

    app = create_app(Settings(database_url=database_url))
    asyncio.run(app({"type": "websocket", "path": "/v1/models", "headers": []}, None, send))
    assert sent == [{"type": "websocket.close"}]
