import pytest

from app.text.pipeline import TextPipeline
from tests.text.support import counted, invented, learn

SAYINGS = [
    "my excel macro",
    "excel, of the",
    "to top up.",
    "can't log in.",
    "the cost of living",
    "my card",
    "it's not working",
    "it works",
    "has not arrived",
    "need to",
]


def corpus(sayings, n_words=4):
    fillers = invented(12 * len(sayings), n_words)
    return [
        f"{filler}, {sayings[n % len(sayings)]} {filler[::-1]}" for n, filler in enumerate(fillers)
    ]


@pytest.fixture(scope="module")
def pipeline():
    return TextPipeline.from_json(learn(corpus(SAYINGS), language="en").pipeline.to_json())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Excel macros", ["excel macro", "excel", "macro"]),
        ("topping up", ["top up", "top"]),
        ("cost of living", ["cost of living", "cost", "living"]),
        ("my card, of the need to", ["card", "need"]),
        ("doesn't work", ["works", "not working"]),
        ("didnt work", ["works", "not working"]),
        ("not yet arrived", ["arrived", "not arrived"]),
        ("why isn't my card working", ["card", "works", "not working"]),
        ("unable to log in", ["log in", "log", "can't log in"]),
        ("no, it works", ["works"]),
        ("I don't know why it works", ["works"]),
    ],
)
def test_what_a_short_text_is_counted_as(pipeline, text, words):
    assert counted(pipeline, text) == words
    assert sorted(pipeline.count([text]).bags.words) == sorted(map(pipeline.words.index, words))


def test_filler_makes_no_phrases(pipeline):
    words = pipeline.words
    found = {words[n]: (c.kind, [words[p] for p in c.parts]) for n, c in pipeline.compounds.items()}
    assert found == {
        "excel macro": ("phrase", ["excel", "macro"]),
        "top up": ("phrase", ["top"]),
        "log in": ("phrase", ["log"]),
        "cost of living": ("phrase", ["cost", "living"]),
        "not working": ("negation", ["works"]),
        "not arrived": ("negation", ["arrived"]),
        "can't log in": ("negation", ["log"]),
    }


def test_what_counts_beside_a_token_adds_nothing_to_the_length(pipeline):
    result = pipeline.count(["excel macro not working, blorf", "not", "works"])
    assert result.bags.lengths().tolist() == [5, 0, 1]
    assert (result.n_tokens.tolist(), result.n_known.tolist()) == ([3, 0, 1], [2, 0, 1])


def test_articles_count_a_phrase_in_place_of_its_words():
    pipeline = learn(corpus(SAYINGS, n_words=40), language="en").pipeline
    assert counted(pipeline, "excel macro not working") == ["excel macro", "works"]


def test_phrases_off_means_single_words():
    assert learn(corpus(SAYINGS), language="en", phrases=False).pipeline.compounds == {}


def test_a_seed_is_the_phrase_or_negation_alone(pipeline):
    seeds = ["excel macros", "doesn't work", "works"]
    found = [[pipeline.words[n] for n in pipeline.word_ids(seed)] for seed in seeds]
    assert found == [["excel macro"], ["not working"], ["works"]]


def test_a_stop_phrase_takes_its_words_with_it():
    pipeline = learn(corpus(SAYINGS), language="en", extra_stop_words=["cost of living"]).pipeline
    assert counted(pipeline, "the cost of living") == []
    assert "living" not in pipeline.words


def test_retraining_keeps_the_style_and_the_negations(pipeline):
    again = learn(corpus(["never refunded", "not working"], n_words=40), base=pipeline).pipeline
    assert again.words[: len(pipeline.words)] == pipeline.words
    assert again.tokens("no excel macro works") == pipeline.tokens("no excel macro works")
    assert counted(again, "not refunded") == ["refunded", "never refunded"]


@pytest.mark.parametrize(
    ("language", "written", "other", "negation"),
    [
        ("de", "es funktioniert nicht.", "hat nicht funktioniert", "funktioniert nicht"),
        ("de", "Paket nicht angekommen", "ist nie angekommen", "nicht angekommen"),
        ("fr", "ça ne marche pas.", "l'appli marche pas bien", "marche pas"),
        ("fr", "je n'ai pas reçu", "colis jamais été reçu, jamais reçu", "pas reçu"),
        ("es", "no funciona", "no me ha funcionado", "no funciona"),
        ("pt", "não chegou", "nunca chegou", "não chegou"),
        ("it", "non funziona", "non ha funzionato", "non funziona"),
        ("nl", "het werkt niet.", "dat niet werkt", "werkt niet"),
        ("ru", "не работает", "не работают", "не работает"),
        ("zh", "无法付款", "不能付款", "无法付款"),
    ],
)
def test_negation_in_other_languages(language, written, other, negation):
    assert negation in counted(learn([written] * 2, language=language).pipeline, other)
