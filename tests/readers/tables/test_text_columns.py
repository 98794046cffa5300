import json

import pytest

from tests.readers.support import as_csv, read, refusal

N = 12
SAID = [f"The parcel was {n} days late and the box was torn" for n in range(N)]
REPLIES = [f"Dear customer {n}, we are so sorry to hear that. " * 4 for n in range(N)]
DAYS = [f"2024-03-{n + 13}" for n in range(N)]
LATER = [f"2024-04-{n + 13}" for n in range(N)]


def sheet(columns):
    return as_csv([list(columns), *zip(*columns.values(), strict=True)])


def a_third(cells):
    return [cell if n % 3 == 0 else "" for n, cell in enumerate(cells)]


@pytest.mark.parametrize(
    ("review", "reply", "replied"),
    [
        ("Review Text", "Developer Reply Text", "Developer Reply Date and Time"),
        ("Review", "Developer Response", "Developer Response Date"),
        ("Review Content", "Company Response", "Company Reply Date (UTC)"),
        ("content", "replyContent", "repliedAt"),
        ("review_text", "owner_answer", "owner_answer_timestamp"),
        ("Comment", "Response", "Last update"),
        ("Description", "Resolution", "Closed"),
        ("Issue", "Agent notes", "Closed"),
        ("Bewertung", "Antwort des Inhabers", "Closed"),
        ("Bewertungstext", "Antwort des Inhabers", "Closed"),
        ("Texte de l'avis", "Réponse du propriétaire", "Closed"),
        ("Texto de la reseña", "Respuesta del desarrollador", "Closed"),
    ],
)
@pytest.mark.parametrize("reviews", [SAID, a_third(SAID)])
def test_the_review_is_the_text_and_not_the_reply(review, reply, replied, reviews):
    data = sheet({replied: LATER, reply: REPLIES, "Submitted": DAYS, review: reviews})
    result = read("a.csv", data)
    assert (result.each("text"), result.each("date"), result.warnings.count("longer")) == (
        reviews,
        DAYS,
        0,
    )


def test_replies_alone_ask_but_a_surveys_response_is_its_text():
    problem = refusal("a.csv", sheet({"Stars": [5] * N, "Developer Reply Text": REPLIES}))
    assert "apart from the replies in 'Developer Reply Text'" in problem.detail
    data = sheet({"Question": ["What did you think of it?"] * N, "Response": SAID})
    assert read("a.csv", data).each("text") == SAID


def test_app_store_connects_reviews():
    fields = {"title": "Late", "body": SAID[0], "createdDate": DAYS[0]}
    data = json.dumps({"data": [{"type": "customerReviews", "id": "7", "attributes": fields}]})
    [document] = read("a.json", data).documents
    assert (document.id, document.text, document.date) == ("7", f"Late\n\n{SAID[0]}", DAYS[0])


@pytest.mark.parametrize("liked", ["Good price", "The staff were kind and quick to help"])
@pytest.mark.parametrize("header", [("Likes", "Dislikes"), ("Pros", "Cons"), ("Pros", "Comments")])
def test_open_columns_ask_however_few_answered_one(header, liked):
    data = sheet(dict(zip(header, (a_third([liked] * N), SAID), strict=True)))
    assert "could be in {!r}, {!r}".format(*header) in refusal("a.csv", data).detail


def test_short_answers_to_an_open_question_are_joined_too():
    liked = ["Good price", "Speed", "Kind staff", "The app"] + [""] * (N - 4)
    result = read("a.csv", sheet({"What did you like?": liked, "And what not?": SAID}))
    assert result.documents[0].text == f"Good price\n\n{SAID[0]}"


def test_a_sparse_column_of_writing_with_any_name_asks():
    problem = refusal("a.csv", sheet({"Gut": a_third(SAID), "Schlecht": SAID}))
    assert "could be in 'Schlecht', 'Gut'" in problem.detail


def test_counts_names_and_products_beside_the_text_raise_no_doubt():
    others = {
        "Likes": range(N),
        "What is your name?": [f"Ann {letter}ee" for letter in "ABCDEFGHIJKL"],
        "What is your job title?": [f"Grade-{letter} nurse" for letter in "ABCDEFGHIJKL"],
        "How long did you wait?": [f"{n} minutes" for n in range(N)],
        "Product": ["Echo Dot with clock"] * N,
    }
    assert read("a.csv", sheet(others | {"Story": SAID})).read_as.text_columns == ["Story"]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Region", ["North", "South"] * 6),
        ("Feedback", ["Positive", "Negative"] * 6),
        ("Plan", ["Pay as you go", "Monthly with phone"] * 6),
        ("Customer", [f"Ann Marie {letter}ee" for letter in "ABCDEFGHIJKL"]),
        ("Last update date and time", [f"{day}T10:00:00Z" for day in DAYS]),
        ("Contact", [f"ann{n}@example.com" for n in range(N)]),
    ],
)
def test_a_table_without_text_asks(name, cells):
    data = sheet({"id": range(N), "date": DAYS, name: cells, "Score": range(N)})
    problem = refusal("a.csv", data)
    assert (problem.code, problem.field) == ("ambiguous_file", "text_columns")
    assert f"'{name}' holds only labels or names, such as '{cells[0]}'" in problem.detail
    assert read("a.csv", data, text_columns=[name]).each("text") == cells


def test_an_append_does_not_take_a_column_that_lay_beside_the_text():
    earlier = read("a.csv", sheet({"text": SAID, "Notes": REPLIES})).read_as
    problem = refusal("b.csv", sheet({"Notes": REPLIES}), earlier=earlier)
    assert "lacks the corpus's text, 'text'" in problem.detail


def test_lists_of_like_objects_are_all_read():
    data = json.dumps({"train": [{"text": "late"}], "test": [{"text": "lost"}], "by": [{"a": 1}]})
    assert [(each.text, each.metadata) for each in read("a.json", data).documents] == [
        ("late", {"list": "train"}),
        ("lost", {"list": "test"}),
    ]


def test_a_products_name_does_not_stand_in_for_an_empty_text():
    data = sheet({"Product": ["Echo Dot with clock and battery"] * N, "Comment": [""] * N})
    assert "'Comment' of 'a.csv' is empty" in refusal("a.csv", data).detail
