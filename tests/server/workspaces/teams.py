"""Two teams on one service, each with one of everything."""

from contextlib import contextmanager

from app.http.access import KeyScope
from app.server.demo.tickets import SUBJECTS, make_tickets
from app.server.keys.service import create_key
from tests.support.api import Api, ok
from tests.support.openapi import example_request, fields_of
from tests.support.operating import bearer
from tests.support.streams import raise_alert

N_TICKETS = 240
KINDS_OF_ID = (
    *("corpus_id", "model_id", "batch_id", "search_id", "job_id", "lineage_id"),
    *("watch_id", "alert_id"),
)
# These are options, or pick a part of what another id has named. A new name goes here or above.
PARTS = {"document_id", "document_ids", "topic", "on_duplicate_id", "with_id"}
# Only a model without a corpus takes these.
ON_AN_IMPORT = {("/v1/models/{model_id}/edits", "body", "corpus_id")}
# A body for each id that lies too deep for an example to reach it.
NESTED = {
    ("/v1/models/{model_id}/edits", "corpus_id"): lambda id: {
        "edits": [{"op": "add_topic", "name": "New", "document_ids": ["T-1001"], "corpus_id": id}]
    },
    ("/v1/models/{model_id}/edits", "model_id"): lambda id: {
        "edits": [{"op": "undo", "model_id": id}]
    },
}


@contextmanager
def member(api, workspace, scope=KeyScope.WRITE):
    with Api(api.url, api.context.within(workspace)) as client:
        client.headers.update(bearer(create_key(api.context.db, "test", scope, workspace)[1]))
        yield client


def furnish(team, word):
    """The ids of what it makes. Its rows are like the demo's, so that the examples suit them."""
    tickets = list(make_tickets())
    documents = [
        {
            "id": f"T-{number}",
            "text": f"{ticket.text} {word}",
            "date": ticket.date.isoformat(),
            "metadata": {n: getattr(ticket, n) for n in ("channel", "plan", "satisfaction")},
        }
        for number, ticket in enumerate(tickets[:: len(tickets) // N_TICKETS], 1001)
    ]
    corpus_id = team.upload(documents, name=word)
    model_id = team.train(corpus_id, len(SUBJECTS), name=word, effort=0.1)
    batch = ok(team.post(f"/v1/models/{model_id}/batches", json={"corpus_id": corpus_id}))
    watched = raise_alert(team, model_id)
    for alias in ("live", word):
        ok(team.put(f"/v1/aliases/{alias}", json={"model_id": model_id}))
    file = team.get(f"/v1/models/{model_id}/export").content
    imported = ok(team.post("/v1/models/import", files={"file": file}))
    search = ok(team.post("/v1/searches", json={"corpus_id": corpus_id, "n_topics": [2, 3]}))
    return {
        "corpus_id": corpus_id,
        "model_id": model_id,
        "lineage_id": model_id,
        "batch_id": batch["id"],
        "search_id": search["id"],
        "job_id": search["job_id"],  # still queued, so that it could be canceled
        "name": word,
        "imported_id": imported["id"],
        **watched,
    }


def slots(document, operation):
    """(place, name, kind) for each id that the operation takes."""
    found = [(p["in"], p["name"]) for p in operation.get("parameters", [])]
    for place, name in found + fields_of(document, operation):
        if kind := next((kind for kind in KINDS_OF_ID if name.endswith(kind)), None):
            yield place, name, kind
        elif (place, name) == ("path", "name"):
            yield place, name, name
        elif place == "path" or name.endswith(("_id", "_ids")):
            assert name in PARTS, f"What does {name} of {operation['operationId']} name?"


def send(team, document, method, template, slot=None, value=None):
    """The operation's example on the team's own things, but for one slot."""
    operation, ids = document["paths"][template][method], team.ids
    place, name, _ = slot or (None, None, None)
    in_path = ids | ({name: value} if place == "path" else {})
    if (template, place, name) in ON_AN_IMPORT:
        in_path["model_id"] = ids["imported_id"]
    request = example_request(document, template, operation, **in_path)
    if request is None:
        assert slot is None or slot[2] is None, f"{template} takes an id, and needs an example"
        file = team.get(f"/v1/models/{ids['model_id']}/export").content
        return team.request(method, template, params=slot and {name: value}, files={"file": file})
    path, query, body = request
    parts = {"query": query, "body": body and dict(body)}
    for own_place, own_name, kind in slots(document, operation):
        if own_name in (parts.get(own_place) or ()):
            parts[own_place][own_name] = ids[kind]
    if place == "nested":
        parts["body"] = NESTED[template, name](value)
    elif place in parts:
        parts[place] = (parts[place] or {}) | {name: value}
    return team.request(method, path, params=query | parts["query"], json=parts["body"])
