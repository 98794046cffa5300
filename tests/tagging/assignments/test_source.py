import pytest

from tests.support.api import ok, problem
from tests.support.exploring import append, csv_rows, download, tagged_rows
from tests.support.models import top_topic
from tests.support.tickets import TICKETS

NEW = {"id": "new", "text": "Refund the invoice", "date": "2025-01-05", "metadata": {"team": "a"}}


@pytest.fixture(scope="module")
def model(api):
    """Tagged again after an append. Batches on other data, and one still queued, came later."""
    corpus = api.upload(TICKETS)
    model = api.train(corpus, 3)
    batches = f"/v1/models/{model}/batches"
    append(api, corpus, [NEW])
    other = api.upload(["parcel"])
    for _ in range(2):
        append(api, other, ["password"])
    for corpus_id in (corpus, other):
        ok(api.post(batches, json={"corpus_id": corpus_id}))
    api.run_jobs()
    append(api, corpus, ["parcel"])
    ok(api.post(batches, json={"corpus_id": corpus}))
    return model


def test_the_latest_download_has_topics_for_the_rows_that_a_batch_tagged(api, model):
    rows = tagged_rows(api, f"/v1/models/{model}", latest=True)
    assert [row["slda_status"] for row in rows] == ["ok"] * 61 + ["not_assigned"]
    assert rows[60]["slda_topic"] == top_topic(api, model, "refund")
    mixes = csv_rows(download(api, f"/v1/models/{model}/doc-topics", latest=True))
    assert mixes[-1]["docname"] == "new"


def test_so_have_its_trends_and_documents(api, model):
    path, topic = f"/v1/models/{model}", top_topic(api, model, "refund")
    for query, group in [("", "2025-01"), ("&column=team", "a")]:
        items = ok(api.get(f"{path}/trends?latest=true{query}"))["items"]
        assert {item["group"]: item["n_documents"] for item in items}[group] == 1
    ranked = ok(api.get(f"{path}/topics/{topic}/documents?latest=true"))["items"]
    assert "new" in [item["id"] for item in ranked]
    similar = ok(api.post(f"{path}/similar", json={"text": NEW["text"], "latest": True}))
    assert similar["items"][0]["id"] == "new"


def test_without_it_the_model_answers_as_trained_and_names_the_option(api, model):
    assert tagged_rows(api, f"/v1/models/{model}")[60]["slda_status"] == "not_assigned"
    reply = ok(api.get(f"/v1/models/{model}/trends?column=team"))
    assert [(item["group"], item["n_documents"]) for item in reply["items"]] == [(None, 60)]
    assert "set `latest` to true" in reply["warnings"][0]
    problem(api.get(f"/v1/models/{model}/trends?column=text"), 422)
