"""The API on a real socket and a real database, served from a thread of the test process.

There is no worker: `api.run_jobs()` runs what is queued, so a test decides when things happen.
"""

import socket
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import uvicorn

from app.core.errors import Problem
from app.core.settings import Settings
from app.jobs import queue
from app.jobs.queue import Attempt
from app.server.main import create_app
from app.server.worker.handlers import load_handler
from tests.support.databases import KINDS, empty_database, ready


def ok(response, status=None):
    """The JSON of a successful reply."""
    assert response.status_code == status if status else response.is_success, response.text
    return response.json()


def problem(response, status, code=None):
    """The JSON of a problem reply."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    body = response.json()
    assert body["status"] == status
    assert code in (None, body["code"]), body
    return body


class LocalClient(httpx.Client):
    """For plain HTTP on loopback. Loading the certificates would take longer than most tests."""

    def __init__(self, url, **options):
        super().__init__(base_url=url, timeout=120, trust_env=False, verify=False, **options)
        self.url = url


class Api(LocalClient):
    def __init__(self, url, context):
        super().__init__(url)
        self.context = context

    def run_jobs(self):
        while job := queue.claim(self.context.db, self.context.settings):
            attempt = Attempt(self.context, job)
            try:
                load_handler(job.kind)(attempt)
            except Problem as error:
                with self.context.db.write() as session:
                    attempt.lease.update(session, **queue.failure(error))

    def upload(self, documents, **fields):
        """The new corpus's id."""
        return ok(self.post("/v1/corpora", json={"documents": documents, **fields}), 201)["id"]

    def train(self, corpus_id, n_topics, **fields):
        """The id of a model that has succeeded. It reads words only, unless a field says more."""
        if "base_model_id" not in fields:
            fields = {"embedding": None} | fields
        body = {"corpus_id": corpus_id, "n_topics": n_topics, **fields}
        model_id = ok(self.post("/v1/models", json=body), 202)["id"]
        self.run_jobs()
        model = ok(self.get(f"/v1/models/{model_id}"))
        assert model["status"] == "succeeded", model["error"]
        return model_id


@contextmanager
def serve(database_url, **settings):
    app = create_app(Settings(database_url=database_url, **settings))
    ready(app.state.context.db)
    config = uvicorn.Config(app, log_config=None, access_log=False, ws="none", lifespan="on")
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener.dup()],), daemon=True)
        thread.start()
        while not server.started:  # or two replicas would start up at once, in one process
            assert thread.is_alive(), "the server did not start"
            thread.join(0.002)
        try:
            with Api(url, app.state.context) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join(30)


@pytest.fixture(scope="module", params=KINDS)
def api(request, tmp_path_factory):
    """One service for a whole test file, on each database in turn."""
    with empty_database(request.param, tmp_path_factory.mktemp("api")) as url, serve(url) as client:
        yield client


@pytest.fixture(scope="module")
def sqlite_api(tmp_path_factory):
    """The same, for tests in which the database plays no part."""
    with empty_database("sqlite", tmp_path_factory.mktemp("api")) as url, serve(url) as client:
        yield client


@pytest.fixture
def start_api(database_url):
    """`start_api(**settings)` starts a service on this test's own database; again, a replica."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(serve(database_url, **settings))
