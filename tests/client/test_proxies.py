"""The client where the environment names a proxy. The proxy is a mock, which answers by itself."""

import gc
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from slda_client import Client, ConnectionFailed, SldaError

ELSEWHERE = "http://slda.invalid"  # a name that only the mock answers for
REPLY = b'{"scope": "from the proxy", "workspace": "default"}'


class Proxy(BaseHTTPRequestHandler):
    def handle(self):
        self.server.n_connections += 1
        if self.rfile.peek(1)[:1] == b"\x05":
            self.rfile.read(3)
            self.wfile.write(self.server.socks_greeting)
            if not (head := self.rfile.read(5)):
                return
            self.rfile.read(head[4] + 2)  # the host's name and the port
            self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        super().handle()

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(REPLY)


@pytest.fixture
def proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with HTTPServer(("127.0.0.1", 0), Proxy) as server:
        server.n_connections, server.socks_greeting = 0, b"\x05\x00"
        server.address = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def scope_at(url):
    with Client(url, api_key="secret", retries=0) as client:
        return client.key().scope


@pytest.mark.parametrize(
    ("variable", "scheme"),
    [("HTTP_PROXY", "http"), ("all_proxy", "socks5"), ("ALL_PROXY", "socks5h")],
)
def test_loopback_goes_direct_and_the_rest_by_the_proxy(
    sqlite_api, proxy, monkeypatch, variable, scheme
):
    monkeypatch.setenv(variable, f"{scheme}://{proxy.address}")
    for host in ("127.0.0.1", "LocalHost"):
        assert scope_at(sqlite_api.url.replace("127.0.0.1", host)) == "write"
    assert proxy.n_connections == 0
    assert scope_at(ELSEWHERE) == "from the proxy"


def test_a_proxy_that_cannot_be_used_is_an_error_of_ours(sqlite_api, proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks4://me:hunter2@{proxy.address}")
    assert scope_at(sqlite_api.url) == "write"
    with pytest.raises(SldaError, match="ALL_PROXY") as caught:
        scope_at(ELSEWHERE)
    assert "hunter2" not in str(caught.value)


# httpcore leaves its socket to the collector after a failed handshake.
@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_proxy_that_does_not_speak_socks_is_named(proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy.address}")
    proxy.socks_greeting = b"HTTP/1.1 400 Bad Request\r\n\r\n"
    with pytest.raises(ConnectionFailed, match="proxy"):
        scope_at(ELSEWHERE)
    gc.collect()
