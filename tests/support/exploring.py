"""Shorthands for tests of what is done with a trained model."""

import csv
import io
import json

import numpy as np

from tests.support.api import ok
from tests.support.models import infer
from tests.support.tickets import THEMES, TICKETS


def download(api, path, **query):
    response = api.get(path, params=query)
    assert response.status_code == 200, response.text
    return response


def csv_rows(response, delimiter=","):
    text = response.content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter))


def tagged_rows(api, path, **query):
    """The assignments of the model or batch at `path`."""
    response = download(api, f"{path}/assignments", format="jsonl", **query)
    return [json.loads(line) for line in response.text.splitlines()]


def has_tag(rows, topic):
    return np.array([any(tag["topic"] == topic for tag in row["slda_tags"]) for row in rows])


def append(api, corpus_id, documents):
    body = {"documents": documents, "on_duplicate_id": "replace"}
    ok(api.post(f"/v1/corpora/{corpus_id}/documents", json=body))


def mixes(api, model_id, texts):
    """Each text's probabilities, in the order of the topics."""
    results = infer(api, model_id, *texts, top_n=0)
    by_topic = (sorted(result["topics"], key=lambda t: t["topic"]) for result in results)
    return [[topic["probability"] for topic in topics] for topics in by_topic]


def imported_copy(api, model_id):
    file = download(api, f"/v1/models/{model_id}/export").content
    return ok(api.post("/v1/models/import", files={"file": ("model.slda", file)}), 201)["id"]


def with_unsure_tags(api):
    """A model of tickets, a few of them on all three themes, and by id what /infer says of each."""
    mixed = [
        {"id": f"mixed-{n}", "text": " ".join(texts), "metadata": {"theme": "mixed"}}
        for n, texts in enumerate(zip(*(texts[:4] for texts in THEMES.values()), strict=True))
    ]
    rows = [*TICKETS, *mixed]
    model = api.train(api.upload([{"id": "blank", "text": ""}, *rows]), 3)
    body = {"documents": [{"id": row["id"], "text": row["text"]} for row in rows]}
    results = ok(api.post(f"/v1/models/{model}/infer", json=body))["results"]
    return model, {result["id"]: result for result in results}
