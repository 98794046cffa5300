"""What an operator and a badly behaved client do: commands, keys, scrapes and half-sent bodies."""

import json
import socket
from contextlib import contextmanager
from http.client import HTTPResponse

import httpx
from prometheus_client.parser import text_string_to_metric_families

from app.http.access import KeyScope
from app.server.keys.service import create_key
from tests.support.processes import environment, run


def slda(folder, *arguments, program=None, **settings):
    """Runs a command to its end."""
    return run(arguments, environment(**settings), folder, program=program)


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def key_header(db, scope="write"):
    return bearer(create_key(db, "test", KeyScope(scope))[1])


def events(process):
    """The log so far, every line of which must be JSON."""
    return [json.loads(line) for line in process.log.read_text().split("\n")[:-1]]


def scrape(client):
    """`scrape(client)(name, **labels)` is the sum of the matching samples."""
    reply = client.get("/metrics")
    assert reply.status_code == 200, reply.text
    samples = [s for family in text_string_to_metric_families(reply.text) for s in family.samples]
    return lambda name, **labels: sum(
        s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
    )


class RawRequest:
    """A request whose head is sent as written, and whose body is sent when the test says so."""

    def __init__(self, connection):
        self.send = connection.sendall
        self._connection = connection

    def reply(self):
        with HTTPResponse(self._connection) as reply:
            reply.begin()
            return httpx.Response(reply.status, headers=reply.getheaders(), content=reply.read())


@contextmanager
def raw_request(url, method, path, length=0):
    address = httpx.URL(url)
    with socket.create_connection((address.host, address.port), timeout=120) as connection:
        head = (
            f"{method} {path} HTTP/1.1\r\nHost: {address.host}:{address.port}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {length}\r\n\r\n"
        )
        connection.sendall(head.encode())
        yield RawRequest(connection)
