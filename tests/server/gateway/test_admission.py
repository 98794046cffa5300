"""Overload: what is refused, and what must go on."""

import json
import threading
from contextlib import ExitStack, contextmanager

import pytest
from structlog.testing import capture_logs

from app.corpora import service as corpora
from app.inference import service as inference
from benchmarks.traffic import post_each
from tests.support.api import ok, problem
from tests.support.models import infer
from tests.support.operating import raw_request, scrape
from tests.support.processes import wait_until
from tests.support.tickets import TICKETS

BODY = json.dumps({"documents": ["refund my card"]}).encode()


def wait_for_open(api, lane, n):
    wait_until(lambda: scrape(api)("slda_http_open_requests", lane=lane) == n)


@contextmanager
def half_sent(api, path, n):
    with ExitStack() as stack:
        requests = [
            stack.enter_context(raw_request(api.url, "POST", path, len(BODY))) for _ in range(n)
        ]
        for request in requests:
            request.send(BODY[:5])
        yield requests


def test_a_full_lane_gives_429_while_probes_and_other_lanes_answer(start_api):
    api = start_api(max_open_uploads=2, max_open_requests=3)
    path = f"/v1/models/{api.train(api.upload(TICKETS), 3)}/infer"
    with half_sent(api, "/v1/corpora", 2), half_sent(api, path, 3) as waiting:
        wait_for_open(api, "upload", 2)
        wait_for_open(api, "inference", 3)
        for full, setting in (("/v1/corpora", "UPLOADS"), (path, "REQUESTS")):
            reply = api.post(full, json={"documents": ["a"]})
            assert f"SLDA_MAX_OPEN_{setting}" in problem(reply, 429, "overloaded")["detail"]
            assert int(reply.headers["retry-after"]) >= 1
        ok(api.get("/v1/models"))
        with half_sent(api, "/v1/preview", 3):
            wait_for_open(api, "other", 3)
            problem(api.get("/v1/models"), 429)
            wait_until(lambda: api.get("/readyz").is_success)
            assert api.get("/healthz").status_code == api.get("/").status_code == 200
        waiting[0].send(BODY[5:])
        ok(waiting[0].reply())
    for lane in ("upload", "inference", "other"):  # clients that hang up give their places back
        wait_for_open(api, lane, 0)
    api.upload(["a"])


@pytest.mark.slow
def test_slow_clients_keep_nobody_waiting(start_api):
    api = start_api()
    model_id = api.train(api.upload(TICKETS), 3)
    with half_sent(api, "/v1/corpora", 60), half_sent(api, f"/v1/models/{model_id}/infer", 60):
        wait_for_open(api, "upload", 60)
        assert infer(api, model_id, "password")[0]["status"] == "ok"
        api.upload(["a"])


@pytest.mark.slow
def test_uploads_that_take_long_to_store_leave_threads_for_inference(start_api, monkeypatch):
    api = start_api()
    model_id = api.train(api.upload(TICKETS), 3)
    go_on, store = threading.Event(), corpora.store_upload
    monkeypatch.setattr(corpora, "store_upload", lambda *given: go_on.wait(180) and store(*given))
    with half_sent(api, "/v1/corpora", 50) as uploads:
        try:
            for upload in uploads:
                upload.send(BODY[5:])
            wait_for_open(api, "upload", 50)
            assert len(infer(api, model_id, *["password"] * 500)) == 500
            ok(api.get("/v1/models"))
        finally:
            go_on.set()
        assert {upload.reply().status_code for upload in uploads} == {201}


def test_a_body_that_stops_arriving_loses_its_place(start_api):
    api = start_api(body_timeout_seconds=0.2)
    for path in ("/v1/corpora", "/v1/preview"):
        with half_sent(api, path, 1) as [request]:
            assert "SLDA_BODY_TIMEOUT_SECONDS" in problem(request.reply(), 400)["detail"]
    assert ok(api.get("/v1/corpora"))["items"] == []


@pytest.mark.slow
def test_64_clients_get_no_errors_and_a_flood_gets_429(start_api):
    api = start_api()
    path = f"/v1/models/{api.train(api.upload(TICKETS), 3)}/infer"
    bodies = [{"documents": [TICKETS[n % len(TICKETS)]["text"]]} for n in range(64 * 8)]
    assert post_each(api.base_url.port, path, bodies, 64).statuses == {200: len(bodies)}
    small = start_api(max_open_requests=4)
    assert set(post_each(small.base_url.port, path, bodies, 64).statuses) == {200, 429}


def test_requests_that_fail_give_their_turns_back(start_api, monkeypatch):
    api = start_api()
    monkeypatch.setattr(inference, "evaluate", lambda *_: 1 / 0)
    with capture_logs():
        for _ in range(14):
            problem(
                api.post("/v1/models/x/evaluate", json={"documents": []}), 500, "internal_error"
            )
    problem(api.post("/v1/models/x/infer", json={"documents": []}), 404)
