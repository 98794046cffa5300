import unicodedata
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.text.pipeline import warm_up
from app.text.split.cache import ChunkCache
from tests.text.support import TEXTS, invented, kinds, known, learn, signed

WORDS = (
    "refund Refunds CARD credit card the not my I ı İ x 7 1st mp3 zzz www com é e\u0301 ß 包裹 😀 𝒜"
)
MARKUP = "<b> </b> &amp; &eacute; &#39; quot http:// mailto:"
HOSTILE = "x < <a <!-- <script> &lt;a & a. a@ a- é 包 \u0301 \0 \ud800 www. 1, _ - a.a-"
MAIL_LIKE = [
    "\n",
    "\n> ",
    "\nFrom: ",
    "On 2025 ",
    "\nThanks\nBo",
    "IT ",
    "[b=",
    "{{a|",
    "![",
    ":a",
    "a-\n",
]
PIECES = [
    *WORDS.split(),
    *MARKUP.split(),
    *" \n\t\x1f\xa0\u3000\0\ud800-.,:;'@&_/<>#(\"",
    *[" "] * 10,
    "credit card",
    "Sent from my iPhone",
    *["-\n", "Wi-Fi", "C++", "+", ".NET", "IT", "R&D", "´", "`", "[b]", "{code}", "n/a", "none"],
    *["\nThanks,\n", "Hi ", "From: a@b.c", "\nOn 1/2/2025 Bo wrote:\n", ". Regards, ", "h1. "],
    "y" * 81,
    "AX+" * 16,
]
TEXT = st.lists(st.sampled_from(PIECES), max_size=25).map("".join) | st.text(max_size=30)
CORPUS = signed([*TEXTS, *(f"{text} credit card {text}" for text in invented(20, 4))])


@pytest.fixture(scope="module")
def pipeline():
    warm_up()
    return learn(CORPUS).pipeline


@pytest.fixture(scope="module", params=["en", "tr", "tokens"])
def any_pipeline(request):
    if request.param == "tokens":
        return learn([text.split() for text in CORPUS] + [["CARD", "1st"]]).pipeline
    return learn(CORPUS, language=request.param).pipeline


@settings(max_examples=200)
@given(st.lists(TEXT | st.lists(TEXT | st.sampled_from(PIECES), max_size=4), max_size=3))
def test_counts_agree_with_tokens_and_offsets_slice_the_text(any_pipeline, contents):
    counted = any_pipeline.count(contents)
    assert counted.bags.n_documents == len(contents)
    for n, content in enumerate(contents):
        text = content if isinstance(content, str) else " ".join(content)
        tokens = any_pipeline.tokens(content)
        assert all(text[token.start : token.end] == token.text != "" for token in tokens)
        bounds = [bound for token in tokens for bound in (token.start, token.end)]
        assert bounds == sorted(bounds)
        expected = Counter(word for token in tokens for word in token.words)
        assert list(zip(*counted.bags.document(n), strict=True)) == sorted(expected.items())
        codes = any_pipeline._codes([content])[0]
        assert any_pipeline.counted_words(codes) == [w for token in tokens for w in token.words]
        alone, in_bulk = any_pipeline.count_one(content), any_pipeline.count([content])
        np.testing.assert_equal(tuple(alone), tuple(in_bulk))
        assert counted.n_known[n] == sum(token.kind == "known" for token in tokens)
        assert counted.n_tokens[n] == sum(token.kind in ("known", "unknown") for token in tokens)


def test_every_word_is_listed_with_its_kind(pipeline):
    assert kinds(pipeline, "<b>My</b> refunds, 42 blorfs: http://a.example/x!") == [
        ("<b>", "ignored"),
        ("My", "stop"),
        ("</b>", "ignored"),
        ("refunds", "known"),
        ("42", "ignored"),
        ("blorfs", "unknown"),
        ("http://a.example/x", "ignored"),
    ]


def test_what_tells_empty_from_unknown(pipeline):
    strange = invented(1, 50, seed=1)[0]
    counted = pipeline.count(["", "the of and", "?!", strange, f"{strange} refund"])
    assert counted.n_tokens.tolist() == [0, 0, 0, 50, 51]
    assert counted.n_known.tolist() == [0, 0, 0, 0, 1]


def test_offsets_survive_emoji_and_letters_that_change_length(pipeline):
    tokens = pipeline.tokens("😀 İstanbul👩‍👩‍👧ǅ STRAẞE ﬁle refund")
    assert [token.text for token in tokens] == ["İstanbul", "ǅ", "STRAẞE", "ﬁle", "refund"]
    assert (tokens[0].start, tokens[-1].kind) == (2, "known")


def test_encodings_of_a_word_are_one_word():
    spellings = ["résumé", unicodedata.normalize("NFD", "résumé"), "r&eacute;sumé", "ré\xadsumé"]
    learned = learn([f"the {spelling}" for spelling in spellings])
    assert learned.pipeline.words == ["résumé"]
    assert learned.counts.sum() == 4


def test_a_form_unseen_in_training_is_known_by_its_stem(pipeline):
    assert known(pipeline, "Refunding the courier’s passwords") == ["refund", "courier", "password"]


def test_ready_made_tokens_are_not_split_or_joined(pipeline):
    assert kinds(pipeline, ["credit card", "", "Refunds", "the", "refund card"]) == [
        ("credit card", "known"),
        ("Refunds", "known"),
        ("the", "stop"),
        ("refund card", "unknown"),
    ]
    assert len(pipeline.tokens(["credit", "card"])) == 2


def test_word_ids(pipeline):
    def words(text):
        return [pipeline.words[n] for n in pipeline.word_ids(text)]

    assert words("Passwords") == ["password"]
    assert words("Credit Cards") == ["credit card"]
    assert words("refund of the invoice") == ["refund", "invoice"]
    assert words("blorf") == words("the") == words("") == []


def test_threads_get_the_same_answers(pipeline):
    texts = [f"{text} refunding {n}é" for n, text in enumerate(invented(400, seed=2))]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda text: pipeline.count([text]).n_tokens[0], texts))
    assert answers == pipeline.count(texts).n_tokens.tolist() == [14] * 400


@pytest.mark.slow
@pytest.mark.parametrize("piece", [*HOSTILE.split(), "<a b=", "&lt;a b=", *MAIL_LIKE])
def test_hostile_text_is_read_to_its_end(pipeline, piece):
    text = piece * (100_000 // len(piece)) + " > refund"
    assert pipeline.count([text]).n_known[0] == 1


def test_the_cache_is_bounded():
    cache = ChunkCache(str.upper, capacity=10)
    assert [cache[f"w{n}"] for n in range(25)] == [f"W{n}" for n in range(25)]
    assert cache["x" * 100] == "X" * 100
    assert 0 < len(cache) <= 10
    assert "x" * 100 not in cache
