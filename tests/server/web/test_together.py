"""Two people at one model: what a page acknowledges holds, and a refusal loses nothing."""

import pytest
from playwright.sync_api import expect

from app.editing import routes
from tests.server.web.pages import Pages, dated_tickets, rows_of, said, seeded_model, shown, topic
from tests.support.api import ok


@pytest.fixture(scope="module")
def other_tab(browser):
    return browser.new_page()


@pytest.fixture
def colleague(other_tab, sqlite_api):
    with Pages(other_tab, sqlite_api.url) as watched:
        yield watched


@pytest.fixture
def current(get, own):
    return lambda: get(f"models/{own}")["current_model_id"]


@pytest.fixture
def history(get, current):
    return lambda: [step["op"] for step in get(f"models/{current()}/history")["items"]]


def edit(api, model, **fields):
    return ok(api.post(f"/v1/models/{model}/edits", json={"edits": [fields]}))["id"]


def choose_move(pages, row, target):
    """Gives the row's id."""
    box = pages.all(".rows input").nth(row)
    box.check()
    pages.field("Move them to").select_option(label=target)
    return box.get_attribute("value")


def add_word(pages, word):
    pages.field("A word to add").fill(word)
    pages.button("Add").click()
    said(pages, f"Added the word “{word}”")


def rename(pages, name):
    pages.button("Rename").click()
    pages.field("Name").fill(name)
    pages.agree("Rename")
    expect(pages.card("Topic").locator("h2")).to_have_text(name)


def confirmed(get, model):
    rows = get(f"models/{model}/documents")["items"]
    return {row["id"]: row["top_topic"] for row in rows if row["confirmed"]}


@pytest.mark.quick
def test_two_tabs_keep_each_others_work_and_undo_only_their_own(
    pages, colleague, own, get, current, history
):
    pages.expect_status(409)
    colleague.expect_status(409)
    pages.open(f"models/{own}/workbench?topic=0")
    colleague.open(f"models/{own}/workbench?topic=2")
    row = choose_move(pages, 19, "1 login")
    pages.button("Move").click()
    said(pages, "Moved 1 row")
    rename(colleague, "shipping")
    add_word(colleague, "driver")
    colleague.shows("had been edited meanwhile")
    add_word(colleague, "depot")
    assert (history(), confirmed(get, current())) == (["assign", "add_word", "add_word"], {row: 1})

    pages.page.keyboard.press("Control+z")
    said(pages, "Undone: Moved 1 row")
    assert (shown(pages), confirmed(get, current())) == (current(), {})
    assert history() == ["add_word", "add_word", "undo"]
    expect(topic(pages, "shipping")).to_be_visible()
    expect(pages.button("Undo")).to_be_disabled()
    pages.button("Redo").click()
    said(pages, "Redone")
    assert confirmed(get, current()) == {row: 1}

    colleague.open(f"models/{current()}/history")
    step = colleague.all(".versions li").filter(has_text="Added the word “driver”").first
    step.get_by_role("button", name="Undo this step").click()
    colleague.agree("Undo it")
    said(colleague, "Undone: Added the word “driver”")
    steps = get(f"models/{current()}/history")["items"]
    assert [step["word"] for step in steps if step["op"] == "add_word"] == ["depot"]
    assert confirmed(get, current()) == {row: 1}


def test_an_edit_that_clashes_is_asked_about_and_nothing_chosen_is_lost(
    pages, sqlite_api, own, get, current, history
):
    pages.expect_status(409)
    dialog = pages.page.get_by_role("dialog", name="This model has changed")
    pages.open(f"models/{own}/workbench?topic=0")
    row = choose_move(pages, 19, "1 login")
    edit(sqlite_api, own, op="assign", topic=2, document_ids=[row])
    pages.button("Move").click()
    expect(dialog).to_contain_text("Someone has given 1 row of yours other tags")
    pages.agree("See the current version")
    said(pages, "Your edit was not made")
    assert (shown(pages), confirmed(get, current())) == (current(), {row: 2})
    pages.button("Move").click()
    said(pages, "Moved 1 row to “login”")

    pages.button("Merge").click()
    pages.page.get_by_role("dialog").get_by_label("login").check()
    pages.field("Name").fill("account")
    edit(sqlite_api, current(), op="add_word", topic=1, word="browser")
    pages.agree("Merge")
    expect(dialog).to_contain_text("Added the word “browser”")
    pages.agree("See the current version")
    expect(pages.page.get_by_role("dialog")).to_have_count(0)
    pages.button("Merge").click()
    edit(sqlite_api, current(), op="add_word", topic=0, word="receipt")
    pages.agree("Merge")
    pages.lose_next_reply("**/edits")
    pages.agree("Make my edit anyway")
    pages.shows("The service did not answer")
    assert get(f"models/{current()}/topics/0")["name"] == "account"
    pages.agree("Merge")
    said(pages, "Merged")
    assert history() == ["assign", "assign", "add_word", "add_word", "merge"]


def test_an_edit_after_back_joins_the_current_version(pages, own, current, history):
    pages.expect_status(409)
    pages.open(f"models/{own}/workbench?topic=0")
    pages.link("Topics").click()
    pages.card("Map").wait_for()
    pages.link("Workbench").click()
    topic(pages, "login").click()
    pages.button("Dissolve").click()
    pages.agree("Dissolve")
    said(pages, "Dissolved")
    pages.page.evaluate("history.go(-2)")
    pages.shows("This is not the current version")
    choose_move(pages, 0, "1 login")
    pages.button("Move").click()
    pages.shows("A topic that you chose is no longer there")
    expect(pages.button("Make my edit anyway")).to_have_count(0)
    pages.agree("See the current version")
    said(pages, "Your edit was not made")
    pages.shows("1 row selected")

    pages.open(f"models/{own}/workbench?topic=2")
    add_word(pages, "driver")
    assert (shown(pages), history()) == (current(), ["dissolve", "add_word"])

    pages.open(f"models/{own}")
    pages.button("Make this one current").click()
    expect(pages.page.get_by_role("dialog")).to_contain_text("Undone: Dissolved “login”")
    pages.agree("Make current")
    said(pages, "now the current one")
    assert current() == own


def test_a_theme_and_an_edit_made_during_a_job_both_hold(
    pages, sqlite_api, own, get, current, history, monkeypatch
):
    pages.expect_status(409)
    with monkeypatch.context() as large_corpus:
        large_corpus.setattr(routes, "_MOST_DOCUMENTS", 10)
        edit(sqlite_api, own, op="add_word", topic=0, word="receipt")
    pages.open(f"models/{own}/topics/2")
    pages.field("Theme").fill("Logistics")
    pages.field("Hide").check()
    pages.button("Save").click()
    said(pages, "Saved")
    pages.link("Open in the workbench").click()
    pages.field("A word to add").fill("driver")
    pages.button("Add").click()
    pages.shows("Another edit comes before yours")
    expect(pages.button("Cancel")).to_have_count(0)
    sqlite_api.run_jobs()
    said(pages, "Added the word “driver”")
    delivery = get(f"models/{current()}/topics/2")
    assert (delivery["theme"], delivery["hidden"]) == ("Logistics", True)
    assert history() == ["add_word", "add_word"]


def test_a_rename_is_not_undone_over_a_later_one_unasked(pages, sqlite_api, own, get):
    pages.open(f"models/{own}/workbench?topic=0")
    rename(pages, "money")
    ok(sqlite_api.patch(f"/v1/models/{own}/topics/0", json={"name": "payments"}))
    pages.button("Undo").click()
    pages.shows("“payments” was changed after your step")
    assert get(f"models/{own}/topics/0")["name"] == "payments"
    pages.agree("Replace")
    expect(pages.card("Topic").locator("h2")).to_have_text("billing")


def test_the_rows_that_moved_are_listed_and_can_be_put_back(pages, own, get, current):
    def tags(model):
        return {row["id"]: row["top_topic"] for row in get(f"models/{model}/documents")["items"]}

    before = tags(own)
    pages.open(f"models/{own}/workbench?topic=0")
    pages.button("Add a topic").click()
    pages.field("Words, with commas").fill("refund")
    pages.agree("Add")
    said(pages, "Added")
    moved = {row for row, now in tags(current()).items() if now != before[row]}
    assert len(moved) > 1
    pages.shows(f"{len(moved)} rows changed topic")
    pages.link("Check them").click()
    expect(pages.all(".rows .former")).to_have_text(["was in 0 billing"] * len(moved))
    pages.link("Download them").click()
    assert {row["id"] for row in rows_of(pages.download(pages.button("CSV"))[1])} == moved
    pages.page.go_back()
    row = choose_move(pages, 0, "Back where they were")
    pages.button("Move").click()
    said(pages, "Moved 1 row to “billing”")
    assert confirmed(get, current()) == {row: 0}


def test_the_review_undoes_a_wrong_key_and_applies_what_is_not_erased(pages, sqlite_api, get):
    pages.expect_status(422)
    corpus = sqlite_api.upload(dated_tickets())
    model = seeded_model(sqlite_api, corpus)
    keyboard, text = pages.page.keyboard, pages.all(".quoted .excerpt")
    pages.open(f"models/{model}/review")
    keyboard.press("Enter")
    keyboard.press("Control+Enter")
    said(pages, "learned from")
    applied = shown(pages)
    earlier = confirmed(get, applied)
    queue = get(f"models/{applied}/documents", order="uncertain", limit=4)["items"]
    keys = ["Enter", "s", "Control+z", "Enter", "Control+z", "Control+Shift+z", "Enter"]
    for key, place in zip(keys, [0, 1, 2, 1, 2, 1, 2], strict=True):
        expect(text).to_have_text(queue[place]["text"])
        keyboard.press(key)
    pages.shows("3 to apply")
    assert not get(f"models/{applied}")["superseded"]

    ok(sqlite_api.post(f"/v1/corpora/{corpus}/erasures", json={"document_ids": [queue[1]["id"]]}))
    sqlite_api.run_jobs()
    keyboard.press("Control+Enter")
    pages.shows("Left out 1 row no longer in the corpus")
    assert set(confirmed(get, shown(pages))) == {*earlier, queue[0]["id"], queue[2]["id"]}
    pages.shows("None yet")


def test_a_pruned_version_leads_to_the_current_one(pages, sqlite_api, own, monkeypatch):
    pages.expect_status(404)
    settings = sqlite_api.context.settings
    monkeypatch.setitem(vars(settings), "kept_versions", 2)
    pruned = edit(sqlite_api, own, op="add_word", topic=0, word="receipt")
    pages.open(f"models/{pruned}/workbench?topic=2")
    latest = pruned
    for word in "tax", "bank":
        latest = edit(sqlite_api, latest, op="add_word", topic=0, word=word)
    rename(pages, "shipping")
    pages.shows("That version is no longer kept")
    assert pages.page.url.endswith(f"{latest}/workbench?topic=2")


def test_a_retrained_model_has_its_bases_history_and_can_be_promoted(
    pages, sqlite_api, own, corpus, get
):
    base = edit(sqlite_api, own, op="add_word", topic=0, word="refund")
    ok(sqlite_api.put("/v1/aliases/served", json={"model_id": base}))
    retrained = sqlite_api.train(corpus, 3, base_model_id=base)
    pages.open(f"models/{retrained}/history")
    expect(pages.all(".versions li")).to_contain_text(["Retrained", "in its base model"])
    expect(pages.card("History")).not_to_contain_text("no longer kept")
    pages.button("Promote this version").click()
    pages.shows("retrained with 1 earlier edit")
    pages.agree("Move")
    said(pages, "served points to")
    assert get("aliases/served")["model_id"] == retrained


def test_a_tagged_file_follows_a_merge(pages, sqlite_api, own):
    july = sqlite_api.upload(["Refund my invoice", "Reset my password"], name="July")
    batch = ok(sqlite_api.post(f"/v1/models/{own}/batches", json={"corpus_id": july}))["id"]
    sqlite_api.run_jobs()
    merged = edit(sqlite_api, own, op="merge", topics=[0, 1], name="account")
    pages.open(f"models/{own}/changes?batch={batch}")
    assert shown(pages) == merged
    expect(pages.field("Rows of").locator(":checked")).to_contain_text("July")
    _, data = pages.download(pages.button("CSV"))
    assert [row["slda_name"] for row in rows_of(data)] == ["account"] * 2


def test_a_filter_follows_a_theme_that_is_renamed_elsewhere(pages, sqlite_api, own):
    def rename(theme, name):
        ok(sqlite_api.patch(f"/v1/models/{own}/themes", json={"theme": theme, "name": name}))

    for number, theme in enumerate(["Buying", "Account", "Buying"]):
        ok(sqlite_api.patch(f"/v1/models/{own}/topics/{number}", json={"theme": theme}))
    pages.open(f"models/{own}/workbench")
    pages.expect_status(422)
    rename("Buying", "Sales & more?")
    topic(pages, "Buying").click()
    said(pages, "The theme “Buying” is now “Sales & more?”.")
    expect(pages.card("Theme").locator("h2")).to_have_text("Sales & more?")
    expect(pages.all(".rows-head strong")).to_have_text("40 rows")
    rename("Account", None)
    topic(pages, "Account").click()
    said(pages, "The theme “Account” is no longer there")
    expect(pages.all(".rows-head strong")).to_have_text("60 rows")
