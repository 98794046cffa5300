from collections import Counter

from tests.support.api import ok
from tests.support.exploring import with_unsure_tags


def test_lists_and_trends_call_unsure_what_infer_does(sqlite_api):
    model, results = with_unsure_tags(sqlite_api)
    route = f"/v1/models/{model}"
    unsure = {
        id: result["topics"][0]["topic"] for id, result in results.items() if result["unsure"]
    }
    assert 0 < len(unsure) < len(results)

    ranked = ok(sqlite_api.get(f"{route}/topics/0/documents", params={"limit": 100}))
    body = {"text": "invoice password parcel", "top_n": 100}
    for reply in (ranked, ok(sqlite_api.post(f"{route}/similar", json=body))):
        assert {hit["id"] for hit in reply["items"] if hit["unsure"]} == set(unsure)

    [group] = ok(sqlite_api.get(f"{route}/trends", params={"by": "all"}))["items"]
    assert group["n_unsure"] == len(unsure)
    by_topic = Counter({share["topic"]: share["n_unsure"] for share in group["topics"]})
    assert by_topic == Counter(unsure.values())
    themes = ok(sqlite_api.get(f"{route}/trends", params={"column": "theme"}))["items"]
    assert {item["group"]: item["n_unsure"] for item in themes}["mixed"] == len(unsure)
