import json

from tests.support.api import ok, problem


def edit(api, model_id, *edits, **fields):
    """The id of the new version, which has succeeded."""
    made = ok(api.post(f"/v1/models/{model_id}/edits", json={"edits": edits, **fields}), 202)
    api.run_jobs()
    model = ok(api.get(f"/v1/models/{made['id']}"))
    assert model["status"] == "succeeded", model["error"]
    return model["id"]


def refusal(api, model_id, *edits, status=422, **fields):
    return problem(
        api.post(f"/v1/models/{model_id}/edits", json={"edits": edits, **fields}), status
    )


def merge(*topics):
    return {"op": "merge", "topics": topics}


def assign(topic, *document_ids):
    return {"op": "assign", "topic": topic, "document_ids": document_ids}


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
