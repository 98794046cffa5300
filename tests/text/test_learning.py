import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from app.core.errors import Problem
from app.text.learn.learning import learn_pipeline, preview_tokens
from app.text.options import Preprocessing
from app.text.pipeline import TextPipeline
from tests.support.tickets import VOUCHER_TICKETS
from tests.text.support import TEXTS, invented, kinds, known, learn, signed


def assert_counts_agree(learned, contents):
    pipeline = TextPipeline.from_json(learned.pipeline.to_json())
    assert (pipeline.count(contents).bags.to_matrix(len(pipeline.words)) != learned.counts).nnz == 0


def test_tickets_need_no_settings():
    pipeline, counts, warnings = learn([*TEXTS, "", "the and of", "?!"])
    assert {"password", "refund", "parcel"} <= set(pipeline.words)
    assert (counts.sum(axis=1) > 0).tolist() == [True] * 60 + [False] * 3
    assert None not in pipeline.settings.model_dump().values()
    assert (pipeline.settings.language, warnings, pipeline.boilerplate) == ("en", [], [])


@given(st.lists(st.text(max_size=40) | st.lists(st.text(max_size=90), max_size=4), max_size=5))
def test_training_counts_are_those_of_the_stored_pipeline(contents):
    contents = [*contents, "refund\0 \ud800", ["\0", "\ud800", "refund"]]
    assert_counts_agree(learn(contents, language="en"), contents)


def test_a_corpus_of_many_blocks(monkeypatch):
    whole = learn(signed(TEXTS))
    monkeypatch.setattr("app.text.learn.numbering._BLOCK_SPANS", 50)
    monkeypatch.setattr("app.text.learn.stock.repeats._WORDS_PER_BLOCK", 70)
    in_blocks = learn(signed(TEXTS))
    assert in_blocks.pipeline.to_json() == whole.pipeline.to_json()
    assert_counts_agree(in_blocks, signed(TEXTS))


def test_words_are_shown_as_most_often_written():
    texts = ["the Toyota's charges", "the Toyota was charged", "it charged the toyota"]
    assert learn(texts).pipeline.words == ["Toyota", "charged"]
    assert learn(texts, stem=False).pipeline.words == ["Toyota", "charged", "charges"]


def test_everyday_nouns_are_not_stop_words():
    words = ["computer", "help", "null", "order", "problem"]
    assert learn([f"the {word}" for word in words]).pipeline.words == words


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "apple fig pear"),
        ({"min_df": 2}, "apple pear"),
        ({"min_df": 0.7}, "apple"),
        ({"max_df": 0.5}, "fig pear"),
        ({"max_df": 2}, "fig pear"),
        ({"max_vocabulary": 2}, "apple pear"),
        ({"stop_words": False}, "a apple fig pear the"),
        ({"stop_words": ["Apple"]}, "fig pear the"),
        ({"extra_stop_words": ["Apples"]}, "fig pear"),
        ({"extra_stop_words": ["apple fig"]}, "apple pear"),
        ({"min_df": 3, "max_vocabulary": 1, "keep_words": ["figs", "absent"]}, "fig"),
        ({"max_df": 0.5, "keep_words": ["apple", "the"]}, "apple fig pear the"),
        ({"keep_words": ["apple of the pear"]}, "apple fig pear"),
    ],
)
def test_settings(options, words):
    texts = ["the apple, a pear", "the pear, the apple", "the apple fig", "the apple"]
    assert learn(texts, **options).pipeline.words == words.split()


@pytest.mark.parametrize(
    ("n_words", "language", "max_df"), [(10, "en", 1), (2_000, "en", 0.8), (10, "und", 0.5)]
)
def test_the_default_max_df_suits_the_corpus(n_words, language, max_df):
    texts = [f"government w{n % 10}{' 1' * n_words}" for n in range(100)]
    pipeline = learn(texts, language=language, phrases=False).pipeline
    assert pipeline.settings.max_df == max_df
    assert ("government" in pipeline.words) == (max_df == 1)


@pytest.mark.parametrize("strips", [True, False])
def test_a_long_stop_phrase_is_left_out_until_a_retraining_drops_it(strips):
    phrase = "our quarterly newsletter has 12 tips on gardens, kitchens, pets and holidays"
    texts = [*TEXTS, f"Refund please, {phrase.upper()}, parcel"]
    base, _, warnings = learn(texts, extra_stop_words=[phrase], strip_boilerplate=strips)
    assert not warnings
    assert [t.text for t in base.tokens(texts[-1]) if t.kind == "known"] == ["Refund", "parcel"]
    assert not learn(texts, base=base).pipeline.word_ids("gardens")
    assert learn(texts, base=base, extra_stop_words=[]).pipeline.word_ids("gardens")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"language": "klingon"}, "'klingon' is not a known language. Use auto, af, ar"),
        ({"stop_words": "english"}, "set `language`"),
        ({"min_df": 0}, "neither a share"),
        ({"min_df": 2.5}, "neither a share"),
        ({"max_df": float("nan")}, "neither a share"),
        ({"max_df": True}, "neither a share"),
        ({"max_vocabulary": 0}, "greater than or equal to 1"),
        ({"extra_stop_words": ["a\0"]}, "pattern"),
        ({"lemmas": True}, "not permitted"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(ValidationError, match=message):
        Preprocessing(**options)


@pytest.mark.parametrize(
    ("contents", "options", "cause"),
    [
        ([], {}, "no words"),
        (["", "404", [], "http://a.example"], {}, "no words"),
        (["the and", "of it"], {}, "stop word"),
        (TEXTS, {"min_df": 59}, "`min_df` 59"),
    ],
)
def test_no_vocabulary(contents, options, cause):
    with pytest.raises(Problem, match=cause) as raised:
        learn(contents, **options)
    assert raised.value.code == "unusable_corpus"


def test_a_corpus_of_tokens_is_taken_as_it_stands():
    contents = [["the", "Runs", "runs", "42", "new york"], ["runs", "runs", "x"]]
    learned = learn(contents)
    assert learned.pipeline.words == ["42", "Runs", "new york", "runs", "the", "x"]
    assert learned.counts.toarray().tolist() == [[1, 1, 1, 1, 1, 0], [0, 0, 0, 2, 0, 1]]
    assert known(learned.pipeline, "The runs, Runs") == ["the", "runs", "Runs"]
    assert "the" not in learn(contents, stop_words=True).pipeline.words


def test_retraining_keeps_ids_and_learns_new_words():
    base = learn(signed(TEXTS), extra_stop_words=["week"]).pipeline
    before = base.to_json()
    texts = TEXTS[:20] + [ticket["text"] for ticket in VOUCHER_TICKETS]
    learned = learn(texts, base=base, language="de")
    pipeline = learned.pipeline
    assert pipeline.words[: len(base.words)] == base.words
    assert {"voucher", "coupon", "discount"} <= set(pipeline.words[len(base.words) :])
    assert pipeline.word_ids("passwords") == base.word_ids("password") != []
    assert pipeline.settings == base.settings
    assert pipeline.stored.boilerplate == base.stored.boilerplate != []
    assert "`language` stays" in learned.warnings[0]
    assert base.to_json() == before
    assert_counts_agree(learned, texts)


class TestPhrases:
    CORPUS = tuple(
        f"{text} {['credit card', 'New York Stock Exchange', 'e-mail', 'card'][n % 4]} {text[::-1]}"
        for n, text in enumerate(invented(80, 5))
    )

    def test_a_phrase_is_one_word_with_one_span(self):
        pipeline = learn(self.CORPUS).pipeline
        phrases = [word for word in pipeline.words if " " in word]
        assert phrases == ["New York Stock Exchange", "credit card"]
        assert kinds(pipeline, "my Credit\r\n Cards") == [
            ("my", "stop"),
            ("Credit\r\n Cards", "known"),
        ]

    def test_no_phrase_crosses_punctuation_or_documents(self):
        pipeline = learn(self.CORPUS).pipeline
        assert len(pipeline.tokens("credit. Card")) == 2
        assert pipeline.count(["credit", "card"]).n_tokens.tolist() == [1, 1]

    def test_a_word_seen_only_in_a_phrase_is_still_known(self):
        articles = map(" ".join, zip(self.CORPUS, invented(80, 60), strict=True))
        assert known(learn(list(articles)).pipeline, "York, card") == [
            "New York Stock Exchange",
            "card",
        ]

    def test_switched_off_or_stopped(self):
        assert not any(" " in word for word in learn(self.CORPUS, phrases=False).pipeline.words)
        stopped = learn(self.CORPUS, extra_stop_words=["card"]).pipeline
        assert known(stopped, "credit card") == ["credit"]

    def test_carried_over(self):
        base = learn(self.CORPUS).pipeline
        assert known(learn(TEXTS, base=base).pipeline, "credit card") == ["credit card"]


def test_preview():
    tokens, settings = preview_tokens(["The 2 parcels were late.", ""], Preprocessing())
    assert (tokens, settings.language) == ([["parcels", "late"], []], "en")
    assert preview_tokens(["the"], Preprocessing())[0] == [[]]


def test_a_preview_has_the_tokens_that_the_trained_pipeline_gives():
    texts = [*TEXTS, "<p>The Wi-Fi was not working, nor the wifi</p>", ["ready", "made"]]
    options = Preprocessing(min_df=1, max_df=1.0)
    pipeline = learn_pipeline(lambda: texts, options).pipeline
    served = [[pipeline.words[w] for t in pipeline.tokens(text) for w in t.words] for text in texts]
    assert preview_tokens(texts, options)[0] == served


def test_progress_rises_to_one_and_can_interrupt():
    fractions = []
    learn_pipeline(lambda: TEXTS * 60, Preprocessing(), report=fractions.append)
    assert fractions == sorted(fractions)
    assert 0 < fractions[0] < fractions[-1] == 1

    def interrupt(fraction):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        learn_pipeline(lambda: TEXTS, Preprocessing(), report=interrupt)


@pytest.mark.slow
def test_the_hash_seed_changes_nothing():
    script = "from tests.text.support import *; print(learn(signed(TEXTS)).pipeline.to_json())"
    printed = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": "7"}, text=True
    )
    assert printed.strip() == str(learn(signed(TEXTS)).pipeline.to_json())
