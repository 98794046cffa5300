"""The words counted are the words written."""

import pytest

from app.text.learn.learning import preview_tokens
from app.text.options import Preprocessing
from app.text.pipeline import TextPipeline
from tests.text.support import TEXTS, kinds, known, learn


def words(text, **options):
    options = {"language": "en", "stem": False} | options
    return " ".join(preview_tokens([text], Preprocessing(**options))[0][0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C++, C#, F# and (.NET) on C++17.", "C++ C# F# .NET C++17"),
        ("C++/C# or ASP.NET, Node.js", "C++ C# ASP.NET Node.js"),
        ("R&D at AT&T's, P&amp;L, Q&A, fish&chips", "R&D AT&T P&L Q&A fish chips"),
        ("The A/C, I/O and/or n/a w/o", "A/C I/O"),
        ("W-2, I-9, 401(k), USB-C, T-shirt, mid-2020", "W-2 I-9 401(k) USB-C T-shirt mid"),
        ("IT broke it in the US for us", "IT broke US"),
        ("I use R. Loops in C, (R or C++) and R's plots", "R Loops C R C++ R plots"),
        ("John R. Smith, Lee, C., 30 °C, (C) Acme(R), C:\\temp, r u", "John Smith Lee Acme temp"),
        ("Um, mm-hmm, the, uh, parcel", "parcel"),
        ("please FIX IT NOW", "FIX"),
        ("rent-a-car, well-being, example.net", "rent car"),
        ("ship-\nment, cou- \r\n rier, pay\xad\nment", "shipment courier payment"),
        ("COVID-\n19, pre-\nand post-war, item -\nlist", "COVID19 pre post war item list"),
        ("should've youre don´t don`t doesn t y'all they’ll've John'll", "John"),
    ],
)
def test_terms_hyphens_and_contractions(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    ("trained", "asked"),
    [
        ("Wi-Fi", "wifi WiFi wi‑fi"),
        ("covid19", "COVID-19 Covid-19"),
        ("email", "E-mail e-mails"),
        ("W2", "W-2"),
        ("U.S.", "US"),
        ("login log-in", "Log-In"),
    ],
)
def test_spellings_of_one_word(trained, asked):
    pipeline = TextPipeline.from_json(learn([trained], language="en").pipeline.to_json())
    assert len(pipeline.words) == 1
    assert pipeline.count([asked]).bags.counts.tolist() == [len(asked.split())]


def test_a_real_hyphen_at_a_lines_end_still_parts_two_words():
    learned = learn(["credit limit, card", "a credit-\ncard, a state-\nment"], language="en")
    assert learned.pipeline.words == ["card", "credit", "limit", "statement"]
    assert kinds(learned.pipeline, "<b>state-\n ment")[1] == ("state-\n ment", "known")


def test_a_language_named_by_a_letter_is_counted_in_new_text():
    pipeline = learn(["Plots in R", "r u Ann R. Lee"], language="en").pipeline
    bags = pipeline.count(["R or r, Bo R. Ek, R"]).bags
    assert (bags.counts.tolist(), "R" in pipeline.words) == ([2], True)


def test_seeds_tell_languages_apart():
    pipeline = learn(["I use C++", "I use C#"], keep_words=["C++", "c#"]).pipeline
    assert [pipeline.words[n] for seed in ("C++", "c#") for n in pipeline.word_ids(seed)] == [
        "C++",
        "C#",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "[b]parcel[/b] [url=http://a.example]late[/url] [img]cat.png[/img] [color=red][/color]",
        '[QUOTE="Ann, post: 3"]parcel[/QUOTE] [size=4]late[/size]',
        "## **parcel** [late](docs/page.md) ![screen shot](img/a.png) :smile:",
        "```python\nparcel\n```\n- [x] _late_",
        "h2. parcel\n{code:java}late{code} [~ann.lee] !shot.png|thumbnail! {color:red}{color}",
        "'''parcel''' [[File:Box.jpg|thumb]] {{cite web|title=Boxes}} [[late]]",
        "parcel [cid:image001.png@01D9] late [image: logo]_x000D_",
    ],
)
def test_markup_is_no_word(text):
    assert words(text) == "parcel late"


@pytest.mark.parametrize(
    "text",
    [
        "Hi Tova,\n\nparcel late\n\nBest regards,\nBoris Lee\nHead of Sales | Acme\nTel: 555 01",
        "Dear Mr. Lee, parcel late. Thanks, Boris",
        "parcel late\n\nBest,\n\nBoris\n\nSent from my Samsung Galaxy smartphone.",
        "parcel late. Get Outlook for iOS",
        "parcel late\n-- \nboris, who sells boxes",
        "parcel\n\nOn Wed, Feb 1, 2025 at 1:00 PM Tova Stubb <\nt@example.com> wrote:\n> Hi Bo,\n"
        "> late\n> Kind regards,\n> Tova Stubb\n",
        "parcel\r\n\r\n-----Original Message-----\r\nFrom: Remy <r@example.com>\r\n"
        "Sent: Thursday, March 3, 2025\r\nTo: Lars Mock\r\nSubject: RE: Fwd: late\r\n",
        "<p>parcel</p><b>From:</b> Remy Prox<br><b>Sent:</b> Monday<br><b>To:</b> Lars<br>"
        "<b>Subject:</b> late<br><br>Regards,<br>Remy Prox",
        "parcel. Sent from my iPad On 3 May 2025, at 10:00, Ann Lee wrote: > late",
        "parcel From: Ann Lee Sent: Monday To: Bo Subject: RE: late",
        "Hallo Frau Meier,\nparcel\nMit freundlichen Grüßen\nJörg\n\nVon meinem iPhone gesendet"
        "\n\nAm 03.05.2025 um 10:00 schrieb Eva Meier <e@example.de>:\n> late",
        "parcel\nCordialement,\nÉmile\nLe 3 mai 2025 à 10:00, Anne a écrit :\n> late",
    ],
)
def test_what_surrounds_a_mail_is_no_word(text):
    assert words(text) == "parcel late"
    assert words(text, strip_boilerplate=False) != "parcel late"


@pytest.mark.parametrize(
    "text",
    [
        "From: Oslo\nTo: Rome",
        "Parcel late.\nThanks to Boris, refund arrived",
        "Parcel late.\nBest Buy",
        "Parcel late.\nThanks\nRefund arrived late.",
        "Photos sent from my iPhone fail",
        "On Monday Boris wrote: refund",
        "Hello Kitty bag torn",
        "[printer broken] list[index] {user} std::vector::size",
    ],
)
def test_what_only_looks_like_it_is_kept(text):
    assert words(text) == words(text, strip_boilerplate=False)
    assert len(words(text).split()) >= 2


@pytest.fixture(scope="module")
def survey():
    answers = ["NA", "No comment", "Not applicable", "nada", "no refund", "the comment box"]
    return learn([*TEXTS, *answers])


@pytest.mark.parametrize(
    "text",
    [
        *["NA", "N.A.", "#N/A", "none!", "-", "[blank]", "[deleted]", "(empty)", "<p>NULL</p>"],
        *["No description provided.", "Nope, nothing to add at this time, thanks", "I don’t know"],
        *["N/A - no further comments", "all good 👍", "n/a\n\nSent from my iPhone", "k. A."],
        "[No abstract available]",
        *["Keine Angabe", "Rien à signaler", "Sin comentarios", "Нет", "特になし", "没有意见"],
    ],
)
def test_a_non_answer_has_no_words(survey, text):
    assert survey.pipeline.count([text]).n_tokens.tolist() == [0]
    assert {kind for _, kind in kinds(survey.pipeline, text)} <= {"ignored", "stop"}


def test_non_answers_take_no_part_in_training(survey):
    assert (survey.counts.sum(axis=1) > 0).tolist()[-6:] == [False] * 4 + [True] * 2
    assert not {"NA", "applicable", "nada"} & set(survey.pipeline.words)
    assert known(survey.pipeline, "I can't add a comment")[-1] == "comment"
    assert survey.warnings == []
