"""Every list and object of every JSON body in the OpenAPI document, with far too much in it."""

import json
import re

import pytest

from app.core.errors import Problem
from app.core.limits import Limits, check_values
from tests.support.api import ok, problem, serve
from tests.support.databases import empty_database
from tests.support.memory import MB, traced
from tests.support.tickets import TICKETS

MOST = 12_000
JSON = {"Content-Type": "application/json"}
HOLE = "<hole>"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with (
        empty_database("sqlite", tmp_path_factory.mktemp("api")) as url,
        serve(url, max_json_values=MOST) as api,
    ):
        yield api


@pytest.fixture(scope="module")
def places(service):
    """Each as its method, path, kind, and a body with `HOLE` in that place."""
    document = ok(service.get("/openapi.json"))
    corpus_id = service.upload(TICKETS)

    def holes(schema):
        if "$ref" in schema:
            schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        for choice in schema.get("anyOf", []) + schema.get("oneOf", []):
            yield from holes(choice)
        if schema.get("type") in ("array", "object"):
            yield schema["type"], HOLE
        for kind, inner in holes(schema["items"]) if "items" in schema else ():
            yield kind, [inner]
        fields = dict(schema.get("properties", {}))
        tags = {name: field["const"] for name, field in fields.items() if "const" in field}
        if isinstance(schema.get("additionalProperties"), dict):
            fields["key"] = schema["additionalProperties"]
        for name, field in fields.items():
            yield from ((kind, tags | {name: inner}) for kind, inner in holes(field))

    return {
        (method, re.sub(r"{\w+}", corpus_id, path), kind, json.dumps(body))
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
        if (content := operation.get("requestBody", {}).get("content", {}).get("application/json"))
        for kind, body in holes(content["schema"])
    }


def filled(body, kind, n_items, item):
    if kind == "array":
        return body.replace(f'"{HOLE}"', f"[{','.join([item] * n_items)}]").encode()
    fields = ",".join(f'"{number:x}":{item}' for number in range(n_items))
    return body.replace(f'"{HOLE}"', f"{{{fields}}}").encode()


def is_streamed(path):
    return re.fullmatch(r"/v1/corpora(/\w+/documents)?", path)


def test_the_places_reach_into_nested_lists(places):
    bodies = {body for *_, body in places}
    assert {'{"documents": [{"tokens": "<hole>"}]}', '{"seed_words": "<hole>"}'} <= bodies


@pytest.mark.slow
def test_too_many_values_are_refused_before_they_are_parsed(service, places):
    for method, path, kind, body in sorted(places):
        if is_streamed(path) and body.count("{") < 2:
            continue  # an upload may have millions of documents, which it reads one at a time
        # An upload parses its first half megabyte as it arrives. Parsed, an item takes 200 bytes.
        n_items, most_bytes = (200_000, 16 * MB) if is_streamed(path) else (30_000, 3 * MB)
        raw = filled(body, kind, n_items, '{"a":1}')
        reply, peak = traced(lambda: service.request(method, path, content=raw, headers=JSON))  # noqa: B023
        assert "SLDA_MAX_JSON_VALUES" in problem(reply, 413)["detail"], (path, body)
        assert peak < most_bytes, (path, body)


def test_below_the_limit_faults_do_not_flood(service, places):
    for method, path, kind, body in sorted(places):
        raw = filled(body, kind, MOST // 4, "[]")
        refusal = service.request(method, path, content=raw, headers=JSON)
        if not refusal.is_success:  # metadata takes anything
            assert not re.search(r"And \d\d+ more", refusal.json()["detail"]), (path, body)
            assert refusal.status_code < 500


def test_documents_are_counted_before_they_are_validated(service):
    refusal = service.post("/v1/models/any/infer", json={"documents": [404] * 10_001})
    assert "10,001" in problem(refusal, 413)["detail"]


@pytest.mark.parametrize(
    ("within", "over"),
    [
        ([1] * 5, [1] * 6),
        ([[[[[1]]]]], [[[[[[1]]]]]]),
        (["a\\", '",,,,[{', "\\\\", ",", ","], ["a\\", '"', "\\\\", "", "", ""]),
        ({"tokens": ["a,"] * 15}, {"tokens": ["a,"] * 16}),
        ({"tokens": ["a", "b"], "x": [1, 2, 3]}, {"tokens": [1] * 8}),
    ],
)
def test_values_are_counted_outside_strings_and_tokens(within, over):
    limits = Limits(max_json_values=5)
    check_values(json.dumps(within).encode(), limits, "it")
    with pytest.raises(Problem, match="SLDA_MAX_JSON_VALUES"):
        check_values(json.dumps(over).encode(), limits, "it")
