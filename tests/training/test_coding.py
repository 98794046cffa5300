"""Learning several tags from rows that people coded."""

import random

import pytest

from tests.support.api import ok
from tests.support.edits import imported
from tests.support.models import infer, topics, words_of
from tests.training.test_passages import SUBJECTS

CODES = {"bed": "A1", "staff": "A2", "breakfast": "A3"}  # Nobody codes the pool or the street.
N_CODED, ODD = 80, 3


def clause(draw, subject):
    """Varied enough that none is dropped as boilerplate."""
    words = draw.sample(SUBJECTS[subject].split(), 3)
    one, other = draw.choices(["the", "our", "their", "that", "this", "some", "my"], k=2)
    return f"{one} {words[0]} with {other} {words[1]} had {words[2]}"


@pytest.fixture(scope="module")
def said():
    draw = random.Random(0)
    each = [draw.sample(list(SUBJECTS), 3) for _ in range(240)]
    return [{subject: clause(draw, subject) for subject in some} for some in each]


def codes_of(subjects):
    return {CODES[subject] for subject in subjects if subject in CODES}


@pytest.fixture(scope="module")
def corpus(sqlite_api, said):
    cells = [codes_of(each) for each in said[:N_CODED]]
    cells[ODD] = set(CODES.values()) - cells[ODD] or {"A1"}
    documents = [{"id": str(n), "text": ". ".join(each.values())} for n, each in enumerate(said)]
    for document, cell in zip(documents, cells, strict=False):
        document["metadata"] = {"codes": "; ".join(sorted(cell))}
    return sqlite_api.upload(documents), cells


@pytest.fixture(scope="module")
def model(sqlite_api, corpus):
    return sqlite_api.train(corpus[0], None, label_column="codes")


@pytest.fixture(scope="module")
def tagged(sqlite_api, model):
    listed = ok(sqlite_api.get(f"/v1/models/{model}/documents", params={"limit": 1000}))
    return sorted(listed["items"], key=lambda row: int(row["id"]))


def names(row):
    return {tag["name"] for tag in row["tags"]}


def test_other_rows_get_their_codes_in_the_passages_that_earn_them(tagged, said):
    pairs = list(zip(tagged, said, strict=True))[N_CODED:]
    assert sum(names(row) == codes_of(each) for row, each in pairs) > 0.95 * len(pairs)
    for row, each in pairs:
        for subject in each.keys() & CODES.keys():
            (tag,) = (tag for tag in row["tags"] if tag["name"] == CODES[subject])
            (span,) = tag["spans"]
            assert row["text"][span["start"] : span["end"]].strip(".") == each[subject]


def test_coded_rows_keep_exactly_their_codes(tagged, corpus):
    assert [names(row) for row in tagged[:N_CODED]] == corpus[1]
    assert all(tag["confirmed"] and tag["spans"] for row in tagged[:N_CODED] for tag in row["tags"])


def test_a_codes_words_are_those_of_its_passages(sqlite_api, model):
    found = [set(words_of(topic)[:5]) for topic in topics(sqlite_api, model)]
    assert found == [set(SUBJECTS[subject].split()) for subject in CODES]


def test_further_topics_take_what_no_code_does(sqlite_api, corpus):
    model = sqlite_api.train(corpus[0], 5, label_column="codes")
    (result,) = infer(sqlite_api, model, "The pool had towels. The bed had sheets. Such traffic!")
    assert {tag["topic"] for tag in result["tags"]} == {0, 3, 4}


def test_agreement_is_measured_with_the_codes_hidden(sqlite_api, model):
    checked = ok(sqlite_api.get(f"/v1/models/{model}/metrics"))["label_agreement"]
    assert checked["n_labelled"] == N_CODED
    assert [topic["label"] for topic in checked["topics"]] == [*CODES.values()]
    assert all(0.85 < topic["kappa"] < 1 for topic in checked["topics"])  # The odd row is missed.


def test_a_text_gets_one_answer_alone_in_a_batch_and_from_the_file(sqlite_api, model, tagged):
    texts = [row["text"] for row in tagged[-9:]] + ["", "zzz"]
    together = [result["tags"] for result in infer(sqlite_api, model, *texts)]
    copy = imported(sqlite_api, model)
    assert [infer(sqlite_api, copy, text)[0]["tags"] for text in texts] == together
    assert together[-2:] == [[], []]


def test_the_review_asks_about_each_code_in_turn_and_no_coded_row(sqlite_api):
    """Its codes are noise, so that every tag is in doubt."""
    draw = random.Random(1)
    cells = ["; ".join(c for c in "XYZ" if draw.random() < 0.3) for _ in range(60)] + [""] * 90
    documents = [
        {"text": clause(draw, draw.choice([*SUBJECTS])), "metadata": {"codes": cell}}
        for cell in cells
    ]
    model = sqlite_api.train(sqlite_api.upload(documents), None, label_column="codes")
    route = f"/v1/models/{model}/documents"
    queue = ok(sqlite_api.get(route, params={"order": "uncertain", "limit": 1000}))["items"]
    asked = [row["tags"][-1]["name"] for row in queue if row["tags"]]
    assert sorted(asked[:3]) == sorted(asked[3:6]) == ["X", "Y", "Z"]
    assert not any(row["confirmed"] for row in queue)


def test_a_retraining_without_the_column_keeps_what_coded_rows_taught(sqlite_api, corpus, tagged):
    codebook = [{"name": name} for name in CODES.values()]
    base = sqlite_api.train(corpus[0], None, label_column="codes", codebook=codebook)
    rows = tagged[N_CODED:]
    uncoded = sqlite_api.upload([{"text": row["text"]} for row in rows])
    model = sqlite_api.train(uncoded, None, base_model_id=base)
    results = infer(sqlite_api, model, *(row["text"] for row in rows[:40]))
    assert [*map(names, results)] == [*map(names, rows[:40])]
