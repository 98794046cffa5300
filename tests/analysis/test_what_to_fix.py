"""What a manager can act on comes first, with the words that say what is wrong."""

from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from app.analysis.obvious import is_feeling
from app.analysis.phrases import common_phrases
from app.cli import cli
from app.models.tags import NEGATIVE, SENTIMENTS
from app.tagging.tagging import model_tagging
from tests.exports.support import Page, report
from tests.support.api import ok
from tests.support.tags import plant_tags

ROOMS = ["kitchen", "garage", "hall", "attic", "porch", "study", "cellar"]
# By topic: its seed word, and what people say of it.
SAID = {
    "Disappointment": ("awful", ["Awful and disappointing", "So disappointing, awful"]),
    "Battery": ("battery", ["The battery stopped charging", "My battery never lasts"]),
    "Screen": ("screen", ['The screen shows "Things to Try"', "A dim screen, with glare"]),
    "Zorba": ("zorba", ["I talk to Zorba", "We greet Zorba"]),
    "TV": ("tv", ["The TV remote pairs with the TV", "A TV channel on the TV"]),
}


@pytest.fixture(scope="module")
def model(sqlite_api):
    """The TV stick went on sale on 1 March, and only its buyers speak of a TV."""
    rows = []
    for n in range(250):
        name = list(SAID)[n % 5]
        day = "03-01" if name == "TV" else f"{2 + n // 5 % 2:02}-{2 + n // 10:02}"
        product = "Fire TV Stick" if name == "TV" else ["Dot", "Show"][n // 10 % 2]
        rating = {"Disappointment": 1, "Battery": 2, "Screen": 2 + n % 2}.get(name, 5)
        text = f"{SAID[name][1][n // 5 % 3 // 2]}. It is in the {ROOMS[n % 7]}, unit {n}."
        cells = {"product": product, "rating": rating}
        rows.append({"text": text, "date": f"2024-{day}", "metadata": cells})
    seeds = [{"name": name, "words": [word]} for name, (word, _) in SAID.items()]
    settings = {"tags_per_row": "one", "preprocessing": {"strip_boilerplate": False}}
    return sqlite_api.train(sqlite_api.upload(rows), 5, seed_words=seeds, effort=0.05, **settings)


@pytest.fixture
def get(sqlite_api, model, monkeypatch):
    def toned(table):
        rows = table.tags.rows
        is_bad = (rows % 5 < 3) | (rows % 15 == 3)
        tones = np.where(is_bad, NEGATIVE, SENTIMENTS.index("positive")).astype(np.uint8)
        return replace(table.tags, sentiments=tones)

    plant_tags(monkeypatch, toned)
    return lambda path, **query: ok(sqlite_api.get(f"/v1/models/{model}/{path}", params=query))


def test_a_feeling_or_a_brand_is_nothing_to_fix(sqlite_api, model, get):
    asides = {item["name"]: item["aside"] for item in get("priorities")["complaints"]}
    assert asides == {"Disappointment": "general", "Battery": None, "Screen": None} | {
        "Zorba": "general"
    }
    sections = Page(report(sqlite_api, f"models/{model}").text).sections
    assert "“Battery”: 50 texts (20%) complain of it, in words such as" in sections["findings"]
    assert "Disappointment" not in sections["findings"] and "Zorba" not in sections["findings"]
    assert "too general to act on: Disappointment (50), Zorba (17)." in sections["complaints"]


def test_a_brand_is_judged_on_all_rows(get):
    items = {item["name"]: item for item in get("priorities", sentiment="negative")["complaints"]}
    assert items["Zorba"]["aside"] == "general"


def test_the_command_lists_the_same(sqlite_api, model, get):
    printed = CliRunner().invoke(cli, ["priorities", model, "--url", sqlite_api.url]).stdout
    assert "\n1. Battery: 50 rows (20.0%)" in printed and "words: battery stopped" in printed
    assert "too general to act on: Disappointment (50), Zorba (17)." in printed


def test_a_complaint_has_the_words_that_recur_in_its_rows(get):
    items = {item["name"]: item for item in get("priorities")["complaints"]}
    assert items["Battery"]["phrases"][0] == "battery stopped charging"
    assert "Things to Try" in items["Screen"]["phrases"]
    asked = {"topic": items["Screen"]["topic"], "sentiment": "negative", "q": '"Things to Try"'}
    assert len(get("documents", limit=100, **asked)["items"]) == 34


def test_a_phrase_is_one_that_several_write_just_so(sqlite_api, model):
    pipeline = model_tagging(sqlite_api.context, model).model.trained.pipeline
    varied = [
        "It NEVER LASTS",
        "It doesn't last",
        "It never lasts",
        "It cannot last",
        "Never lasts",
    ]
    [three], [two] = (
        common_phrases(pipeline, [dict(enumerate(texts))], [""]) for texts in (varied, varied[:4])
    )
    assert [phrase.text.lower() for phrase in three] == ["never lasts"] and two == []


def test_a_change_that_one_group_brought_names_it(sqlite_api, model, get):
    reply = get("priorities", new_from="2024-03")
    cause = {"column": "product", "group": "Fire TV Stick", "grew": True}
    assert [(surge["day"], surge["cause"]) for surge in reply["surges"]] == [("2024-03-01", cause)]
    causes = {item["name"]: item["movement"]["cause"] for item in reply["topics"]}
    assert causes == dict.fromkeys(SAID) | {"TV": cause}
    said = Page(report(sqlite_api, f"models/{model}", new_from="2024-03").text).sections["findings"]
    assert "Most of that is from more texts where product is “Fire TV Stick”." in said
    assert "“TV” rose" not in said


def test_tv_is_obvious_for_the_fire_tv_stick(get):
    items = get("compare", column="product", against="rest")["items"]
    own = {item["name"]: item for item in items if item["group"] == "Fire TV Stick"}
    assert own["TV"]["clear"] and [name for name in own if own[name]["obvious"]] == ["TV"]


@pytest.mark.parametrize("name", ["Great experience", "Problems and faults", "Intention to return"])
def test_a_name_may_hold_only_a_feeling(name):
    assert is_feeling(name)


@pytest.mark.parametrize("name", ["Back problems", "Return issues", "Product quality", "5", ""])
def test_a_name_with_a_subject_is_no_feeling(name):
    assert not is_feeling(name)
