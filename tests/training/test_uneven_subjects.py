"""A form letter, or a subject that is most of the rows, is one topic and swallows no other."""

from collections import Counter
from io import BytesIO
from random import Random
from zipfile import ZipFile

import pytest

from tests.support.api import ok, serve
from tests.support.edits import tags
from tests.support.encoders import write_encoder

SUBJECTS = {
    "heating": "boiler radiator cold thermostat heating pilot pressure valve warm gas",
    "parking": "car permit parking space garage ticket bay gate vehicle towed",
    "noise": "music loud party neighbour night barking drums shouting sleep noise",
    "rent": "rent deposit invoice payment arrears statement fee charge balance refund",
}
LETTER = (
    "I live in {} and urge the council to keep our library open. Children borrow books there, "
    "pensioners read newspapers, and students revise for exams in its quiet rooms. Closing the "
    "branch would harm the whole community, so please vote against the budget proposal. {} {}"
)
TOWNS = ["Ashby", "Bexley", "Corby", "Dover", "Epsom", "Frome", "Goole", "Hythe"]
ENDINGS = ["Think again.", "Protect culture.", "Listen to voters.", "Save reading."]
NAMES = ["Ann", "Bob", "Cleo", "Dev", "Eve", "Finn", "Gus", "Hana"]


def make_rows(**sizes):
    """Each row's id starts with its subject."""
    chance = Random(0)

    def text(subject):
        if subject == "letter":
            return LETTER.format(*map(chance.choice, (TOWNS, ENDINGS, NAMES)))
        return "The {} and the {} of my {} with a {}.".format(
            *chance.sample(SUBJECTS[subject].split(), 4)
        )

    return [{"id": f"{s} {n}", "text": text(s)} for s, size in sizes.items() for n in range(size)]


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    words = " ".join([*SUBJECTS.values(), LETTER.lower()]).split()
    folder = write_encoder(tmp_path_factory.mktemp("encoder") / "flats", words=sorted({*words}))
    with serve(f"sqlite:///{folder.parent}/slda.db", embeddings=[str(folder)]) as api:
        yield api


def topics_of(api, model):
    """Each topic's rows, counted by subject."""
    found = {}
    for name, topic in tags(api, model).items():
        found.setdefault(topic, Counter())[name.split()[0]] += 1
    return found


@pytest.mark.parametrize("embedding", [None, "auto"])
@pytest.mark.parametrize("n_topics", [4, None])
@pytest.mark.parametrize(
    "sizes",
    [
        {"letter": 160, "parking": 35, "noise": 35, "rent": 35},
        {"heating": 280, "parking": 25, "noise": 25, "rent": 20},
    ],
    ids=["letter", "dominant"],
)
def test_each_subject_is_one_topic_with_its_true_count(api, sizes, n_topics, embedding):
    model = api.train(api.upload(make_rows(**sizes)), n_topics, embedding=embedding)
    found = sorted([*counts.items()] for counts in topics_of(api, model).values())
    assert found == [[pair] for pair in sorted(sizes.items())]


def test_tickets_that_teach_as_whole_rows_still_give_their_passages_a_spike(api):
    rows, chance = make_rows(heating=70, parking=70, noise=70, rent=70), Random(1)
    for row in rows:
        second = row["id"].split()[0] if chance.random() < 0.45 else chance.choice([*SUBJECTS])
        words = chance.sample(SUBJECTS[second].split(), 3)
        row["text"] += " Also a {} with {} and {}.".format(*words)
    model = api.train(api.upload(rows), 4, embedding="auto", effort=0.1)
    assert ok(api.get(f"/v1/models/{model}"))["tags_per_row"] == "several"
    exported = api.get(f"/v1/models/{model}/export").content
    assert "spike_weights.bin" in ZipFile(BytesIO(exported)).namelist()


def test_spare_topics_do_not_divide_a_letter_and_its_senders_do_not_name_it(api):
    model = api.train(api.upload(make_rows(letter=160, parking=35, noise=35, rent=35)), 10)
    ((topic, counts),) = [(t, c) for t, c in topics_of(api, model).items() if "letter" in c]
    assert counts == {"letter": 160}
    items = ok(api.get(f"/v1/models/{model}/topics?top_n=50"))["items"]
    (words,) = [item["words"] for item in items if item["topic"] == topic]
    shown = {word for entry in words for word in entry["word"].lower().split()}
    assert "library" in shown and shown.isdisjoint(map(str.lower, TOWNS + NAMES))


@pytest.mark.slow
def test_seeds_and_a_retraining_find_the_letters_topic(api):
    corpus = api.upload(make_rows(letter=160, parking=35, noise=35, rent=35))
    seeds = [
        {"name": "Library", "words": ["library", "books"]},
        {"name": "Cars", "words": ["car", "permit"]},
    ]
    model = api.train(corpus, 4, seed_words=seeds)
    for version in (model, api.train(corpus, None, base_model_id=model)):
        found = topics_of(api, version)
        assert (found[0], found[1]) == ({"letter": 160}, {"parking": 35})


@pytest.mark.slow
def test_the_methods_paragraph_names_a_step_only_if_it_ran(api):
    def steps(**sizes):
        model = api.train(api.upload(make_rows(parking=25, noise=25, rent=20, **sizes)), 4)
        bundle = ZipFile(BytesIO(api.get(f"/v1/models/{model}/bundle").content))
        paragraph = " ".join(bundle.read("methods.txt").decode().split())
        return ["form letter" in paragraph, "one subject held most" in paragraph]

    assert steps(heating=25) == [False, False]
    assert steps(letter=160) == [True, False]
    assert steps(heating=280) == [False, True]
