"""The logs of a real process: JSON, with request ids, and without keys or users' text."""

import json
import sys
import textwrap

import httpx
import pytest

from tests.support.api import LocalClient, ok, problem
from tests.support.operating import bearer, events, slda
from tests.support.processes import SLDA, Process, finished, free_port, wait_until
from tests.support.tickets import TICKETS

PRIVATE = "Quillfeather"

# `slda`, with routes whose failures quote their input.
FAULTY_SERVICE = """
    import logging, threading, warnings
    from fastapi import APIRouter
    from fastapi.responses import StreamingResponse
    from app.cli import main
    from app.server.routers import ROUTERS

    router = APIRouter()

    @router.get("/bug")
    def bug(text: str):
        logging.getLogger("some.parser").warning("cannot parse %s", text)
        warnings.warn(text)
        thread = threading.Thread(target=int, args=(text,))
        thread.start()
        thread.join()
        try:
            int(text)
        except ValueError:
            return {}[text]

    @router.get("/late-bug")
    def late_bug(text: str):
        return StreamingResponse(str(int(part)) for part in ("1", text))

    ROUTERS.append(router)
    main()
"""


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("logs"), free_port()
    (folder / "faulty.py").write_text(textwrap.dedent(FAULTY_SERVICE))
    key = json.loads(slda(folder, "keys", "create", "--json").stdout)
    settings = {"auth": "keys", "log_level": "debug", "backend": "numpy"}
    url, headers = f"http://127.0.0.1:{port}", bearer(key["key"])
    with (
        Process(folder, "faulty.py", "serve", program=sys.executable, port=port, **settings) as it,
        LocalClient(url, headers=headers) as it.client,
    ):
        wait_until(lambda: '"serving"' in it.log.read_text() or it.poll())
        it.key = key
        yield it


def logged(service, reply, event="request"):
    wanted = {"event": event, "request_id": reply.headers["x-request-id"]}
    return wait_until(lambda: [e for e in events(service) if wanted.items() <= e.items()])[0]


def test_a_request_is_logged_by_its_route_its_id_and_its_keys_id(service):
    reply = service.client.get("/v1/models/absent", headers={"X-Request-ID": "trace-7"})
    assert reply.headers["x-request-id"] == "trace-7"
    line = logged(service, reply)
    assert (line["method"], line["route"], line["status"]) == ("GET", "/v1/models/{model_id}", 404)
    assert (line["key_id"], line["level"]) == (service.key["id"], "info")
    assert line["timestamp"].endswith("Z")
    assert line["duration_ms"] > 0


def test_an_id_that_is_missing_or_not_plain_is_replaced(service):
    given = ["", "", "two words", "x" * 129, '"}']
    replies = [service.client.get("/healthz", headers={"X-Request-ID": id_}) for id_ in given]
    made = {reply.headers["x-request-id"] for reply in replies}
    assert len(made - set(given)) == len(given)


def test_a_bug_is_logged_with_its_frames_but_without_its_message(service):
    reply = service.client.get("/bug", params={"text": PRIVATE})
    assert PRIVATE not in problem(reply, 500, "internal_error")["detail"]
    traceback = logged(service, reply, "request failed")["exception"]
    assert all(part in traceback for part in ("faulty.py", "in bug", "KeyError", "ValueError"))
    assert logged(service, reply, "library message")["logger"] == "some.parser"
    assert "thread crashed" in [event["event"] for event in events(service)]
    assert PRIVATE not in service.log.read_text()


def test_a_reply_that_fails_halfway_does_not_look_whole(service):
    with pytest.raises(httpx.TransportError):
        service.client.get("/late-bug", params={"text": PRIVATE})
    assert PRIVATE not in service.log.read_text()


@pytest.mark.slow
def test_the_main_job_and_its_mistakes_leave_no_key_and_no_text(service):
    client, secret = service.client, service.key["key"]
    documents = [
        {"id": f"{PRIVATE}{n}", "text": f"{PRIVATE} {t['text']}"} for n, t in enumerate(TICKETS)
    ]
    corpus = ok(client.post("/v1/corpora", json={"documents": documents, "name": PRIVATE}))
    queued = client.post("/v1/models", json={"corpus_id": corpus["id"], "n_topics": 3})
    model = finished(client, queued.headers["location"])
    ok(client.post(f"/v1/models/{model['id']}/labels", json={"documents": [PRIVATE]}))
    ok(client.get(f"/v1/corpora/{corpus['id']}/documents/{PRIVATE}0"))

    broken = {"file": (f"{PRIVATE}.pdf", f"%PDF-1.4\n{PRIVATE} obj\n{PRIVATE}".encode())}
    problem(client.post("/v1/corpora", files=broken), 422)
    queued = ok(client.post("/v1/corpora", files=broken, headers={"Prefer": "respond-async"}))
    assert finished(client, f"/v1/jobs/{queued['job_id']}")["status"] == "failed"
    problem(client.post("/v1/preview", json={"documents": PRIVATE}), 422)
    problem(client.get("/v1/jobs", headers=bearer(secret + "0")), 401)
    logged(service, client.get(f"/{secret}", params={"key": secret, "q": PRIVATE}))

    log = service.log.read_text().lower()
    assert "job ended" in [event["event"] for event in events(service)]
    assert [word for word in (PRIVATE.lower(), "refund", secret[5:25]) if word in log] == []


def test_logs_are_text_when_asked(tmp_path):
    [line] = slda(tmp_path, "migrate", program=SLDA, log_format="text").stderr.splitlines()
    assert "migrated" in line
    assert f"database={tmp_path}" in line
