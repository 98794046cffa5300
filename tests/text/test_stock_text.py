"""Stock text counts for nothing, and the encoder does not read it. What rows have to say stays."""

import random

import pytest

from app.core.documents import Document
from app.text.learn.stock.chats import RowSample
from app.text.pipeline import TextPipeline
from app.text.prose import prose_of_all
from tests.text.support import GERMAN, TEXTS, counted, invented, kinds, known, learn

AGENTS = ["Priya", "Marta", "Yusuf", "Tomas", "Helen", "Devon"]
MIXED = random.Random(0).sample(TEXTS, len(TEXTS))
LETTER = (
    "We ask you to stop using plastic wrapping. Plastic pollutes our rivers and harms wildlife for "
    "centuries. Please commit to recyclable paper by next year and publish your progress."
)


def words_read(pipeline, texts):
    return [[w for w in text.split() if w.isalpha()] for text in prose_of_all(pipeline, texts)]


def assert_as_if_absent(texts):
    pipeline, clean = (learn(each, phrases=False).pipeline for each in (texts, MIXED))
    assert pipeline.words == clean.words
    assert [counted(pipeline, text) for text in texts] == [counted(clean, text) for text in MIXED]
    assert words_read(pipeline, texts) == words_read(clean, MIXED)
    return pipeline


def chat(n, text):
    agent = AGENTS[n % 6]
    return [
        ("bot", "Welcome! Type your question below."),
        ("customer", text),
        ("bot", f"{agent} has taken over your case."),
        ("agent", ["I completely understand the frustration.", "Let me check that."][n % 2]),
        ("customer", ["ok great", "Perfect", "sure, thank you"][n % 3]),
        ("bot", f"How did we do? Score visit {n} below."),
    ]


def learn_rows(rows):
    sample = RowSample(Document(text=text, metadata=cells) for text, cells in rows)
    return learn([*dict.fromkeys(text for text, _ in rows)], rows=sample, min_df=1).pipeline


@pytest.mark.parametrize(
    "columns", [("conversation_id", "author_type"), ("Ticket ID", None), (None, "role")]
)
def test_a_chats_stock_rows_are_empty(columns):
    rows = [
        (said, {name: value for name, value in zip(columns, (n, side), strict=True) if name})
        for n, text in enumerate(MIXED)
        for side, said in chat(n, text)
    ]
    pipeline = TextPipeline.from_json(learn_rows(rows).to_json())
    stock = [said for said, _ in rows if said not in MIXED] + ["Zed has taken over your case."]
    assert not pipeline.count(stock).n_tokens.any()
    assert not any(prose_of_all(pipeline, stock))
    assert pipeline.words == learn(MIXED).pipeline.words
    assert words_read(pipeline, MIXED) == words_read(learn(MIXED).pipeline, MIXED)


def test_a_help_desks_phrases_need_no_columns():
    lines = ["How can I help you today?", *(f"{name} has joined the chat." for name in AGENTS)]
    pipeline = learn_rows([(text, {}) for text in MIXED + lines * 10])
    assert pipeline.boilerplate == ["… has joined the chat.", "How can I help you today?"]
    assert pipeline.words == learn(MIXED).pipeline.words


def test_a_script_is_known_by_the_help_desks_phrase_in_it():
    before = ["Reset your password on our website.", "How can I help you today?"]
    after = ["Is there anything more you need? A transcript is on its way."]
    asked = [text if n % 3 else "My parcel has not arrived yet" for n, text in enumerate(MIXED)]
    pipeline = learn_rows([(said, {}) for text in asked for said in (*before, text, *after)])
    assert not pipeline.count(before + after).n_tokens.any()
    assert pipeline.count(asked).n_known.all()


@pytest.mark.parametrize(
    "turn", ["{0}: {1}\n", "[10:02] {0}: {1}\n", "{0} (10:02 AM): {1} | ", "**{0}:** {1}\n\n"]
)
def test_a_transcript_counts_only_its_own_lines(turn):
    texts = [
        "".join(turn.format(side.title(), said) for side, said in chat(n, text))
        for n, text in enumerate(MIXED)
    ]
    assert learn(texts, phrases=False).pipeline.words == learn(MIXED, phrases=False).pipeline.words


@pytest.mark.parametrize(
    "cells",
    [
        pytest.param(lambda n: {"Session ID": n % 12, "Speaker": AGENTS[n % 6]}, id="a course"),
        pytest.param(lambda n: {"Role": ["Care assistant", "Nurse"][n % 2]}, id="a staff survey"),
        pytest.param(lambda n: {"User type": ["agent", "customer"][n % 2]}, id="two audiences"),
        pytest.param(
            lambda n: {"Ticket": n, "Ticket type": ["System", "User"][n % 2]}, id="tickets"
        ),
    ],
)
def test_answers_that_recur_outside_a_chat_are_content(cells):
    texts = [text for own in MIXED for text in ("Very informative talk", own, "Good", own)]
    pipeline = learn_rows([(text, cells(n)) for n, text in enumerate(texts)])
    assert pipeline.count(texts).n_known.all()


@pytest.mark.parametrize("columns", [("chat_id", "sender"), ("chat_id", None)])
def test_what_many_customers_ask_in_a_chat_is_content(columns):
    rows = [
        (said, {name: value for name, value in zip(columns, (n, side), strict=True) if name})
        for n, text in enumerate(TEXTS)
        for side, said in chat(n, text) + [("customer", "Track my parcel")] * (n >= 40)
    ]
    assert known(learn_rows(rows), "Track my parcel")


@pytest.mark.parametrize(
    "form",
    [
        lambda n, text: f"The reason for my contact today is that {text}",
        lambda n, text: (
            f"One improvement worth making in future would be {text}" if n % 3 else text
        ),
        lambda n, text: ["Customer called to report ", "Caller states ", ""][n % 3] + text,
        lambda n, text: (
            ["Enquiry received via web form - ", "Transcribed from voicemail recording: "][n % 2]
            + text
        ),
        lambda n, text: f"My name is {AGENTS[n % 6]} and I need assistance because {text}",
        lambda n, text: f"Describe your problem:\n{text}\nPreferred callback hour:\n{n}",
        lambda n, text: f"(Translated by Google) {text}\n\n(Original)\n{GERMAN[n % 5]}",
        lambda n, text: f"{GERMAN[n % 5]}\n\n(Translated by Google)\n{text}" if n % 2 else text,
    ],
)
def test_fixed_openings_prompts_and_translations(form):
    assert_as_if_absent([form(n, text) for n, text in enumerate(MIXED)])


@pytest.mark.parametrize("separator", [" ", "\n\n"])
@pytest.mark.parametrize("own_first", [False, True])
def test_a_form_letter_is_content_whatever_its_senders_add(separator, own_first):
    letters = [separator.join([own, LETTER][:: own_first or -1]) for own in invented(200, 14)]
    assert "wildlife" in counted(learn(TEXTS + letters, phrases=False).pipeline, letters[0])


def test_an_opening_that_says_the_subject_is_content():
    subjects = ["Disk quota exceeded on", "Password reset requested for", "Backup job failed at"]
    texts = [f"{subjects[n % 3]} {rest}" for n, rest in enumerate(invented(120, 5))]
    assert learn(texts).pipeline.boilerplate == []


@pytest.mark.parametrize("is_on_top", [True, False])
def test_a_first_sentence_of_some_texts_is_stock_only_on_top_of_their_point(is_on_top):
    pick = random.Random(0).choice
    things, faults = ["card", "invoice", "login", "order", "refund"], ["late", "wrong", "blocked"]
    wishes = ["ring me back today", "do sort it out", "send an engineer round", "fix it by Friday"]
    texts = [f"{pick(things).title()} is {pick(faults)} so {pick(wishes)}." for _ in range(160)]
    for text in texts[:80]:
        texts.append(f"This form was submitted from outside. {text if is_on_top else pick(wishes)}")
    assert ("submitted" in counted(learn(texts, phrases=False).pipeline, texts[-1])) != is_on_top


MASKS = """XXXX|xxxx|XX/XX/XXXX|XX/XX/2019|XXXX1234|[NAME]|[Customer Name]|[PERSON_1]|[redacted]
|[name removed]|(name withheld)|<PERSON>|<EMAIL_ADDRESS>|<<name>>|{{name}}|{{Order Number}}
|{first_name}|%FIRSTNAME%|__NAME__|[**Last Name**]|REDACTED|PERSON_2|***|████|[KUNDE]
|[NAME_GIVEN_1]|[OCCUPATION_2]|<mask>|${customer}|$NAME$|PERSON|LOC|HTTPURL|RESTAURANT_NAME"""


@pytest.mark.parametrize("mask", MASKS.replace("\n", "").split("|"))
def test_a_mask_is_one_ignored_token(mask):
    text = f"Parcel for {mask}, late"
    pipeline = learn([text]).pipeline
    assert kinds(pipeline, text)[2:] == [(mask, "ignored"), ("late", "known")]
    assert prose_of_all(pipeline, [text]) == ["Parcel for , late"]
    assert pipeline.count([text]).n_tokens == 2


@pytest.mark.parametrize(
    "text",
    ["[URGENT]", "[SQL Server]", "XXL", "Exxon", "(address)", "first_name", "**name**", "#name"],
)
def test_what_only_looks_like_a_mask(text):
    assert learn([text]).pipeline.words


@pytest.mark.parametrize(
    "text", ["Get me a PERSON", "the wrong NAME", "RUDE PERSON", "NAME CHANGE"]
)
def test_a_stressed_word_is_no_mask(text):
    assert "ignored" not in dict(kinds(learn([text]).pipeline, text)).values()


def test_a_translation_in_the_same_row_has_its_stop_words():
    texts = [f"{text}\n{GERMAN[n % 5]}" if n % 3 else text for n, text in enumerate(MIXED)]
    for base in None, learn(MIXED).pipeline:
        pipeline = learn(texts, base=base, strip_boilerplate=False).pipeline
        assert [kind for _, kind in kinds(pipeline, "und das nicht Paket")] == [
            *["stop"] * 3,
            "known",
        ]


def test_a_retraining_takes_the_newest_rules_and_retires_their_stock_words():
    texts = [f"XXXX {text}" for text in MIXED]
    stored = learn([text.replace("XXXX", "QQQQ") for text in texts]).pipeline.to_json()
    earlier = stored.replace(b"QQQQ", b"XXXX").replace(b"qqqq", b"xxxx")
    base = TextPipeline.from_json(earlier.replace(b'"version":3', b'"version":2'))
    assert known(base, "XXXX parcel") == ["XXXX", "parcel"]
    pipeline = learn(texts, base=base).pipeline
    assert pipeline.words == base.words
    assert known(pipeline, "XXXX parcel") == ["parcel"]
    assert [pipeline.words[n] for n in pipeline.stored.retired_words()] == ["XXXX"]


def test_stop_words_that_are_all_a_text_says():
    pipeline = learn(TEXTS).pipeline
    answers = ["I like it", "Never again!", "Too much", "Everything"]
    blanks = [
        "the and of",
        "Nothing much",
        "Yes",
        "N/A",
        "I don't know",
        "Hi",
        "Not that I know of",
    ]
    assert pipeline.count(answers).n_tokens.all()
    assert not pipeline.count(blanks).n_tokens.any()
    assert kinds(pipeline, "like a refund")[0] == ("like", "stop")


@pytest.mark.parametrize(
    ("language", "text"),
    [("de", "Sehr gut"), ("es", "Muy mal"), ("fr", "Trop cher"), ("it", "Molto male")],
)
def test_a_verdict_is_no_stop_word(language, text):
    assert known(learn([text], language=language).pipeline, text) == text.split()[1:]
