"""A page stays true when the user or the model has moved on since it was drawn."""

from playwright.sync_api import expect

from tests.server.web.pages import dated_tickets, said, seeded_model, shown, topic
from tests.support.api import ok


def test_go_to_the_current_version_goes_to_the_one_that_is_current_by_then(pages, sqlite_api, own):
    def add_word(model, word):
        edits = [{"op": "add_word", "topic": 0, "word": word}]
        return ok(sqlite_api.post(f"/v1/models/{model}/edits", json={"edits": edits}))["id"]

    second = add_word(own, "receipt")
    pages.open(f"models/{own}/workbench")
    third = add_word(second, "bank")
    pages.button("Go to the current version").click()
    expect(pages.link("2 edits")).to_be_visible()
    assert shown(pages) == third


def test_back_closes_a_question_and_an_edit_under_way_reaches_the_page(pages, own, get):
    held = []
    pages.open(f"models/{own}/history")
    pages.link("Rows").click()
    topic(pages, "login").click()
    pages.button("Dissolve").click()
    pages.page.route("**/edits", lambda route: held.append(route))
    with pages.page.expect_request("**/edits"):
        pages.agree("Dissolve")
    pages.page.go_back()
    expect(pages.card("History")).to_be_visible()
    expect(pages.page.get_by_role("dialog")).to_have_count(0)
    held[0].continue_()
    expect(pages.card("History")).to_contain_text("Dissolved “login”")
    expect(pages.button("Undo")).to_have_attribute("title", "Dissolved “login”.")
    assert shown(pages) == get(f"models/{own}")["current_model_id"]


def test_a_tab_forgets_what_was_erased_and_can_still_undo_its_edit(pages, sqlite_api, get):
    named = {"id": "named", "text": "Marisol Quintanilla sent the invoice for my parcel"}
    corpus = sqlite_api.upload([*dated_tickets(), named])
    model = seeded_model(sqlite_api, corpus)
    pages.open(f"models/{model}/workbench?topic=0")
    pages.button("Rename").click()
    pages.field("Name").fill("Ask Quintanilla")
    pages.agree("Rename")
    said(pages, "Renamed")
    pages.field("A word to add").fill("receipt")
    pages.button("Add").click()
    said(pages, "Added the word")
    pages.open(f"models/{shown(pages)}/review?q=Quintanilla")
    pages.page.keyboard.press("Enter")
    expect(pages.card("Your decisions")).to_contain_text("Quintanilla")

    ok(sqlite_api.post(f"/v1/corpora/{corpus}/erasures", json={"document_ids": ["named"]}))
    sqlite_api.run_jobs()
    pages.open(f"models/{shown(pages)}/workbench")
    assert "Quintanilla" not in pages.page.evaluate("JSON.stringify({...sessionStorage})")
    pages.shows("1 to apply")
    pages.button("Undo").click()
    said(pages, "Undone")
    assert get(f"models/{model}")["current_model_id"] == model
