"""`slda serve --demo`, and the examples of the OpenAPI page against it."""

import re

import pytest

from tests.support.api import ok
from tests.support.models import topics, words_of
from tests.support.processes import SLDA, finished, server


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with server(tmp_path_factory.mktemp("demo"), "--demo", program=SLDA) as process:
        assert finished(process.client, "/v1/models/demo")["status"] == "succeeded"
        yield process.client


def first_example(described):
    """The example that Swagger UI fills in, if there is one."""
    if named := described.get("examples"):
        return (next(iter(named.values()))["value"] if isinstance(named, dict) else named[0],)
    return (described["example"],) if "example" in described else ()


def example_request(document, path, operation):
    """None if an id in the path has no example."""
    query, body = {}, None
    for parameter in operation.get("parameters", []):
        example = first_example(parameter) or first_example(parameter["schema"])
        if parameter["in"] == "path" and not example:
            return None
        if parameter["in"] == "path":
            path = path.replace(f"{{{parameter['name']}}}", str(example[0]))
        elif parameter["in"] == "query" and example:
            query[parameter["name"]] = example[0]
    if "requestBody" in operation:
        content = operation["requestBody"]["content"].get("application/json")
        if content is None:
            return None
        name = content["schema"].get("$ref", "").rpartition("/")[2]
        [body] = first_example(content) or first_example(document["components"]["schemas"][name])
    return path, query, body


def test_the_demo_has_readable_topics(demo):
    table = [" ".join(words_of(topic)).lower() for topic in topics(demo, "demo")]
    for theme in (["matrix", "eigenvalue"], ["filter", "frequenc"], ["test", "hypothesis"]):
        assert any(all(word in words for word in theme) for words in table), theme


def test_every_example_runs(demo):
    document, ran = ok(demo.get("/openapi.json")), set()
    for template, operations in document["paths"].items():
        for method, operation in operations.items():
            if request := example_request(document, template, operation):
                path, query, body = request
                response = demo.request(method, path, params=query, json=body)
                assert response.is_success, (method, path, response.text)
                ran.add(operation["operationId"])
    assert {"create_corpus", "create_model", "infer", "label_words", "list_topics"} <= ran


def test_the_docs_page_needs_no_other_host(demo):
    assets = re.findall(r'(?:src|href)="([^"]+)"', demo.get("/docs").text)
    assert len(assets) >= 2
    assert all(asset.startswith("/") and demo.get(asset).is_success for asset in assets)
