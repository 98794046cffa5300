"""The workbench: finding rows, correcting topics, the review, and one model with a history."""

import re

import pytest
from playwright.sync_api import expect

from app.editing import routes
from tests.server.web.pages import rows_of, said, shown, topic
from tests.support.api import ok
from tests.support.tickets import THEMES


def test_a_filter_has_counts_and_is_carried_to_trends_and_downloads(pages, sqlite_api, model, get):
    route = f"models/{model}/documents"
    n = get(route, q="refunds", where="theme:billing")["n_matching"]
    assert 0 < n < 20
    pages.open(f"models/{model}/workbench")
    expect(pages.all(".rows > li")).to_have_count(40)
    pages.button("Next rows").click()
    pages.shows("41 to 60 of 60 rows")
    pages.field("Search the rows").fill("refunds")
    expect(topic(pages, "billing").locator(".n")).to_have_text(str(n))
    pages.button("Filter").click()
    pages.field("Value").select_option(label=f"billing ({n})")
    pages.field("From").fill("2024-02-01")
    pages.shows("No row matches")
    pages.button("Remove the filter from 2024-02-01").click()
    topic(pages, "billing").click()
    pages.reload()
    expect(pages.all(".rows > li")).to_have_count(n)
    first = get(route, q="refunds", topic=0)["items"][0]
    expect(pages.all(".evidence").first).to_have_text(", ".join(first["evidence"]))
    expect(pages.all(".rows > li").first.locator("mark", has_text="refund").first).to_be_visible()

    pages.link("Download them").click()
    assert len(rows_of(pages.download(pages.button("CSV"))[1])) == n
    pages.page.go_back()
    pages.link("Their trends").click()
    expect(pages.all(".multiples li")).to_have_count(1)
    (january,) = rows_of(pages.download(pages.button("Download as CSV"))[1])
    assert january["count"] == str(n)

    other = sqlite_api.upload(["Refund my invoice", "My parcel is late", "Refund the parcel"])
    ok(sqlite_api.post(f"/v1/models/{model}/batches", json={"corpus_id": other}))
    sqlite_api.run_jobs()
    pages.link("Downloads").click()
    pages.link("Its rows").click()
    pages.field("Search the rows").fill("parcel")
    expect(pages.all(".rows > li")).to_have_count(2)
    pages.link("Download them").click()
    assert len(rows_of(pages.download(pages.button("CSV").first)[1])) == 2


@pytest.mark.quick
def test_rows_move_and_topics_change_and_each_step_can_be_undone(pages, own, get):
    pages.open(f"models/{own}/workbench?topic=0")
    boxes = pages.all(".rows input")
    boxes.nth(12).check()
    boxes.nth(14).click(modifiers=["Shift"])
    ids = pages.all(".rows :checked").evaluate_all("all => all.map(box => box.value)")
    pages.page.keyboard.press("m")
    expect(pages.field("Move them to")).to_be_focused()
    pages.field("Move them to").select_option(label="1 login")
    top = pages.page.evaluate("scrollY")
    pages.lose_next_reply("**/edits")
    pages.button("Move").click()
    pages.button("Try again").click()
    said(pages, "Moved 3 rows to “login”")
    assert len(get("models", lineage_id=own)["items"]) == 2
    moved = get(f"models/{shown(pages)}/documents", topic=1)["items"]
    assert set(ids) <= {row["id"] for row in moved}
    expect(topic(pages, "login").locator(".gain")).to_contain_text("+")
    expect(topic(pages, "billing")).to_have_attribute("aria-current", "true")
    expect(boxes.nth(12)).to_be_focused()
    assert pages.page.evaluate("scrollY") > top / 2 > 0
    pages.page.keyboard.press("Control+z")
    said(pages, "Undone: Moved 3 rows")
    assert shown(pages) == own

    pages.button("Split").click()
    pages.field("Number of parts").fill("20")
    pages.expect_status(422)
    pages.agree("Split")
    refusal = pages.page.get_by_role("dialog").get_by_role("alert")
    expect(refusal).to_contain_text("This topic cannot be splitIt has 20 distinct texts")
    pages.agree("Cancel")
    pages.button("invoice").click()
    pages.button("Remove from this topic").click()
    said(pages, "Removed the word “invoice”")
    expect(pages.button("invoice")).to_have_count(0)
    pages.field("A word to add").fill("invoice")
    pages.button("Add").click()
    expect(pages.button("invoice")).to_be_visible()
    said(pages, "Added the word")

    pages.button("Merge").click()
    pages.page.get_by_role("dialog").get_by_label("login").check()
    pages.field("Name").fill("account")
    pages.agree("Merge")
    expect(pages.all(".topic-buttons .topic-name")).to_have_text(
        ["All topics", "account", "delivery"]
    )
    pages.button("Rename").click()
    pages.field("Name").fill("customer")
    pages.agree("Rename")
    said(pages, "Renamed")
    for button, name in ("Undo", "account"), ("Undo", "billing"), ("Redo", "account"):
        pages.button(button).click()
        expect(pages.card("Topic").locator("h2")).to_have_text(name)

    merged = shown(pages)
    pages.open(f"models/{merged}/topics/1")
    pages.shows("It was merged into")
    expect(pages.all(".topic-list li")).to_have_count(2)
    expect(pages.all(".map circle")).to_have_count(2)
    pages.open(f"models/{merged}/topics/2")
    expect(pages.all(".topic-head")).to_contain_text("20 documents (33%)")
    pages.open(f"models/{merged}/trends")
    expect(pages.all(".multiples li")).to_have_count(2)


def test_topics_are_added_and_dissolved(pages, sqlite_api, own, get, monkeypatch):
    pages.open(f"models/{own}/workbench?q=refund")
    pages.field("Select the rows on this page").check()
    pages.field("Move them to").select_option(label="A new topic…")
    pages.button("Move").click()
    pages.field("Name").fill("refunds")
    pages.agree("Add")
    n = get(f"models/{own}/documents", q="refund")["n_matching"]
    expect(topic(pages, "refunds").locator(".n")).to_have_text(str(n))
    topic(pages, "refunds").click()
    with monkeypatch.context() as large_corpus:
        large_corpus.setattr(routes, "_MOST_DOCUMENTS", 10)
        pages.button("Dissolve").click()
        pages.agree("Dissolve")
        expect(pages.page.get_by_role("dialog", name="Editing")).to_contain_text("Waiting")
    sqlite_api.run_jobs()
    expect(topic(pages, "All topics")).to_have_attribute("aria-current", "true")
    pages.button("Add a topic").click()
    pages.field("Name").fill("couriers")
    pages.field("Words, with commas").fill("courier")
    pages.field("Examples, one on each line").fill("The courier was rude")
    pages.agree("Add")
    expect(pages.card("Topic").locator("h2")).to_have_text("couriers")
    steps = get(f"models/{shown(pages)}/history")["items"]
    assert [step["op"] for step in steps] == ["add_topic", "dissolve", "add_topic"]

    file = sqlite_api.get(f"/v1/models/{shown(pages)}/export").content
    imported = ok(sqlite_api.post("/v1/models/import", files={"file": file}))["id"]
    pages.open(f"models/{imported}/workbench")
    topic(pages, "couriers").click()
    pages.button("Dissolve").click()
    pages.agree("Dissolve")
    said(pages, "Dissolved “couriers”")
    pages.link("History").click()
    expect(pages.all(".versions li p:first-child")).to_contain_text(
        ["Dissolved “couriers”", "Imported", "Added “couriers”"]
    )


@pytest.mark.quick
def test_the_review_gathers_decisions_by_keyboard_and_sends_one_edit(pages, own, get):
    queue = get(f"models/{own}/documents", order="uncertain", limit=4)["items"]
    other = (queue[2]["top_topic"] + 1) % 3
    keyboard, text = pages.page.keyboard, pages.all(".quoted .excerpt")
    pages.open(f"models/{own}/review")
    for key, row in zip(["Enter", "1", "b", "s", "t"], [0, 1, 2, 1, 2], strict=True):
        expect(text).to_have_text(queue[row]["text"])
        keyboard.press(key)
    keyboard.type(list(THEMES)[other])
    keyboard.press("Enter")
    pages.shows("1 confirmed, 1 corrected")
    pages.reload()
    pages.shows("2 to apply")
    expect(text).to_have_text(queue[1]["text"])
    keyboard.press("Control+Enter")
    said(pages, "learned from your decisions")
    assert get(f"models/{shown(pages)}")["parent_model_id"] == own
    rows = get(f"models/{shown(pages)}/documents", limit=60)["items"]
    confirmed = {row["id"]: row["top_topic"] for row in rows if row["confirmed"]}
    assert confirmed == {queue[0]["id"]: queue[0]["top_topic"], queue[2]["id"]: other}
    expect(pages.link("Review")).to_be_visible()


def test_versions_are_one_model_that_an_alias_follows_only_when_asked(pages, sqlite_api, own, get):
    ok(sqlite_api.put("/v1/aliases/live", json={"model_id": own}))
    edits = {"edits": [{"op": "merge", "topics": [0, 1]}]}
    merged = ok(sqlite_api.post(f"/v1/models/{own}/edits", json=edits))["id"]
    pages.open(f"models/{own}/workbench?topic=2")
    pages.button("Go to the current version").click()
    expect(topic(pages, "login")).to_have_count(0)

    pages.open()
    entry = pages.card("Models").get_by_role("listitem").filter(has_text="test_versions")
    expect(entry).to_contain_text(re.compile("2 topics.*1 edit.*another version is in use as live"))
    entry.get_by_role("link").click()
    pages.link("1 edit").click()
    expect(pages.all(".versions li p:first-child")).to_have_text(
        ["Merged “login” into “billing”.", "Trained."]
    )
    for button, holder in ("Promote this version", merged), ("Roll back", own):
        pages.button(button).click()
        pages.agree("Move")
        expect(pages.button(button)).to_have_count(int(holder == own))
        expect(pages.button("Promote this version")).to_have_count(int(holder == own))
        assert get("aliases/live")["model_id"] == holder
    pages.button("Make current").click()
    pages.agree("Make current")
    expect(pages.card("Other versions")).to_contain_text("Merged")
    assert get(f"models/{merged}")["superseded"]

    sqlite_api.delete("/v1/aliases/live")
    pages.open(f"models/{own}/manage")
    pages.field("This model's name").fill("Every version")
    pages.button("Rename").click()
    said(pages, "Renamed")
    assert get(f"models/{merged}")["name"] == "Every version"
    pages.button("Delete model").click()
    pages.agree("Delete")
    said(pages, "deleted")
    assert get("models", lineage_id=own)["items"] == []


def test_a_training_takes_labels_and_lists_of_words(pages, sqlite_api, corpus, get):
    pages.open(f"corpora/{corpus}")
    pages.field("Column of labels").select_option("theme")
    expect(pages.field("Number of topics")).to_have_value("")
    pages.page.get_by_text("More settings").click()
    pages.field("Phrases to keep whole").fill("cost of living")
    pages.field("Synonyms").fill("shipment = parcel, box")
    pages.button("Train").click()
    pages.card("Training").wait_for()
    sqlite_api.run_jobs()
    expect(pages.card("Agreement with your labels").get_by_role("listitem")).to_have_count(3)
    agreement = get(f"models/{shown(pages)}/metrics")["label_agreement"]["agreement"]
    expect(pages.card("Agreement with your labels")).to_contain_text(f"{agreement:.0%} of")
    pages.shows("entries of “Phrases to keep whole” do not occur")

    pages.link("Manage").click()
    pages.page.get_by_text("More settings").click()
    pages.field("Words to keep apart from their stem").fill("billing")
    pages.field("Phrases to keep whole").clear()
    pages.field("Synonyms").fill("shipment = parcel")
    pages.button("Retrain").click()
    pages.card("Training").wait_for()
    sqlite_api.run_jobs()
    model = get(f"models/{shown(pages)}")
    assert model["preprocessing"]["keep_phrases"] == []
    lists = [model["preprocessing"][name] for name in ("synonyms", "no_stem")]
    assert (model["label_column"], lists) == (
        "theme",
        [{"shipment": ["parcel"]}, ["billing"]],
    )
