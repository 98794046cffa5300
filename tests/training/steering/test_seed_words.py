import pytest

from tests.support.api import ok, problem
from tests.support.models import infer, topics, words_of
from tests.support.tickets import THEMES, TICKETS, VOUCHER_TICKETS

SEEDS = {"delivery": ["parcel"], "billing": ["Refunds", "invoice"], "login": ["password"]}


def seed_words(*names):
    return [{"name": name, "words": SEEDS[name]} for name in names]


def n_on_topic(api, model, theme, topic):
    results = infer(api, model, *THEMES[theme])
    return sum(result["topics"][0]["topic"] == topic for result in results)


@pytest.mark.parametrize(
    ("order", "method"),
    [
        (("delivery", "billing", "login"), "collapsed"),
        (("login", "delivery"), "collapsed"),
        (("billing", "login", "delivery"), "vb"),
    ],
)
def test_seeded_topics_keep_their_names_and_positions(api, tickets_corpus, order, method):
    model = api.train(tickets_corpus, 3, seed_words=seed_words(*order), method=method)
    assert [topic["name"] for topic in topics(api, model)][: len(order)] == list(order)
    for topic, theme in enumerate(order):
        assert n_on_topic(api, model, theme, topic) >= 19
    assert not [w for w in ok(api.get(f"/v1/models/{model}"))["warnings"] if "Seed" in w]


def test_unknown_seeds_are_reported_and_the_others_still_anchor(api, tickets_corpus):
    seeds = [
        {"name": "nothing", "words": ["zorblax"]},
        {"name": "login", "words": ["password", "quux"]},
    ]
    model = api.train(tickets_corpus, 3, seed_words=seeds)
    warnings = ok(api.get(f"/v1/models/{model}"))["warnings"]
    none_known, some_known = (warning for warning in warnings if "Seed" in warning)
    assert "'zorblax'" in none_known and "nothing anchors" in none_known
    assert "'quux'" in some_known and "password" not in some_known
    assert "password" in words_of(topics(api, model)[1])


def test_more_seed_lists_than_topics_are_refused(api, tickets_corpus):
    body = {"corpus_id": tickets_corpus, "n_topics": 2, "seed_words": seed_words(*SEEDS)}
    assert problem(api.post("/v1/models", json=body), 422)["field"] == "seed_words"


@pytest.mark.slow
def test_on_a_retraining_a_list_joins_the_topic_of_its_name_or_is_added(sqlite_api):
    api = sqlite_api
    base = api.train(api.upload(TICKETS), 3, seed_words=seed_words("delivery", "login"))
    ok(api.patch(f"/v1/models/{base}/topics/2", json={"name": "Money"}))
    seeds = [{"name": "Gifts", "words": ["voucher"]}, {"name": "MONEY ", "words": ["invoice"]}]
    corpus = api.upload([*TICKETS, *VOUCHER_TICKETS])
    model = api.train(corpus, None, base_model_id=base, seed_words=seeds)
    ok(api.patch(f"/v1/models/{model}/topics/3", json={"name": "Coupons"}))
    for again in ({}, {"seed_words": seeds, "n_topics": 4}):
        retrained = api.train(corpus, **{"n_topics": None, "base_model_id": model} | again)
        found = topics(api, retrained)
        assert [topic["name"] for topic in found] == ["delivery", "login", "Money", "Coupons"]
        assert "voucher" in words_of(found[3])[:5]
        assert n_on_topic(api, retrained, "delivery", 0) >= 19


def test_seeds_that_wander_are_reported_and_name_nothing(sqlite_api, corpus_rows):
    """In these articles, "defense" and "goal" are words of politics."""
    api = sqlite_api
    seeds = [
        {"name": "Football", "words": ["goal", "defense"]},
        {"name": "Wall Street", "words": ["market", "shares", "prices"]},
    ]
    corpus = api.upload([row["text"] for row in corpus_rows("ap")[:400]])
    model = api.train(corpus, 12, seed_words=seeds, effort=0.3)
    names = [topic["name"] for topic in topics(api, model)]
    (warning,) = (w for w in ok(api.get(f"/v1/models/{model}"))["warnings"] if "not hold" in w)
    assert "'Football'" in warning and "Football" not in names and names[1] == "Wall Street"
