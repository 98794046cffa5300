import random
from types import SimpleNamespace

import pytest

from app.text.language.stop_words import stop_list
from tests.support.api import ok, problem
from tests.support.exploring import append, imported_copy, tagged_rows
from tests.support.models import infer, top_topic, topics, words_of
from tests.support.tickets import THEMES, TICKETS, VOUCHER_TICKETS

LABELS = [
    {"name": "First", "theme": "Accounts", "hidden": False},
    {"name": "Second", "theme": "Accounts", "hidden": True},
    {"name": "Third", "theme": None, "hidden": False},
]


def answers(api, model):
    return infer(api, model, "refund my voucher", "password"), topics(api, model)


def top_topics(api, model):
    return [row["slda_topic"] for row in tagged_rows(api, f"/v1/models/{model}")]


def labels_of(api, model):
    return [{name: topic[name] for name in LABELS[0]} for topic in topics(api, model)]


@pytest.fixture(scope="module")
def old(api):
    """A model of the tickets with its topics named, whose corpus has since gained vouchers."""
    corpus = api.upload(TICKETS)
    model = api.train(corpus, 3)
    for topic, label in enumerate(LABELS):
        ok(api.patch(f"/v1/models/{model}/topics/{topic}", json=label))
    append(api, corpus, VOUCHER_TICKETS)
    return SimpleNamespace(id=model, corpus=corpus, answers=answers(api, model))


@pytest.fixture(scope="module")
def grown(api, old):
    return api.train(old.corpus, 4, base_model_id=old.id, seed=5)


def test_topics_keep_their_numbers_names_themes_and_hidden_flags(api, old, grown):
    assert labels_of(api, grown)[:3] == LABELS
    assert top_topics(api, grown)[:60] == top_topics(api, old.id)[:60]


def test_new_words_are_learned_and_form_the_added_topic(api, old, grown):
    assert infer(api, old.id, "voucher")[0]["status"] == "no_known_words"
    assert top_topics(api, grown)[60:] == [3] * 20
    added = topics(api, grown)[3]
    assert {"voucher", "coupon"} <= set(words_of(added))
    assert {*added["name"].lower().split()} - stop_list("en") <= {
        *" ".join(words_of(added)).lower().split()
    }


def test_similarity_shows_the_topic_that_drifted(api, old, grown):
    *kept, added = (topic["similarity_to_base"] for topic in topics(api, grown))
    assert min(kept) > 0.9 and added is None

    pairs = zip(THEMES["billing"], VOUCHER_TICKETS, strict=True)
    mixed = [f"{billing} {voucher['text']}" for billing, voucher in pairs]
    drifted = api.train(api.upload([*TICKETS[20:], *mixed]), None, base_model_id=old.id)
    similarities = [topic["similarity_to_base"] for topic in topics(api, drifted)]
    billing = similarities.pop(top_topic(api, old.id, "refund"))
    assert billing < 0.9 < min(similarities)


def test_the_old_model_is_unchanged_and_an_alias_goes_both_ways(api, old, grown):
    for model, status in [(old.id, "no_known_words"), (grown, "ok"), (old.id, "no_known_words")]:
        ok(api.put("/v1/aliases/live", json={"model_id": model}))
        assert infer(api, "live", "voucher")[0]["status"] == status
    assert answers(api, "live") == old.answers


def test_an_imported_model_retrains_on_a_corpus_of_new_text_alone(api, old):
    base = imported_copy(api, old.id)
    model = api.train(api.upload(VOUCHER_TICKETS), 4, base_model_id=base)
    assert labels_of(api, model)[:3] == LABELS
    for word in ("refund", "password", "parcel"):
        assert top_topic(api, model, word) == top_topic(api, old.id, word)
    assert infer(api, model, "voucher")[0]["status"] == "ok"


def test_a_retraining_cannot_drop_topics(api, old):
    body = {"corpus_id": old.corpus, "n_topics": 2, "base_model_id": old.id}
    assert problem(api.post("/v1/models", json=body), 422)["field"] == "n_topics"


def test_with_a_fifth_more_news_nine_in_ten_documents_keep_their_topic(sqlite_api, corpus_rows):
    api, texts = sqlite_api, [row["text"] for row in corpus_rows("bbc")]
    random.Random(0).shuffle(texts)
    n_old = round(len(texts) / 1.2)
    corpus = api.upload(texts[:n_old])
    base = api.train(corpus, 20)
    body = {"documents": texts[n_old:], "on_repeated_row": "add"}  # Some stories are there twice.
    ok(api.post(f"/v1/corpora/{corpus}/documents", json=body))
    retrained = api.train(corpus, 20, base_model_id=base, seed=1)
    pairs = zip(top_topics(api, base)[:n_old], top_topics(api, retrained), strict=False)
    kept = sum(before == after for before, after in pairs) / n_old
    print(f"{kept:.1%} keep their top topic")
    assert kept >= 0.9


@pytest.mark.slow
def test_a_new_stop_word_leaves_its_topic_and_a_name_that_no_person_chose(sqlite_api):
    api = sqlite_api
    rows = [f"{text} Use the gold card." for text in THEMES["billing"]]
    corpus = api.upload([*rows, *THEMES["login"], *THEMES["delivery"]])
    first = api.train(corpus, 3, preprocessing={"strip_boilerplate": False})
    billing, login = (top_topic(api, first, word) for word in ("refund", "password"))
    ok(api.patch(f"/v1/models/{first}/topics/{login}", json={"name": "My password"}))
    base = api.train(corpus, 3, base_model_id=first)
    before = topics(api, base)
    assert "gold card" in words_of(before[billing]) and "card" in before[billing]["name"].lower()

    stopped = {"extra_stop_words": ["Cards", "password"]}
    after = topics(api, api.train(corpus, 3, base_model_id=base, preprocessing=stopped), top_n=0)
    shown = " ".join([after[billing]["name"], *(w for topic in after for w in words_of(topic))])
    assert "card" not in shown and "password" not in shown and "gold" in shown
    assert [t["name"] for t in after if t["topic"] != billing] == [
        t["name"] for t in before if t["topic"] != billing
    ]
