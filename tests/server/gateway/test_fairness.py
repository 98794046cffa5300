"""One key's backlog, and what others get meanwhile. Work is held at a gate, so nothing is timed."""

import json
import socket
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
from anyio import to_thread
from sqlalchemy import delete

from app.core.caller import current_caller, stop_if_abandoned
from app.core.errors import Problem
from app.corpora import service as corpora
from app.encoders.encoder import Encoder
from app.exports import rows as exports
from app.http.access import KeyScope
from app.http.download import Download
from app.inference import service as inference
from app.jobs import queue
from app.jobs.tables import Job
from app.models import store
from app.server.keys.service import create_key
from tests.support.api import Api, ok, problem, serve
from tests.support.operating import RawRequest, bearer, scrape
from tests.support.processes import wait_until
from tests.support.tickets import TICKETS

PLACES = 48  # more than there are threads
LONG = {"documents": [f"refund my card {'twice ' * n}" for n in range(50)]}
SHORT = {"documents": ["refund my card"]}


def member(api, workspace="default", scope=KeyScope.WRITE):
    client = Api(api.url, api.context.within(workspace))
    client.key, secret = create_key(api.context.db, "test", scope, workspace)
    client.headers.update(bearer(secret))
    return client


@pytest.fixture(scope="module")
def service(tmp_path_factory, tiny_encoder):
    url = f"sqlite:///{tmp_path_factory.mktemp('fair')}/slda.db"
    places = {"max_open_requests": PLACES, "max_open_uploads": PLACES}
    with serve(url, auth="keys", embeddings=[str(tiny_encoder)], **places) as api:
        yield api


@pytest.fixture(scope="module")
def owner(service):
    with member(service) as client:
        rows = [row | {"date": f"2025-01-{1 + n // 2:02}"} for n, row in enumerate(TICKETS)]
        model_id = client.train(client.upload(rows), 3, embedding="tiny")
        ok(client.put("/v1/aliases/live", json={"model_id": model_id}))
        yield client


@pytest.fixture
def hog(service, owner):
    with member(service) as client:
        yield client
    wait_until(lambda: not n_open(owner))


def n_open(client):
    return scrape(client)("slda_http_open_requests")


@contextmanager
def sent(client, n, method, path, body=None, missing_bytes=0):
    """Requests whose replies are not read. They hang up at the end."""
    data = json.dumps(body).encode() if body else b""
    head = (
        f"{method} /v1/{path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        f"Authorization: {client.headers['Authorization']}\r\n"
        f"Content-Length: {len(data) + missing_bytes}\r\n\r\n"
    )
    address, before = httpx.URL(client.url), n_open(client)
    with ExitStack() as stack:
        requests = []
        for _ in range(n):
            connection = socket.create_connection((address.host, address.port), timeout=120)
            requests.append(RawRequest(stack.enter_context(connection)))
            requests[-1].send(head.encode() + data)
        wait_until(lambda: n_open(client) == before + n)
        yield requests


class Gate:
    """Holds up one key's work, and notes each piece that arrives."""

    def __init__(self, client):
        self.key_id, self.arrivals, self.opened = client.key.id, [], threading.Event()

    def wait(self):
        caller = current_caller.get()
        if caller and caller.key_id == self.key_id:
            self.arrivals.append(caller)
            assert self.opened.wait(180)

    def before(self, function, applies=lambda *_: True):
        def held(*given, **named):
            if applies(*given):
                self.wait()
            return function(*given, **named)

        return held


@pytest.fixture
def gate(hog):
    gate = Gate(hog)
    yield gate
    gate.opened.set()


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "models/live/infer", LONG),
        ("POST", "models/live/labels", SHORT),
        ("POST", "models/live/evaluate", LONG),
        ("POST", "models/live/similar", {"text": "refund"}),
        ("POST", "preview", LONG),
        ("POST", "corpora", LONG),
        ("GET", "models/live/assignments?format=xlsx", None),
        ("GET", "models/live/assignments", {"a body": "that nobody reads"}),
    ],
)
def test_a_key_that_fills_a_lane_delays_no_other(owner, hog, gate, monkeypatch, method, path, body):
    run_sync = to_thread.run_sync

    def run_held(function, *given, **options):
        return run_sync(gate.before(function), *given, **options)

    def ask(client):
        return client.request(method, f"/v1/{path}", json=body)

    if path == "corpora":  # its body is spooled in threads too, before it has a turn
        monkeypatch.setattr(corpora, "store_upload", gate.before(corpora.store_upload))
    else:
        monkeypatch.setattr(to_thread, "run_sync", run_held)
        monkeypatch.setattr(inference, "serve_recent", serve_alone)
    with sent(hog, PLACES, method, path, body) as backlog:
        problem(ask(hog), 429, "overloaded")
        assert ask(owner).is_success
        assert 0 < len(gate.arrivals) <= 4
        gate.opened.set()
        assert backlog[0].reply().is_success


async def serve_alone(context, reference):
    """The gate must not hold a look-up that requests share."""
    return store.serve(context, reference)


def test_a_keys_short_request_passes_its_own_long_ones(hog, gate, monkeypatch):
    def is_long(_, texts, *rest):
        return len(texts) > 1

    monkeypatch.setattr(Encoder, "encode", gate.before(Encoder.encode, is_long))
    with sent(hog, 12, "POST", "models/live/infer", LONG):
        wait_until(lambda: gate.arrivals)
        ok(hog.post("/v1/models/live/infer", json=SHORT))
        gate.opened.set()


def test_a_workspace_with_many_keys_leaves_turns_for_another(service, owner, monkeypatch):
    go_on, arrivals = threading.Event(), []

    def hold(context, *_):
        if context.workspace == "crowd":
            arrivals.append(1)
            go_on.wait(180)
        raise Problem("not_found", "Its turn came.")

    monkeypatch.setattr(inference, "evaluate", hold)
    with ExitStack() as stack:
        stack.callback(go_on.set)
        for _ in range(8):
            client = stack.enter_context(member(service, "crowd"))
            stack.enter_context(sent(client, 2, "POST", "models/x/evaluate", LONG))
        wait_until(lambda: len(arrivals) >= 9)
        problem(owner.post("/v1/models/x/evaluate", json=LONG), 404)
    wait_until(lambda: not n_open(owner))


def test_places_that_one_key_holds_open_keep_no_other_out(owner, hog):
    with sent(hog, PLACES, "POST", "corpora", SHORT, missing_bytes=1):
        problem(hog.post("/v1/corpora", json=SHORT), 429)
        with sent(owner, PLACES // 2, "POST", "corpora", SHORT, missing_bytes=1):
            problem(owner.post("/v1/corpora", json=SHORT), 429)  # it has had an equal share
    wait_until(lambda: not n_open(owner))


def test_downloads_take_turns_for_every_chunk(owner, hog, gate, monkeypatch):
    def chunks():
        yield b"first"
        gate.wait()
        yield b"second"

    monkeypatch.setattr(exports, "Download", lambda *_: Download(chunks(), "a", "csv", "m"))
    with sent(hog, PLACES, "GET", "models/live/assignments"):
        wait_until(lambda: gate.arrivals)
        assert owner.get("/v1/models/live/assignments").text == "firstsecond"
        assert len(gate.arrivals) <= 2
        gate.opened.set()


def test_work_stops_when_its_client_hangs_up(owner, hog, gate, monkeypatch):
    monkeypatch.setattr(Encoder, "_run", gate.before(Encoder._run))
    with sent(hog, 12, "POST", "models/live/infer", LONG):
        wait_until(lambda: len(gate.arrivals) == 4)
    wait_until(lambda: n_open(owner) == 4)  # those that waited have gone without a turn
    wait_until(lambda: all(caller.has_hung_up for caller in gate.arrivals))
    gate.opened.set()
    wait_until(lambda: not n_open(owner))
    assert len(gate.arrivals) == 4  # of the 50 batches that each request has


def test_a_write_that_has_begun_is_finished(owner, hog, gate, monkeypatch):
    def store_upload(*given, store=corpora.store_upload):
        gate.wait()
        stop_if_abandoned()
        return store(*given)

    monkeypatch.setattr(corpora, "store_upload", store_upload)
    with sent(hog, 1, "POST", "corpora", SHORT | {"name": "left behind"}):
        wait_until(lambda: gate.arrivals)
    wait_until(lambda: gate.arrivals[0].has_hung_up)
    gate.opened.set()
    wait_until(lambda: not n_open(owner))
    assert ok(owner.get("/v1/corpora"))["items"][0]["name"] == "left behind"


@pytest.mark.parametrize("own_day", [25, 20])  # the second is among those that the other asked for
def test_one_keys_searches_for_new_subjects_hold_up_no_other(owner, hog, own_day):
    def ask(client, route, day):
        return client.get(f"/v1/models/live/{route}", params={"from": f"2025-01-{day}"})

    context = owner.context
    queued = [ok(ask(hog, "new-subjects", day), 202)["job_id"] for day in range(11, 21)]
    problem(ask(hog, "new-subjects", 21), 429, "overloaded")
    first = queue.claim(context.db, context.settings)
    own = ok(ask(owner, "report", own_day), 202)["job_id"]
    assert (first.id, queue.claim(context.db, context.settings).id) == (queued[0], own)
    with context.db.write() as session:
        session.execute(delete(Job).filter_by(kind="subjects"))
