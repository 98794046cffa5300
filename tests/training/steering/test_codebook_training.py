"""A codebook steers a training, with or without coded rows."""

import random

import pytest

from tests.support.api import ok, problem
from tests.support.models import infer, topics
from tests.support.tickets import THEMES, TICKETS
from tests.training.steering.test_label_column import coded, n_right, tags

CODES = [
    {"name": "Parcel delivery", "theme": "Orders"},
    {"name": "B7", "description": "Payments, invoices and refunds", "theme": "Orders"},
    {"name": "B8", "examples": ["The password of my account", "A login error"]},
]
NAMES = {"delivery": "Parcel delivery", "billing": "B7", "login": "B8"}


@pytest.fixture(scope="module")
def tickets(sqlite_api):
    return sqlite_api.upload(TICKETS)


def test_a_name_a_description_or_examples_are_enough_for_one_tag(sqlite_api, tickets):
    model = sqlite_api.train(tickets, None, codebook=CODES)
    found = [(topic["name"], topic["theme"]) for topic in topics(sqlite_api, model)]
    assert found == [(code["name"], code.get("theme")) for code in CODES]
    assert n_right(tags(sqlite_api, model), NAMES) >= 57
    assert ok(sqlite_api.get(f"/v1/models/{model}"))["n_labelled_documents"] is None
    assert not any(r["tags"][0]["confirmed"] for r in infer(sqlite_api, model, *THEMES["login"]))

    again = sqlite_api.train(tickets, None, base_model_id=model)
    assert n_right(tags(sqlite_api, again), NAMES) >= 57


def test_a_code_that_no_row_has_is_learned_beside_the_labels(sqlite_api):
    rows = coded(names={"billing": "b7", "login": "B8"})
    codes = [{"name": name} for name in NAMES.values()]
    model = sqlite_api.train(sqlite_api.upload(rows), None, codebook=codes, label_column="Code")
    assert n_right(tags(sqlite_api, model), NAMES) >= 57


def test_several_codes_are_tagged_and_the_rest_is_found_freely(sqlite_api):
    draw = random.Random(0)
    pairs = [draw.sample(list(THEMES), 2) for _ in range(60)]
    texts = [" ".join(draw.choice(THEMES[theme]) for theme in pair) for pair in pairs]
    options = {"tags_per_row": "several", "preprocessing": {"strip_boilerplate": False}}
    model = sqlite_api.train(sqlite_api.upload(texts), 3, codebook=CODES[:2], **options)
    found = [{tag["topic"] for tag in row["tags"]} for row in infer(sqlite_api, model, *texts)]
    for topic, theme in enumerate(NAMES):
        # With words only, a name reaches little further than the rows that have its words.
        tagged = [pair for pair, its in zip(pairs, found, strict=True) if topic in its]
        assert all(theme in pair for pair in tagged)
        assert 2 * len(tagged) > sum(theme in pair for pair in pairs)


def test_a_code_that_says_nothing_is_named_in_a_warning(sqlite_api, tickets):
    model = sqlite_api.train(tickets, None, codebook=[*CODES, {"name": "Z9"}], effort=0.1)
    told = ok(sqlite_api.get(f"/v1/models/{model}"))["warning_details"]
    assert [each["labels"] for each in told if each["code"] == "labels_without_words"] == [["Z9"]]


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"codebook": CODES, "n_topics": 2}, "there are 3 codes"),
        ({"codebook": [{"name": "Price"}, {"name": "price"}]}, "two codes are called"),
        ({"codebook": [{"name": " "}]}, "blank"),
    ],
)
def test_an_unusable_codebook_is_refused(sqlite_api, tickets, asked, said):
    reply = sqlite_api.post("/v1/models", json={"corpus_id": tickets} | asked)
    assert said in problem(reply, 422)["detail"]


def test_seeds_of_a_small_subject_tag_only_its_rows_among_several(sqlite_api):
    draw = random.Random(0)
    texts = [" ".join(draw.choice(its) for its in THEMES.values()) for _ in range(60)]
    rare = ["Gift voucher expired.", "Voucher coupon unused.", "Gift coupon voucher refused."]
    texts[:6] = [f"{text} {rare[n % 3]}" for n, text in enumerate(texts[:6])]
    seeds = [{"name": "Gifts", "words": ["voucher", "coupon"]}]
    options = {"tags_per_row": "several", "preprocessing": {"strip_boilerplate": False}}
    corpus = sqlite_api.upload(texts)
    first = sqlite_api.train(corpus, 3, seed_words=seeds, **options)
    for model in (first, sqlite_api.train(corpus, None, base_model_id=first)):
        found = [{tag["topic"] for tag in row["tags"]} for row in infer(sqlite_api, model, *texts)]
        assert [n for n, its in enumerate(found) if 0 in its] == list(range(6))
        assert topics(sqlite_api, model)[0]["name"] == "Gifts"
