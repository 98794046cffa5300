import json
import re

import pytest

from app.text.count.passages import passage_hashes
from app.text.pipeline import TextPipeline
from tests.text.support import SIGNATURES, TEXTS, kinds, known, learn, signed

# As an upgraded file holds it. It must load, and answer as below, for ever.
VERSION_1 = {
    "version": 1,
    "settings": {
        "language": "en",
        "stem": True,
        "stop_words": ["my", "the"],
        "extra_stop_words": ["week"],
        "phrases": True,
        "strip_boilerplate": True,
        "min_df": 1,
        "max_df": 1.0,
        "max_vocabulary": 50000,
    },
    "verbatim": False,
    "words": ["card", "credit card", "mice"],
    "stems": {"card": 0, "credit": -2, "mouse": 2, "week": -1},
    "forms": {"card": "card", "credit": "credit", "mice": "mouse", "week": "week"},
    "phrases": [{"stems": ["credit", "card"], "word": 1}],
    "boilerplate": [-5259650916548719380],  # "Sent from my phone"
}


def load(**changes):
    return TextPipeline.from_json(json.dumps(VERSION_1 | changes).encode())


def test_version_1():
    text = "The credit-cards and Mice, 2 weeks' credit x. Sent from my phone"
    assert kinds(load(), text) == [
        ("The", "stop"),
        ("credit-cards", "known"),
        ("and", "unknown"),  # the stored stop list rules, not today's
        ("Mice", "known"),  # and so does the stored stem
        ("2", "ignored"),
        ("weeks", "stop"),
        ("credit", "unknown"),
        ("x", "stop"),
        *[(word, "ignored") for word in ("Sent", "from", "my", "phone")],
    ]
    assert known(load(), text) == ["credit card", "mice"]


def test_a_passage_keeps_its_hash():
    # Stored models hold this number, so it must never move.
    assert passage_hashes([["sent", "from", "my", "phone"]]) == VERSION_1["boilerplate"]
    assert json.loads(load().to_json()) == VERSION_1


def test_nothing_stored_spells_out_a_text():
    stored = learn(signed(TEXTS)).pipeline.to_json().decode()
    assert not re.search("(?i)northwind|harbour|confidential|iphone", stored)
    for table in "stems", "forms":
        assert list(json.loads(stored)[table]) == sorted(json.loads(stored)[table])


def test_the_boilerplate_that_texts_hold():
    pipeline = learn(signed(TEXTS)).pipeline
    others = [text for text in signed(TEXTS) if "Northwind" not in text]
    assert pipeline.boilerplate_in(signed(TEXTS)) == set(pipeline.stored.boilerplate)
    only_theirs = set(pipeline.stored.boilerplate) - pipeline.boilerplate_in(others)
    assert only_theirs
    assert only_theirs == pipeline.boilerplate_in([SIGNATURES[0]])


def test_retraining_from_version_1_keeps_its_words_and_their_ids():
    pipeline = learn(["credit card working", "my mice, the card"], base=load()).pipeline
    assert pipeline.words == [*VERSION_1["words"], "working"]
    assert [token.words for token in pipeline.tokens("credit cards, mice")] == [(1,), (2,)]


def test_round_trip():
    pipeline = learn(signed(TEXTS)).pipeline
    loaded = TextPipeline.from_json(pipeline.to_json())
    assert loaded.to_json() == pipeline.to_json()
    assert list(map(loaded.tokens, signed(TEXTS))) == list(map(pipeline.tokens, signed(TEXTS)))


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"version": 99}, "unknown version"),
        ({"words": ["card", "card", "mice"]}, "twice"),
        ({"words": ["card", "a\0", "mice"]}, "words.1"),
        ({"words": ["card"]}, "past the last word"),
        ({"stems": {"card": -3}}, "stems.card"),
        ({"forms": {"cats": "cat"}}, "not listed"),
        ({"phrases": [{"stems": ["card"], "word": 0}]}, "phrases.0.stems"),
        ({"boilerplate": [2**63]}, "boilerplate.0"),
        ({"settings": {"language": "en"}}, "settings lack stem"),
        ({"settings": VERSION_1["settings"] | {"stop_words": True}}, "not a list"),
        ({"negations": [{"of": 0, "word": 3}]}, "past the last word"),
        ({"more": 1}, "more"),
    ],
)
def test_faults_are_named(changes, fault):
    with pytest.raises(ValueError, match=fault):
        load(**changes)


@pytest.mark.parametrize("data", [b"", b"[]", b"\xff", b"[" * 10_000, b'{"version": 1'])
def test_foreign_data(data):
    with pytest.raises(ValueError, match="text processing is invalid"):
        TextPipeline.from_json(data)


def test_version_1_keeps_its_rules():
    text = "[b]C++ Wi-Fi\nRegards,\nBo"
    pipeline = load()
    assert [word for word, _ in kinds(pipeline, text)] == ["b", "C", "Wi", "Fi", "Regards", "Bo"]
    assert pipeline.count([text, "none"]).n_tokens.tolist() == [4, 1]
