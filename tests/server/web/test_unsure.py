"""The pages mark and count the tags that the service calls unsure, and no others."""

import pytest
from playwright.sync_api import expect

from tests.support.api import ok
from tests.support.exploring import with_unsure_tags

MEANING = "A tag is unsure if"


@pytest.fixture(scope="module")
def tagged(sqlite_api):
    return with_unsure_tags(sqlite_api)


def test_the_overview_and_a_topic_count_and_mark_them(pages, tagged, get):
    model, results = tagged
    unsure = [result for result in results.values() if result["unsure"]]
    pages.open(f"models/{model}")
    expect(pages.card("Topics")).to_contain_text(f"Unsure tags: {len(unsure)}.")
    expect(pages.card("How good is it?")).to_contain_text(f"{len(unsure)} of {len(results)}.")

    tops = [result["topics"][0]["topic"] for result in unsure]
    pages.open(f"models/{model}/topics/{tops[0]}")
    expect(pages.all(".topic-head")).to_contain_text(f"{tops.count(tops[0])} unsure")
    documents = pages.card("Best documents")
    expect(documents.get_by_text(MEANING)).to_be_hidden()
    hits = get(f"models/{model}/topics/{tops[0]}/documents", limit=30)["items"]
    for shown in range(6, len(hits), 6):
        pages.button("More documents").click()
        documents.locator("li").nth(shown).wait_for()
    expected = [hit["id"] for hit in hits if results[hit["id"]]["unsure"]]
    assert expected
    expect(documents.locator("li:has(.unsure) a")).to_have_text(expected)
    expect(documents.get_by_text(MEANING)).to_be_visible()


@pytest.mark.parametrize("is_unsure", [True, False])
def test_the_reader_marks_a_text_and_those_like_it(pages, sqlite_api, tagged, is_unsure):
    model, results = tagged
    id = next(id for id, result in results.items() if result["unsure"] is is_unsure)
    pages.open(f"models/{model}/read?document={id}")
    expect(pages.all(".gist .unsure")).to_be_visible(visible=is_unsure)
    expect(pages.all(".sheet").get_by_text(MEANING)).to_be_visible(visible=is_unsure)
    body = {"document_id": id, "top_n": 4}
    hits = ok(sqlite_api.post(f"/v1/models/{model}/similar", json=body))["items"]
    expected = [hit["id"] for hit in hits if results[hit["id"]]["unsure"]]
    assert bool(expected) is is_unsure
    expect(pages.card("Similar documents").locator("li")).to_have_count(4)
    expect(pages.card("Similar documents").locator("li:has(.unsure) a")).to_have_text(expected)
