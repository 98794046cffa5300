"""Postgres as companies run it: behind PgBouncer, under two replicas, and by any libpq URL."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from urllib.parse import quote

import pytest
from sqlalchemy import make_url, text

from app.core.settings import Settings
from app.core.storage.database import Database
from app.server.startup import describe_database
from tests.support.api import ok, problem
from tests.support.databases import empty_database
from tests.support.models import infer
from tests.support.operating import bearer, slda
from tests.support.pgbouncer import pgbouncer
from tests.support.processes import finished, server
from tests.support.tickets import TICKETS


@pytest.fixture(scope="module")
def pooled():
    with empty_database("postgres", None) as url, pgbouncer(url) as bouncer:
        yield bouncer


@pytest.fixture(scope="module")
def replicas(pooled, tmp_path_factory):
    """Clients of two `slda serve`, each with its worker, and with the key of one workspace."""
    folder, settings = tmp_path_factory.mktemp("replicas"), {"database_url": pooled[0]}
    secret = slda(folder, "keys", "create", "--workspace", "support", **settings).stdout.strip()
    with ExitStack() as stack:
        servers = [server(folder, auth="keys", backend="numpy", **settings) for _ in range(2)]
        clients = [stack.enter_context(each).client for each in servers]
        for client in clients:
            client.headers.update(bearer(secret))
        yield clients


def at_once(replicas, n_requests, request):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda n: request(replicas[n % 2], n), range(n_requests)))


def test_no_request_fails_for_want_of_its_prepared_statement(replicas):
    path = "/v1/corpora/" + ok(replicas[0].post("/v1/corpora", json={"documents": ["a"]}))["id"]

    def request(client, n):
        if n % 10 > 1:
            return client.get(f"{path}/documents")
        return client.post(f"{path}/documents", json={"documents": [f"text {n}"]})

    assert [r.text for r in at_once(replicas, 200, request) if not r.is_success] == []
    assert ok(replicas[1].get(path))["n_documents"] == 41


def test_two_replicas_act_as_one_service(replicas):
    def once(path, body):
        def post(client, _):
            return ok(client.post(path, json=body, headers={"Idempotency-Key": "monday"}))["id"]

        [made] = set(at_once(replicas, 4, post))
        return made

    first, second = replicas
    corpus_id = once("/v1/corpora", {"documents": TICKETS})
    model_id = once("/v1/models", {"corpus_id": corpus_id, "n_topics": 3, "effort": 0.1})
    assert finished(second, f"/v1/models/{model_id}")["status"] == "succeeded"
    assert len(ok(first.get("/v1/jobs"))["items"]) == 1

    claim = {"model_id": model_id, "expected_model_id": None}
    claims = at_once(replicas, 4, lambda client, _: client.put("/v1/aliases/live", json=claim))
    assert sorted(reply.status_code for reply in claims) == [200, 409, 409, 409]
    assert infer(first, "live", "my parcel") == infer(second, "live", "my parcel")
    assert first.delete("/v1/aliases/live").status_code == 204
    problem(second.post("/v1/models/live/infer", json={"documents": ["my parcel"]}), 404)


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://{user}@127.0.0.1:{dead},127.0.0.1:{port}/slda",
        "postgres://{user}:a,b%40c@127.0.0.1:{port},[::ffff:127.0.0.1]:{dead}/slda",
        "postgresql://{user}@127.0.0.1:{dead},{escaped}:{port}/slda?target_session_attrs=primary",
        "postgresql://{user}@{escaped}:{port}/slda",
        "postgresql:///slda?host={folder}&port={port}&user={user}",
        "postgresql://{user}@/slda?host={folder}/none,{folder}&port={port}",
        "postgresql://{user}@/slda?host=127.0.0.1:{dead}&host=127.0.0.1:{port}",
    ],
)
def test_several_hosts_and_sockets(pooled, form):
    url, folder = make_url(pooled[0]), pooled[1]
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # ours, and not listening
        ports = {"port": url.port, "dead": reserved.getsockname()[1]}
        given = form.format(user=url.username, folder=folder, escaped=quote(folder, ""), **ports)
        settings = Settings(database_url=given)
        with closing(Database(settings)) as db, db.write() as session:
            assert session.scalar(text("SELECT current_database()")).startswith("slda_test_")
    described = describe_database(settings)
    assert str(url.port) in described
    assert "a,b" not in described
