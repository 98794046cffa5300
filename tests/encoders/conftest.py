"""A service's context, and a hub on loopback that serves folders as the real one does."""

import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import huggingface_hub
import pytest
from huggingface_hub import constants

from app.core.context import Context
from app.core.settings import Settings
from tests.support.databases import ready

COMMIT = "c" * 40


@pytest.fixture
def allowing(tmp_path):
    """Makes a replica that allows the given encoders. All share one database."""
    contexts = []

    def replica(*entries):
        settings = Settings(data_dir=tmp_path / "data", embeddings=list(map(str, entries)))
        contexts.append(Context(settings))
        ready(contexts[-1].db)
        return contexts[-1]

    yield replica
    for context in contexts:
        context.db.close()


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Files)
        self.folders, self.requests = {}, []
        self.status = lambda method, path: None  # in place of a reply's own
        self.agents = set()
        self.alter = lambda path, data: data  # on the way, after the hash is taken


class Files(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        hub.requests.append((self.command, self.path))
        name, _, rest = self.path[1:].partition("/resolve/")
        path = rest.partition("/")[2]
        is_there = name in hub.folders and (hub.folders[name] / path).is_file()
        status = hub.status(self.command, path) or (200 if is_there else 404)
        data = (hub.folders[name] / path).read_bytes() if status == 200 else b""
        if path.endswith((".safetensors", ".onnx")):
            etag = hashlib.sha256(data)
        else:
            etag = hashlib.sha1(b"blob %d\0" % len(data) + data)
        hub.agents.add(self.headers["User-Agent"])
        self.send_response(status)
        if status == 404:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", f'"{etag.hexdigest()}"')
        self.send_header("Content-Length", len(data))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(hub.alter(path, data))

    do_GET = do_HEAD

    def do_CONNECT(self):
        """As a proxy that lets nothing through."""
        self.server.requests.append((self.command, self.path))
        self.send_error(503)

    def log_message(self, *_):
        pass


@pytest.fixture
def aim_at(monkeypatch, tmp_path):
    """Points the hub's client, with an empty cache, at a port on loopback."""

    def aim(port):
        url = f"http://127.0.0.1:{port}"
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub-cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        huggingface_hub.close_session()

    yield aim
    huggingface_hub.close_session()


@pytest.fixture
def hub(aim_at):
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        aim_at(server.server_port)
        yield server
        server.shutdown()


@pytest.fixture
def pauses(monkeypatch):
    """The waits between tries, which are noted and skipped."""
    noted = []
    clock = SimpleNamespace(sleep=noted.append)
    for module in ("app.encoders.hub", "huggingface_hub.utils._http"):
        monkeypatch.setattr(f"{module}.time", clock)
    return noted


@pytest.fixture
def cut_network(aim_at):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # it never listens
        yield lambda: aim_at(closed.getsockname()[1])
