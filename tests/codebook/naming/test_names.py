"""Names for topics that are given, so that no test depends on a training."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from app.codebook.naming.headings import from_rows
from app.codebook.naming.names import name_topics
from app.codebook.naming.subjects import Meanings
from app.encoders.encoder import Encoder
from app.text.learn.learning import learn_pipeline
from app.text.options import Preprocessing
from tests.support.encoders import hub_bundle

WHEN = ["today", "on Monday", "at lunch", "in Spain", "this week", "at night", "in town", "abroad"]


def varied(*patterns, fillers=WHEN):
    return [pattern.format(filler) for pattern in patterns for filler in fillers]


TWICE = varied("I was charged twice {}.", "Why was I charged twice? It happened {}.")
LOST = varied("I lost my card {}.", "Help, I have lost my card! That was {}.")


def names(*topics, given=(), inherited=(), encoder=None, **options):
    contents = [content for topic in topics for content in topic]
    settings = Preprocessing(**{"language": "en", "min_df": 1} | options)
    pipeline, counts, _ = learn_pipeline(lambda: contents, settings)
    owners = np.repeat(np.arange(len(topics)), [len(topic) for topic in topics])
    sums = (owners == np.arange(len(topics))[:, None]) @ counts.toarray()
    beta = csr_array(sums / sums.sum(axis=1, keepdims=True).clip(1))
    meanings = encoder and Meanings.of([encoder.encode(t) for t in topics], encoder.encode)
    return name_topics(pipeline, beta, counts, list(topics), given, inherited, meanings)


@pytest.mark.parametrize("options", [{}, {"stop_words": False}, {"phrases": False}])
def test_a_name_is_a_phrase_as_people_write_it(options):
    assert names(TWICE, LOST, **options) == ["Charged twice", "Lost my card"]


def test_a_negation_survives():
    broken = varied("My card is not working {}.", "Why isn't my card working {}?")
    assert names(broken, TWICE)[0] == "Card is not working"


def test_a_question_leaves_no_fragment():
    slow = varied("How long does a transfer take {}?", "When will the transfer arrive {}?")
    assert names(slow, LOST)[0] == "Transfer"


def test_what_every_topic_says_names_none():
    polite = [[f"Kind greetings, lovely team. {text}" for text in t] for t in (TWICE, LOST)]
    assert names(*polite, strip_boilerplate=False) == ["Charged twice", "Lost my card"]


def test_one_story_does_not_name_a_wide_topic():
    story = varied("Manchester United won {}.", fillers=WHEN[:4])
    rest = varied("A goal {}, a striker.", "The referee {}, a goal.", "A striker {}, the referee.")
    assert names(story + rest, LOST)[0] == "Goal and striker"


def test_in_articles_a_name_does_not_stop_before_its_noun():
    nouns = ["champion", "medallist", "winner", "finalist", "hero", "rower", "star", "sprinter"]
    rest = " ".join(f"Word{number}x." for number in range(150))
    sport = varied("She is a double Olympic {}.", fillers=nouns)
    articles = [[f"{text} {rest}" for text in topic] for topic in (sport, LOST)]
    assert names(*articles, strip_boilerplate=False, max_df=1.0)[0] != "Double Olympic"


def test_what_two_people_wrote_is_in_no_name():
    private = ["Ask Zelda Quimby, Zelda Quimby: refund.", "Refund Zelda Quimby!", "A refund, soon."]
    assert names(private, LOST)[0] == "Refunds"


def test_one_message_sent_with_several_numbers_makes_no_phrase():
    resent = [f"Parcel for the neighbour, {number}" for number in range(9)]
    assert " for the " not in names(resent, LOST, strip_boilerplate=False)[0]


def test_names_are_distinct_and_honest_about_empty_topics():
    found = names(TWICE, TWICE, TWICE, LOST, [], [])
    assert len({name.casefold() for name in found}) == 6
    assert found[4:] == ["(no words)", "(no words) (5)"]


def test_a_hyphen_does_not_make_another_name():
    assert names(LOST, TWICE, given=["Charged-twice"])[1] != "Charged twice"


def test_given_names_win_and_are_not_used_again():
    found = names(TWICE, LOST, given=["Lost my card"])
    assert found[0] == "Lost my card"
    assert found[1].casefold() != "lost my card"
    assert names(TWICE, LOST, inherited=["Charged twice"])[0] == "Charged twice"
    assert names(LOST, TWICE, inherited=["Charged twice"])[1] != "Charged twice"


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
            ["Не работает карта", "Забыл пароль"],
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
    assert names(*ordered) == ["Parcel late", "Password reset"]
    counted = [[sorted(document, key=document.index) for document in t] for t in ordered]
    assert names(*counted) == ["Parcel, late", "Password, reset"]


def test_a_name_is_the_subject_and_does_not_praise():
    praise = varied("Such a great location {}.", "A great location, we thought {}.")
    blame = varied("The location is terrible {}.")
    assert names(praise + blame, LOST)[0] == "Location"


def test_a_name_does_not_complain_where_most_rows_praise():
    praise = varied("Works great {}.", "It works perfectly {}.", "Works fine {}.", "Works well {}.")
    blame = varied("It doesn't work {}.", "This doesn't work, {}.")
    assert "n't" not in names(praise + blame, LOST)[0]


def test_capitals_are_those_of_careful_writers():
    dots = varied("We have an echo dot {}.", "I set my Echo Dot going {}.")
    phones = varied("An iPhone case {}.", "Where is the iPhone case, {}?")
    assert names(dots, phones) == ["Echo Dot", "iPhone case"]


def test_an_encoder_finds_a_heading_that_no_row_writes(english_encoder):
    """A phrase that three rows write is preferred to a heading, so these share no phrase."""
    spells = "for hours", "ages", "far too long", "all morning", "until noon", "forever"
    slow = varied("We waited {}.", "I had to wait {}.", fillers=spells)
    found = names(slow, LOST, encoder=Encoder(hub_bundle(english_encoder)))
    assert found == ["Waiting times", "Lost my card"]


def test_sayings_give_a_heading_where_rows_have_only_a_verb_or_an_adjective(english_encoder):
    topics = {
        "Stopped working": varied("It died {}.", "Mine quit working {}.", "It was dead {}."),
        "Product returns": varied("I sent it back {}.", "I am returning it {}."),
        "Intention to return": varied("We will come back {}.", "We would stay again {}."),
        "Nothing to improve": varied("It could not be better {}.", "Nothing to improve {}."),
        "How busy it is": varied("They were busy {}.", "So crowded {}."),
    }
    found = names(*topics.values(), encoder=Encoder(hub_bundle(english_encoder)))
    assert found == list(topics)


def test_with_words_only_a_saying_beats_a_list_of_words():
    polite = varied("They were polite {}.", "So courteous {}.", "I felt that it was polite {}.")
    assert names(polite, LOST)[0] == "Courtesy"


def test_a_name_does_not_lose_its_number():
    stars = varied("It is a 4 star hotel {}.", "Hardly a five star hotel {}.")
    assert names(stars, LOST)[0] != "Star hotel"


def test_a_phrase_that_few_write_does_not_narrow_the_subject():
    pool = varied("We saw the pool area {}.", "The pool shut {}.", "A pool {}.", "Our pool, {}.")
    assert names(pool, LOST)[0] == "Pool"


def test_erasure_looks_in_rows_only_for_what_came_from_them():
    found = ["Waiting times", "Kindness and compassion", "Beds and Zelda", "Zelda Quimby"]
    assert [from_rows(name) for name in found] == ["", "", "Zelda", "Zelda Quimby"]


def test_a_name_holds_no_contact_details():
    for detail in ["GB29NWBK60161331926819", "help@shop.example", "+442079460958"]:
        tokens = [[detail, "payee", when, detail] for when in "abcdefgh"]
        others = [["password", "reset", when, "password"] for when in "abcdefgh"]
        assert detail.casefold() not in names(tokens, others)[0].casefold()
