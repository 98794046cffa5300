import math

import pytest

from tests.support.api import ok, problem
from tests.support.models import infer, top_topic, topics, words_of


def test_the_table_of_topics(api, tickets_model):
    table = topics(api, tickets_model, top_n=0)
    assert [topic["topic"] for topic in table] == [0, 1, 2]
    assert [topic["document_share"] for topic in table] == pytest.approx([1 / 3] * 3, abs=0.04)
    assert sum(topic["mean_probability"] for topic in table) == pytest.approx(1)
    for topic in table:
        probabilities = [word["probability"] for word in topic["words"]]
        assert probabilities == sorted(probabilities, reverse=True)
        assert sum(probabilities) == pytest.approx(1, abs=1e-4)
        assert len(probabilities) == topic["n_words"]
        stems = {word[:4] for word in words_of(topic)}
        assert {word[:4] for word in topic["name"].lower().split()} & stems


def test_one_topic_has_log_probabilities(api, tickets_model):
    topic = ok(api.get(f"/v1/models/{tickets_model}/topics/1?top_n=4"))
    assert (topic["model_id"], len(topic["words"])) == (tickets_model, 4)
    for word in topic["words"]:
        assert word["log_probability"] == pytest.approx(math.log(word["probability"]))


def test_relevance_at_weight_zero_ranks_by_lift(api, tickets_model):
    for topic in topics(api, tickets_model, rank="relevance", relevance_weight=0, top_n=0):
        lifts = [word["lift"] for word in topic["words"]]
        assert lifts == pytest.approx(sorted(lifts, reverse=True))


@pytest.mark.parametrize("topic", [-1, 3, 10**30])
def test_a_topic_that_does_not_exist(api, tickets_model, topic):
    assert "0 to 2" in problem(api.get(f"/v1/models/{tickets_model}/topics/{topic}"), 404)["detail"]


def test_a_change_touches_only_its_fields_and_reaches_inference(api, tickets_corpus):
    model_id = api.train(tickets_corpus, 3)
    login = top_topic(api, model_id, "password")
    path, before = f"/v1/models/{model_id}/topics/{login}", topics(api, model_id)
    ok(api.patch(path, json={"name": "=Sign <in>\x00", "hidden": True}))
    changed = ok(api.patch(path, json={"theme": "Accounts"}))
    assert (changed["name"], changed["theme"]) == ("=Sign <in>\x00", "Accounts")
    assert changed["hidden"]
    assert infer(api, model_id, "password")[0]["topics"][0]["name"] == "=Sign <in>\x00"
    ok(api.patch(path, json={"name": None, "theme": None, "hidden": False}))
    assert topics(api, model_id) == before


def test_the_background_is_a_distribution_and_plain_lda_has_none(
    api, tickets_corpus, tickets_model
):
    words = ok(api.get(f"/v1/models/{tickets_model}/background?top_n=0"))["words"]
    assert sum(word["probability"] for word in words) == pytest.approx(1)
    assert words[0]["probability"] > words[-1]["probability"] > 0
    plain = api.train(tickets_corpus, 3, spike_share=0)
    assert ok(api.get(f"/v1/models/{plain}/background"))["words"] == []
    assert infer(api, plain, "refund my parcel")[0]["slab_share"] == pytest.approx(1)
