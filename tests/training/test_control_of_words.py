"""The caller's phrases, synonyms and unstemmed words, from the request to the model file."""

from tests.support.api import ok, problem
from tests.support.tickets import TICKETS

LISTS = {"keep_phrases": ["Point of Sale"], "synonyms": {"shipment": ["parcel", "big box"]}}


def test_a_model_its_retraining_and_its_file_obey_the_lists(sqlite_api):
    api = sqlite_api
    corpus = api.upload([*TICKETS, *(f"invoice at the point of sale {n}" for n in range(5))])
    seeds = [{"name": "Delivery", "words": ["Big Box"]}]
    base = api.train(corpus, 3, preprocessing=LISTS, seed_words=seeds)
    assert "'big box'" in ok(api.get(f"/v1/models/{base}"))["warnings"][0]
    added = {"synonyms": {"passcode": ["password"]}, "no_stem": ["invoicing"]}
    model = api.train(corpus, 3, base_model_id=base, preprocessing=added)
    file = api.get(f"/v1/models/{model}/export").content
    route = f"/v1/models/{ok(api.post('/v1/models/import', files={'file': file}))['id']}"

    topics = ok(api.get(f"{route}/topics"))["items"]
    words = [{word["word"] for word in topic["words"]} for topic in topics]
    assert "shipment" in words[0] and "passcode" in set().union(*words)
    assert not {"parcel", "password"} & set().union(*words)
    texts = ["my BIG BOX", "my parcels", "Points of sale, invoicing"]
    first, second, _ = ok(api.post(f"{route}/infer", json={"documents": texts}))["results"]
    assert first["topics"] == second["topics"] and first["topics"][0]["topic"] == 0
    phrase, word = ok(api.post(f"{route}/labels", json={"documents": texts}))["results"][2][
        "tokens"
    ]
    assert (phrase["start"], phrase["end"], word["label"]) == (0, 14, "unknown")

    clash = {"synonyms": {"a": ["box"], "b": ["Box"]}}
    refused = api.post("/v1/models", json={"corpus_id": corpus, "preprocessing": clash})
    assert refused.status_code == 422 and "'Box' is a spelling of both" in refused.text

    for base_id, dropped in (None, "parcel"), (model, "crate"):
        body = {"base_model_id": base_id, "preprocessing": {"drop_inherited": [dropped]}}
        refused = api.post("/v1/models", json={"corpus_id": corpus, "n_topics": 3, **body})
        assert problem(refused, 422)["field"] == "preprocessing.drop_inherited"
