"""The pages go by a row's tags, however many it has."""

from playwright.sync_api import expect

from tests.server.web.pages import said
from tests.support.tags import plant_tags, with_second


def test_every_tag_is_shown_and_none_is_dropped_by_a_confirmation(pages, own, get, monkeypatch):
    plant_tags(monkeypatch, with_second(0, 2))
    (row,) = get(f"models/{own}/documents", topic=0, limit=1)["items"]
    assert [tag["topic"] for tag in row["tags"]] == [0, 2]
    pages.open(f"models/{own}/workbench?topic=0")
    expect(pages.all(".rows .facts").first).to_contain_text("0 billing 2 delivery")
    pages.link("Review").click()
    expect(pages.all(".quoted .facts")).to_contain_text("0 billing 2 delivery")
    pages.page.keyboard.press("Enter")
    expect(pages.card("Your decisions")).to_contain_text("Stays in 0 billing 2 delivery")
    pages.button("Apply 1 decision").click()
    pages.shows("Choose one for each row that has several")
    pages.button("Undo").click()
    expect(pages.card("Your decisions")).to_contain_text("None yet")
    pages.all(".options button").filter(has_text="billing").click()
    pages.shows("0 confirmed, 1 corrected")
    pages.button("Apply 1 decision").click()
    said(pages, "learned from")
