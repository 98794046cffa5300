"""Names for topics that are given, so that no test depends on a training."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from app.codebook.naming.names import name_topics
from app.text.learn.learning import learn_pipeline
from app.text.options import Preprocessing

WHEN = ["today", "on Monday", "at lunch", "in Spain", "this week", "at night", "in town", "abroad"]


def varied(*patterns, fillers=WHEN):
    return [pattern.format(filler) for pattern in patterns for filler in fillers]


TWICE = varied("I was charged twice {}.", "Why was I charged twice? It happened {}.")
LOST = varied("I lost my card {}.", "Help, I have lost my card! That was {}.")


def names(*topics, given=(), inherited=(), **options):
    contents = [content for topic in topics for content in topic]
    settings = Preprocessing(**{"language": "en", "min_df": 1} | options)
    pipeline, counts, _ = learn_pipeline(lambda: contents, settings)
    owners = np.repeat(np.arange(len(topics)), [len(topic) for topic in topics])
    sums = (owners == np.arange(len(topics))[:, None]) @ counts.toarray()
    beta = csr_array(sums / sums.sum(axis=1, keepdims=True).clip(1))
    return name_topics(pipeline, beta, counts, list(topics), given, inherited)


@pytest.mark.parametrize("options", [{}, {"stop_words": False}, {"phrases": False}])
def test_a_name_is_a_phrase_as_people_write_it(options):
    assert names(TWICE, LOST, **options) == ["charged twice", "lost my card"]


def test_a_negation_survives():
    broken = varied("My card is not working {}.", "Why isn't my card working {}?")
    assert names(broken, TWICE)[0] == "card is not working"


def test_a_question_leaves_no_fragment():
    slow = varied("How long does a transfer take {}?", "When will the transfer arrive {}?")
    assert names(slow, LOST)[0] == "transfer"


def test_what_every_topic_says_names_none():
    polite = [[f"Kind greetings, lovely team. {text}" for text in t] for t in (TWICE, LOST)]
    assert names(*polite, strip_boilerplate=False) == ["charged twice", "lost my card"]


def test_one_story_does_not_name_a_wide_topic():
    story = varied("Manchester United won {}.", fillers=WHEN[:4])
    rest = varied("A goal {}, a striker.", "The referee {}, a goal.", "A striker {}, the referee.")
    assert set(names(story + rest, LOST)[0].split(", ")) == {"goal", "striker", "referee"}


def test_in_articles_a_name_does_not_stop_before_its_noun():
    nouns = ["champion", "medallist", "winner", "finalist", "hero", "rower", "star", "sprinter"]
    rest = " ".join(f"Word{number}x." for number in range(150))
    sport = varied("She is a double Olympic {}.", fillers=nouns)
    articles = [[f"{text} {rest}" for text in topic] for topic in (sport, LOST)]
    assert names(*articles, strip_boilerplate=False, max_df=1.0)[0] != "double Olympic"


def test_what_two_people_wrote_is_in_no_name():
    private = ["Ask Zelda Quimby, Zelda Quimby: refund.", "Refund Zelda Quimby!", "A refund, soon."]
    assert names(private, LOST)[0].casefold() == "refund"


def test_one_message_sent_with_several_numbers_makes_no_phrase():
    resent = [f"Parcel for the neighbour, {number}" for number in range(9)]
    assert " for the " not in names(resent, LOST, strip_boilerplate=False)[0]


def test_names_are_distinct_and_honest_about_empty_topics():
    found = names(TWICE, TWICE, TWICE, LOST, [], [])
    assert len({name.casefold() for name in found}) == 6
    assert found[4:] == ["(no words)", "(no words) (5)"]


def test_a_hyphen_does_not_make_another_name():
    assert names(LOST, TWICE, given=["Charged-twice"])[1] != "charged twice"


def test_given_names_win_and_are_not_used_again():
    found = names(TWICE, LOST, given=["Lost my card"])
    assert found[0] == "Lost my card"
    assert found[1].casefold() != "lost my card"
    assert names(TWICE, LOST, inherited=["Charged twice"])[0] == "charged twice"
    assert names(LOST, TWICE, inherited=["Charged twice"])[1] != "charged twice"


@pytest.mark.parametrize(
    ("language", "patterns", "fillers", "expected"),
    [
        (
            "de",
            ["Die Karte funktioniert nicht, {}.", "{}: ich habe mein Passwort vergessen."],
            "Montag Berlin Urlaub Hotel Bahnhof Kino",
            ["Karte funktioniert nicht", "Passwort vergessen"],
        ),
        (
            "ru",
            ["У меня не работает карта, {}.", "{}: я забыл пароль."],
            "среда Казань отпуск отель вокзал кино",
            ["не работает карта", "забыл пароль"],
        ),
        (
            "zh",
            ["{}，我的订单取消了。", "{}，我忘记密码了。"],
            "北京 上海 周末 酒店 车站 学校",
            ["订单取消", "忘记密码"],
        ),
    ],
)
def test_other_languages(language, patterns, fillers, expected):
    topics = [varied(pattern, fillers=fillers.split()) for pattern in patterns]
    assert names(*topics, language=language) == expected


def test_tokens_make_phrases_only_if_they_are_in_order():
    def tokens(first, second):
        return [[first, second, when, first] for when in "abcdefgh"]

    ordered = tokens("parcel", "late"), tokens("password", "reset")
    assert names(*ordered) == ["parcel late", "password reset"]
    counted = [[sorted(document, key=document.index) for document in t] for t in ordered]
    assert names(*counted) == ["parcel, late", "password, reset"]
