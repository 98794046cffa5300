"""A mistyped query parameter is reported, and the request is answered as it always was."""

import json
import warnings

import pytest

from app.cli.terminal import connect
from slda_client import Client, ServiceWarning
from tests.server.workspaces.teams import furnish, send
from tests.support.api import ok
from tests.support.openapi import operations


def warnings_of(reply):
    return json.loads(reply.headers.get("Slda-Warnings", "[]"))


@pytest.fixture(scope="module")
def api(sqlite_api):
    sqlite_api.ids = furnish(sqlite_api, "ours")
    return sqlite_api


def test_the_answer_is_the_same_and_the_meant_name_is_offered(api):
    reply = api.get("/v1/jobs", params={"limt": 1, "kind": "train"})
    assert ok(reply) == ok(api.get("/v1/jobs", params={"kind": "train"}))
    assert warnings_of(reply) == [
        "The query parameter 'limt' is unknown, and was ignored. Did you mean `limit`?"
    ]
    assert warnings_of(api.get("/", params={"utm_source": "mail"})) == []


def test_a_files_own_warnings_stay(api):
    corpus_id = api.upload([f"parcel {word}" for word in ["late", "lost", "late again"] * 4])
    model_id = api.train(corpus_id, 2)
    ok(api.post(f"/v1/corpora/{corpus_id}/documents", json={"documents": ["new"]}))
    own, typo = warnings_of(api.get(f"/v1/models/{model_id}/doc-topics", params={"lates": 1}))
    assert "no topics" in own
    assert "`latest`" in typo


def test_the_client_and_the_commands_pass_it_on(api, capsys):
    def ask(client):  # as a client that is newer than the service would
        return client._transport.send("GET", "/v1/jobs?newer=1", is_repeatable=True)

    with Client(api.url) as client, pytest.warns(ServiceWarning, match="'newer' is unknown"):
        ask(client)
    with connect(api.url, None) as client:
        warnings.simplefilter("default")
        ask(client)
    assert capsys.readouterr().err.startswith("Note: The query parameter 'newer' is unknown")


def test_a_flood_of_names_makes_a_short_header(api):
    reply = api.get("/v1/jobs", params={f"{n}\r\n" + "😀" * 40: "" for n in range(50)})
    assert warnings_of(reply)[-1].endswith(": 47.")
    assert len(reply.headers["Slda-Warnings"]) < 2000


def test_every_route_reports_it_and_nothing_that_it_takes(api):
    document, reported = ok(api.get("/openapi.json")), []
    for method, template in operations(document):
        reply = send(api, document, method, template, ("query", "colour", None), "red")
        if reply.is_success:
            [warning] = [w for w in warnings_of(reply) if "query parameter" in w]
            assert "'colour'" in warning
            reported.append(template)
        elif reply.status_code == 422:  # these have always refused it
            assert "colour" in reply.text, template
    assert len(reported) > 35
    assert "/v1/models/{model_id}/infer" in reported
