"""`slda serve --demo`, and the examples of the OpenAPI page against it."""

import json
import re
from collections import Counter, defaultdict

import pytest

from app.server.demo.tickets import SUBJECTS, make_tickets
from tests.support.api import ok
from tests.support.openapi import example_request
from tests.support.processes import SLDA, finished, server

GENERATED_IDS = re.compile(r"\{(batch|search|job|watch|alert)_id\}")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """With words only, as on a machine with no network."""
    with server(tmp_path_factory.mktemp("demo"), "--demo", program=SLDA) as process:
        assert finished(process.client, "/v1/models/demo")["status"] == "succeeded"
        yield process.client


@pytest.fixture(scope="module")
def document(demo):
    return ok(demo.get("/openapi.json"))


@pytest.fixture(scope="module")
def rows(demo):
    reply = demo.get("/v1/models/demo/assignments", params={"format": "jsonl"})
    return [json.loads(line) for line in reply.text.splitlines()]


def down_the_page(document):
    """The operations in the order in which Swagger UI shows them."""
    sections = {tag["name"]: [] for tag in document["tags"]}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            sections[operation["tags"][0]].append((method, path, operation))
    return [entry for section in sections.values() for entry in section]


def example_body(document, path):
    return example_request(document, path, document["paths"][path]["post"])[2]


def test_each_subject_has_a_topic_of_its_own(rows):
    found = defaultdict(Counter)
    for ticket, row in zip(make_tickets(), rows, strict=True):
        if len(ticket.subjects) == 1:
            found[ticket.subjects[0]][row["slda_topic"]] += 1
    main = {subject: topics.most_common(1)[0] for subject, topics in found.items()}
    assert len({topic for topic, _ in main.values()}) == len(SUBJECTS)
    assert min(n / found[subject].total() for subject, (_, n) in main.items()) > 0.75


def test_the_demo_is_marked_as_made_up_and_has_columns_to_explore(demo, rows):
    assert "made up" in ok(demo.get("/v1/corpora/cor_demo"))["name"]
    assert list(rows[0])[:6] == ["id", "date", "text", "channel", "plan", "satisfaction"]
    assert ok(demo.get("/v1/models/demo"))["warnings"][0].startswith("The model was trained on")


def test_one_subject_appears_late_and_scores_follow_the_subject():
    dates, scores = defaultdict(list), defaultdict(list)
    for ticket in make_tickets():
        for subject in ticket.subjects:
            dates[subject].append(ticket.date)
            scores[subject].append(ticket.satisfaction)
    assert [subject for subject in dates if min(dates[subject]).month > 1] == ["app crashes"]
    means = {subject: sum(values) / len(values) for subject, values in scores.items()}
    assert means["missing refund"] + 1 < means["returns"] < means["praise"]


def test_the_uploads_example_can_take_the_place_of_the_demo(demo, document):
    corpus = ok(demo.post("/v1/corpora", json=example_body(document, "/v1/corpora")))
    training = example_body(document, "/v1/models") | {"corpus_id": corpus["id"]}
    model = finished(demo, demo.post("/v1/models", json=training).headers["location"])
    body = example_body(document, "/v1/models/{model_id}/labels")
    [result] = ok(demo.post(f"/v1/models/{model['id']}/labels", json=body))["results"]
    assert result["slab_words"]


def test_every_example_runs_down_the_page(demo, document, rows):
    replies = {}
    for method, template, operation in down_the_page(document):
        if request := example_request(document, template, operation):
            path, query, body = request
            response = demo.request(method, path, params=query, json=body)
            assert response.is_success, (method, path, response.text)
            replies[operation["operationId"]] = response
        else:
            needs_file = template.endswith(("/import", "/codebooks/read"))
            assert method == "delete" or needs_file or GENERATED_IDS.search(template), template
    chain = ["create_corpus", "create_model", "list_topics", "infer", "label_words"]
    assert [name for name in replies if name in chain] == chain
    assert {result["status"] for result in replies["infer"].json()["results"]} == {"ok"}
    assert "parcel" in replies["label_words"].json()["results"][0]["slab_words"]
    assert finished(demo, replies["create_model"].headers["location"])["status"] == "succeeded"


def test_the_docs_page_needs_no_other_host(demo):
    assets = re.findall(r'(?:src|href)="([^"]+)"', demo.get("/docs").text)
    assert len(assets) >= 2
    assert all(asset.startswith("/") and demo.get(asset).is_success for asset in assets)
