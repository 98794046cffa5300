import json

from tests.support.api import ok, problem


def post_edits(api, model_id, *edits, **fields):
    return api.post(f"/v1/models/{model_id}/edits", json={"edits": edits, **fields})


def _make_current(api, model_id):
    if ok(api.get(f"/v1/models/{model_id}"))["superseded"]:
        ok(api.post(f"/v1/models/{model_id}/restore"))


def edit(api, model_id, *edits, **fields):
    """The id of a new version, which has succeeded. It branches if `model_id` is not current."""
    _make_current(api, model_id)
    made = ok(post_edits(api, model_id, *edits, **fields), 202)
    api.run_jobs()
    model = ok(api.get(f"/v1/models/{made['id']}"))
    assert model["status"] == "succeeded", model["error"]
    return model["id"]


def refusal(api, model_id, *edits, status=422, **fields):
    _make_current(api, model_id)
    return problem(post_edits(api, model_id, *edits, **fields), status)


def merge(*topics):
    return {"op": "merge", "topics": topics}


def assign(topic, *document_ids):
    return {"op": "assign", "topic": topic, "document_ids": document_ids}


def tag(topic, *document_ids):
    return assign(topic, *document_ids) | {"op": "tag"}


def untag(topic, *document_ids):
    return assign(topic, *document_ids) | {"op": "untag"}


def tone(topic, sentiment, *document_ids):
    return assign(topic, *document_ids) | {"op": "set_sentiment", "sentiment": sentiment}


def undo(model_id):
    return {"op": "undo", "model_id": model_id}


def rows(api, owner_id, collection="models"):
    """The exported rows, by id."""
    reply = api.get(f"/v1/{collection}/{owner_id}/assignments?format=jsonl&with_id=true")
    assert reply.is_success, reply.text
    return {row["id"]: row for row in map(json.loads, reply.text.splitlines())}


def tags(api, owner_id, collection="models"):
    return {name: row["slda_topic"] for name, row in rows(api, owner_id, collection).items()}


def imported(api, model_id):
    data = api.get(f"/v1/models/{model_id}/export").content
    return ok(api.post("/v1/models/import", files={"file": data}), 201)["id"]
