"""Findings leave out what is obvious or private, and say what shares would hide."""

import io
import re
from datetime import date

import numpy as np
import openpyxl
import pytest

from app.analysis.obvious import is_named_in, restates
from app.analysis.surges import surges
from app.analysis.texts import Place, as_text, read_passages
from app.text.contacts import labelled
from tests.analysis.support import survey
from tests.exports.support import Page, report
from tests.support.api import ok
from tests.support.months import tickets
from tests.support.tickets import THEMES

CONTACTS = ["07700 900123", "ann.quill@example.org", "4111 1111 1111 1111"]
PRIVATE = re.compile(r"7700|900123|quill|example\.org|4111|1111|5550143", re.I)
DESKS = {"billing": "Invoice desk", "login": "First desk", "delivery": "Second desk"}


@pytest.fixture(scope="module")
def model(sqlite_api):
    rows = survey(
        feedback=lambda n, row: int(row["rating"] > 2),
        mood=lambda n, row: ["negative", "neutral", "positive"][n % 3],
        agent=lambda n, row: f"{'ab'[n % 2]}.quill@example.org",
        product=lambda n, row: f"Model {'ABCDEFGHIJKLMNOP'[n % 16]}",
        phone=lambda n, row: 2025550143,
        spent=lambda n, row: str(12345678 + n),
    )
    for n, row in enumerate(rows):
        theme = next(name for name, texts in THEMES.items() if row["text"].startswith(tuple(texts)))
        row["metadata"]["desk"] = (
            DESKS[theme] if theme == "billing" else [*DESKS.values()][1 + n % 2]
        )
        row["text"] = f"{CONTACTS[n % 3]} {row['text']}"
        row["date"] = "2024-05-29" if n % 20 == 0 else row["date"]
    seeds = zip(THEMES, ["invoice", "password", "parcel"], strict=True)
    seed_words = [{"name": f"{word} 07700 900123", "words": [word]} for _, word in seeds]
    model = sqlite_api.train(sqlite_api.upload(rows), 3, seed_words=seed_words, effort=0.1)
    ok(sqlite_api.patch(f"/v1/models/{model}/topics/1", json={"theme": "For quill@example.org"}))
    return f"models/{model}"


def test_it_compares_by_the_product_and_not_by_what_restates_the_score(sqlite_api, model):
    columns = ok(sqlite_api.get(f"/v1/{model}/columns"))
    order = [name for name in columns["groups"] if name != "rating"]
    assert order[:4] == ["region", "plan", "desk", "product"] and "feedback" in order
    assert columns["compare"] == order[:3]


def test_a_strong_effect_is_no_restatement():
    chance = np.random.default_rng(0)
    groups, noise = chance.integers(2, size=500), chance.normal(size=500)
    assert not restates(groups, 1.5 * groups + noise)
    assert restates((noise > 1).astype(int), noise)


def test_a_groups_own_name_is_no_finding(sqlite_api, model):
    items = ok(sqlite_api.get(f"/v1/{model}/compare?column=desk&against=rest"))["items"]
    assert all(item["clear"] for item in items if item["topic"] == 0)
    assert [item["obvious"] for item in items] == [item["topic"] == 0 for item in items]
    said = Page(report(sqlite_api, model, compare=["desk", "region"]).text).sections["findings"]
    assert "“invoice [number]” comes up more where region" in said
    assert not re.search(r"invoice \[number]” comes up \w+ where desk", said)
    assert re.search(r"29 May 2024 had 30 texts, [\d.]+ times the usual", said)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([140, 134, 138, 150, 156, 308, 303, 134], [5, 6]),
        ([100, 20, 20, 20, 20, 20, 20] * 6, []),
        ([30] * 30 + [90] * 10, []),
        ([12] * 30 + [22], []),
        ([50, 200], []),
    ],
)
def test_only_a_day_that_stands_out_is_a_surge(counts, expected):
    days = (np.datetime64("2024-01-01") + np.arange(len(counts))).repeat(counts)
    assert [surge.day for surge in surges(days)] == [date(2024, 1, 1 + n) for n in expected]


def test_no_effect_or_interval_passes_the_scores_range(sqlite_api):
    rows = survey(24)
    for n, row in enumerate(rows):
        is_billing = row["metadata"]["rating"] < 3 and n > 2
        row["metadata"]["rating"] = 1 if is_billing else 5
    model = sqlite_api.train(sqlite_api.upload(rows), 3, effort=0.05)
    items = ok(sqlite_api.get(f"/v1/models/{model}/impact?column=rating"))["items"]
    means = [end for item in items for end in item["mean_score_interval"] or ()]
    assert min(means) >= 1 and max(means) == 5
    assert all(abs(end) <= 4 for item in items for end in item["interval"] or ())


def test_a_topic_that_grows_is_a_riser_with_one_share_and_no_new_subject(sqlite_api):
    crashes = [row for row in tickets(11, 12) if re.search(r"\bapp\b", row["text"])]
    earlier = [row | {"date": "2025-09-15"} for row in crashes[:15]]
    corpus = sqlite_api.upload(tickets(9, 10) + earlier)
    seeds = [{"name": "App crashes", "words": ["app", "crashes", "freezes"]}]
    model = f"models/{sqlite_api.train(corpus, 8, effort=0.1, seed_words=seeds)}"
    said = Page(report(sqlite_api, model, new_from="2025-10").text).sections["findings"]
    found = ok(sqlite_api.get(f"/v1/{model}/new-subjects?from=2025-10"))
    october = ok(sqlite_api.get(f"/v1/{model}/trends?from=2025-10"))["items"][0]["topics"][0]
    assert found["items"] == [] and found["rising"][0]["new_share"] == october["document_share"]
    assert f"“App crashes” rose to {october['document_share']:.0%} " in said
    assert "is a new subject" not in said
    assert is_named_in("hold", "hours, hold, delayed") and not is_named_in("Apple Pay", "pay")


def test_a_report_has_no_contact_details(sqlite_api, model):
    page = " ".join(Page(report(sqlite_api, model, compare="agent").text).sections.values())
    assert not PRIVATE.search(page)
    assert all(each in page for each in ("[e-mail] 1", "[e-mail] 2", "For [e-mail]", "[number]"))
    content = report(sqlite_api, model, compare="agent", format="xlsx").content
    book = openpyxl.load_workbook(io.BytesIO(content))
    cells = [cell for sheet in book for row in sheet.values for cell in row]
    assert not [c for c in cells if isinstance(c, str | int) and PRIVATE.search(str(c))]
    assert "12345678" in cells and "r599" in cells


def test_a_passage_that_halves_a_number_shows_none_of_it(sqlite_api):
    text = "Please ring 07700 900123 about the $1,299.99 of 2024-03-15"
    corpus, db = sqlite_api.upload([{"text": text}]), sqlite_api.context.db
    places = [Place(serial, *ends) for serial in (0, 1) for ends in ((0, 17), (18, 99))]
    found = read_passages(db, corpus, places, 100, to_quote=True).values()
    expected = ["Please ring [number]", "[number] about the $1,299.99 of 2024-03-15"]
    assert [labelled(as_text(part)) for part in found] == expected
