"""A mistyped query parameter is refused, on every route of the API."""

import re

from tests.support.api import ok, problem


def test_the_meant_name_is_offered(sqlite_api):
    reply = sqlite_api.get("/v1/jobs", params={"kind": "train", "limt": 1})
    refusal = problem(reply, 422, "invalid_request")
    assert "'limt' is unknown. Did you mean `limit`?" in refusal["detail"]
    assert refusal["field"] == "limt"
    assert set(refusal["choices"]) == {"status", "kind", "limit", "cursor"}


def test_pages_and_probes_ignore_theirs(sqlite_api):
    for path in ("/", "/docs", "/healthz", "/metrics"):
        assert sqlite_api.get(path, params={"utm_source": "mail"}).status_code == 200


def test_every_route_refuses_it_and_offers_what_its_documentation_lists(sqlite_api):
    paths = ok(sqlite_api.get("/openapi.json"))["paths"]
    assert "/v1/models/{model_id}/infer" in paths
    for template in filter(lambda path: path.startswith("/v1/"), paths):
        for method, entry in paths[template].items():
            path = re.sub(r"\{\w+\}", "0", template)
            refusal = problem(sqlite_api.request(method, path, params={"colour": "red"}), 422)
            listed = {each["name"] for each in entry.get("parameters", []) if each["in"] == "query"}
            assert (refusal["field"], set(refusal["choices"])) == ("colour", listed), template
