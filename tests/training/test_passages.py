"""Training on the passages of rows that speak of several things."""

import random
from io import BytesIO
from zipfile import ZipFile

import pytest

from tests.support.api import ok
from tests.support.models import infer, labels

SUBJECTS = {
    "bed": "bed pillow mattress blanket sheets",
    "staff": "staff reception waiter porter manager",
    "breakfast": "breakfast coffee eggs toast juice",
    "pool": "pool sauna towels swimming deck",
    "street": "street traffic noise sirens trucks",
}


def clause(draw, subject):
    return "the {} and {} had {}".format(*draw.sample(SUBJECTS[subject].split(), 3))


def reviews(n_rows, n_subjects):
    draw = random.Random(0)
    each = (draw.sample(list(SUBJECTS), n_subjects) for _ in range(n_rows))
    return [". ".join(clause(draw, subject) for subject in some) + "." for some in each]


@pytest.fixture(scope="module")
def corpus(sqlite_api):
    return sqlite_api.upload([{"text": text} for text in reviews(300, 3)])


@pytest.fixture(scope="module")
def model(sqlite_api, corpus):
    return sqlite_api.train(corpus, 5, tags_per_row="several")


def test_topics_are_what_passages_speak_of(sqlite_api, model):
    shown = ok(sqlite_api.get(f"/v1/models/{model}"))
    assert shown["tags_per_row"] == "several"
    assert shown["n_training_documents"] + shown["n_held_out_documents"] == 300
    topics = ok(sqlite_api.get(f"/v1/models/{model}/topics"))["items"]
    found = {frozenset(word["word"] for word in topic["words"][:5]) for topic in topics}
    assert found == {frozenset(words.split()) for words in SUBJECTS.values()}


def test_a_retraining_reads_passages_as_its_base_did(sqlite_api, corpus, model):
    again = sqlite_api.train(corpus, 5, base_model_id=model)
    assert ok(sqlite_api.get(f"/v1/models/{again}"))["tags_per_row"] == "several"


def of_one_subject(n_rows):
    draw = random.Random(0)
    each = (draw.choice(list(SUBJECTS)) for _ in range(n_rows))
    return [". ".join(clause(draw, subject) for _ in range(3)) + "." for subject in each]


@pytest.mark.parametrize(
    ("texts", "taken"),
    [
        (of_one_subject(200), "one"),
        (reviews(200, 3), "several"),
        (reviews(200, 1) + reviews(80, 2), "several"),
        ([f"Sorry. {text} Thanks!" for text in reviews(200, 1)], "one"),
    ],
    ids=["as long", "three each", "often two", "polite"],
)
def test_auto_goes_by_ideas_and_not_by_length(sqlite_api, texts, taken):
    model = sqlite_api.train(sqlite_api.upload([{"text": text} for text in texts]), 5)
    shown = ok(sqlite_api.get(f"/v1/models/{model}"))
    assert shown["tags_per_row"] == taken


def test_a_search_shows_what_it_took(sqlite_api, corpus):
    asked = {"corpus_id": corpus, "n_topics": [3, 5], "n_seeds": 1}
    search = ok(sqlite_api.post("/v1/searches", json=asked), 202)
    assert search["tags_per_row"] == "auto"
    sqlite_api.run_jobs()
    search = ok(sqlite_api.get(f"/v1/searches/{search['id']}"))
    assert search["tags_per_row"] == "several"
    assert search["points"][1]["perplexity"] < 15  # Whole rows have 15 words to choose from.


def test_word_labels_agree_with_the_tags_and_their_spans(sqlite_api, model):
    text = "😀 The pillow and mattress had sheets. The coffee and eggs had toast."
    [result] = labels(sqlite_api, model, text, offset_unit="utf16")
    assert result["tags"] == infer(sqlite_api, model, text, offset_unit="utf16")[0]["tags"]
    assert len(result["tags"]) == 2
    for tag in result["tags"]:
        [span] = tag["spans"]
        marked = [token for token in result["tokens"] if token["topic"] == tag["topic"]]
        assert {token["text"] for token in marked} == {*tag["evidence"]} != set()
        assert all(span["start"] <= token["start"] < span["end"] for token in marked)
        [under_it] = labels(sqlite_api, model, text, topic=tag["topic"])
        assert under_it["slab_words"] == [token["text"] for token in marked]


ASIDES = ["Kindly advise", "Reference enclosed", "Happy Friday", "Quick question"]


def test_an_aside_earns_no_tag(sqlite_api):
    draw = random.Random(1)
    long = (text.replace(". the", " with") for text in of_one_subject(300))
    texts = [f"{text} {draw.choice(ASIDES)} {draw.choice(['now', 'too'])}." for text in long]
    corpus = sqlite_api.upload([{"text": text} for text in texts])
    model = sqlite_api.train(corpus, 5, tags_per_row="several")
    text = "The pillow and mattress had sheets. Kindly advise. The sauna and pool had towels."
    (tagged,) = infer(sqlite_api, model, text)
    spans = [text[s["start"] : s["end"]] for tag in tagged["tags"] for s in tag["spans"]]
    assert sorted(spans) == text.replace(" Kindly advise. ", "|").split("|")
    assert {t["topic"] for t in tagged["topics"][:2]} == {t["topic"] for t in tagged["tags"]}
    assert infer(sqlite_api, model, *texts[:20], text)[-1]["tags"] == tagged["tags"]


def test_a_long_text_has_the_topics_that_it_dwells_on(sqlite_api, model):
    draw = random.Random(2)
    parts = [("bed", 400), ("pool", 20), ("street", 300)]
    text = " ".join(f"{clause(draw, subject)}." for subject, n in parts for _ in range(n))
    (tagged,) = infer(sqlite_api, model, text)
    assert len(tagged["tags"]) == 2
    assert max(s["end"] for tag in tagged["tags"] for s in tag["spans"]) == len(text)


def test_the_sampler_alone_finds_the_topics_of_long_documents(sqlite_api):
    draw = random.Random(3)
    parts = (draw.sample(list(SUBJECTS), 2) for _ in range(20))
    texts = [" ".join(f"{clause(draw, s)}." for s in two for _ in range(200)) for two in parts]
    corpus = sqlite_api.upload([{"text": text} for text in texts])
    options = {"strip_boilerplate": False, "phrases": False}
    model = sqlite_api.train(corpus, 5, tags_per_row="several", preprocessing=options, effort=0.3)
    assert [len(each["tags"]) for each in infer(sqlite_api, model, *texts)] == [2] * 20
    exported = sqlite_api.get(f"/v1/models/{model}/export").content
    assert "main_topics.json" not in ZipFile(BytesIO(exported)).namelist()


def test_rows_that_mostly_keep_to_one_subject_get_no_stray_tags(sqlite_api):
    texts = of_one_subject(170) + reviews(130, 2)
    corpus = sqlite_api.upload([{"text": text} for text in texts])
    # These sentences recur word for word, as a signature does.
    model = sqlite_api.train(corpus, 5, preprocessing={"strip_boilerplate": False})
    n_tags = [len(each["tags"]) for each in infer(sqlite_api, model, *texts[150:190])]
    assert n_tags == [1] * 20 + [2] * 20
