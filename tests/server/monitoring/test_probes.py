import sqlite3
import threading

import pytest
from sqlalchemy import event

from app.server.monitoring import routes
from tests.support.api import ok, problem, serve
from tests.support.operating import key_header, scrape
from tests.support.postgres import own_postgres
from tests.support.processes import wait_until


def test_readiness_waits_for_the_kernels_of_its_back_end(tmp_path, monkeypatch):
    url, compiled = f"sqlite:///{tmp_path}/slda.db", threading.Event()
    monkeypatch.setattr(routes.engine, "warm_up", compiled.wait)
    with serve(url) as api, serve(url, backend="numpy") as plain:
        wait_until(lambda: plain.get("/readyz").is_success)
        ok(api.get("/healthz"))
        reply = api.get("/readyz")
        problem(reply, 503, "starting")
        assert "retry-after" in reply.headers
        compiled.set()
        wait_until(lambda: api.get("/readyz").is_success)


def test_readiness_gets_over_a_broken_connection(tmp_path):
    with serve(f"sqlite:///{tmp_path}/slda.db") as api:
        wait_until(lambda: api.get("/readyz").is_success)
        with api.context.db.reader.connect() as connection:
            connection.connection.driver_connection.set_authorizer(lambda *_: sqlite3.SQLITE_DENY)
        problem(api.get("/readyz"), 503, "database_unavailable")
        ok(api.get("/readyz"))


@pytest.mark.slow
def test_readiness_gets_over_a_query_that_never_returns(tmp_path, monkeypatch):
    monkeypatch.setattr(routes, "_GIVE_UP_SECONDS", 1)
    held, released = threading.Event(), threading.Event()

    def hold_the_first(*_):
        if not held.is_set():
            held.set()
            released.wait()

    with serve(f"sqlite:///{tmp_path}/slda.db") as api:
        event.listen(api.context.db.reader, "before_cursor_execute", hold_the_first)
        try:
            assert "slow" in problem(api.get("/readyz"), 503)["detail"]
            wait_until(lambda: api.get("/readyz").is_success)
        finally:
            released.set()


def test_readiness_follows_the_database_and_health_does_not():
    with own_postgres() as postgres, serve(postgres.url, backend="numpy") as api:
        proxied = key_header(api.context.db) | {"Via": "1.1 gateway"}
        wait_until(lambda: api.get("/readyz").is_success)
        postgres.crash()
        ok(api.get("/healthz"))
        assert "127.0.0.1" not in problem(api.get("/readyz"), 503, "database_unavailable")["detail"]
        assert "slda_database_up 0.0" in api.get("/metrics").text
        # The key cannot be checked, so the caller is neither let in nor told more.
        refusal = problem(api.get("/metrics", headers=proxied), 503, "database_unavailable")
        assert "127.0.0.1" not in refusal["detail"]
        postgres.start()
        ok(api.get("/readyz"))
        ok(api.get("/v1/models", headers=proxied))
        api.headers.update(proxied)
        assert scrape(api)("slda_database_up") == 1
