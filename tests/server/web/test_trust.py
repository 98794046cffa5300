"""The pages keep what was typed, do a thing once, agree on numbers and lead nowhere dead."""

from collections import Counter

import pytest
from playwright.sync_api import expect

from app.tagging import parts, tagging
from tests.server.web.pages import dated_tickets, rows_of
from tests.support.api import ok
from tests.support.tickets import TICKETS


@pytest.fixture
def own(sqlite_api):
    """A corpus and its model, which a test may change or delete."""
    corpus = sqlite_api.upload(dated_tickets())
    return corpus, sqlite_api.train(corpus, 3, effort=0.3)


def test_a_training_form_outlasts_a_reload_and_a_cancel(pages, sqlite_api, get):
    pages.open(f"corpora/{sqlite_api.upload(TICKETS)}")
    pages.field("Number of topics").fill("5")
    pages.page.get_by_text("Seed words", exact=True).click()
    pages.button("Add a seeded topic").click()
    pages.field("Topic name").fill("Money")
    pages.field("Words, with commas").fill("invoice, refund")
    pages.page.get_by_text("More settings").click()
    pages.field("Join frequent phrases").uncheck()
    pages.reload()
    pages.button("Train").click()
    pages.button("Cancel").click()
    pages.button("Train again").click()
    pages.shows("Waiting for its turn")
    again = get("models")["items"][0]
    assert (again["status"], again["n_topics"]) == ("queued", 5)
    assert again["seed_words"] == [{"name": "Money", "words": ["invoice", "refund"]}]
    assert again["preprocessing"]["phrases"] is False

    pages.link("Library").click()
    expect(pages.all("[data-status=queued]")).to_have_count(1)
    sqlite_api.run_jobs()
    expect(pages.all("[data-status=queued]")).to_have_count(0)


def test_a_typed_name_waits_and_is_saved_on_the_way_to_the_next_topic(pages, own, get):
    pages.open(f"models/{own[1]}")
    pages.all(".topic-list a").first.click()
    topic = pages.all(".topic-head .badge").text_content()
    pages.field("Name").fill("Typed")
    pages.link("Trends").click()
    pages.field("Group by").wait_for()
    pages.page.go_back()
    expect(pages.page.get_by_text("Not saved yet")).to_be_visible()
    pages.button("Save, then next").click()
    expect(pages.all(".topic-head .badge")).not_to_have_text(topic)
    assert get(f"models/{own[1]}/topics/{topic}")["name"] == "Typed"


def test_a_lost_reply_or_a_double_click_makes_nothing_twice(pages, sqlite_api, own, corpus, get):
    pages.open(f"corpora/{own[0]}")
    pages.lose_next_reply("**/v1/models")
    pages.button("Train").click()
    pages.button("Try again").click()
    pages.shows("Waiting for its turn")
    assert len(get("models", corpus_id=own[0])["items"]) == 2

    pages.open(f"models/{own[1]}/downloads")
    pages.field("Or one that is here").select_option(corpus)
    pages.button("Tag").dblclick()
    pages.shows("Waiting for its turn")
    tagging = pages.page.url
    pages.link("Downloads").click()
    pages.field("Or one that is here").select_option(corpus)
    pages.button("Tag").click()
    expect(pages.page).to_have_url(tagging)
    assert len(get("batches", model_id=own[1])["items"]) == 1
    sqlite_api.run_jobs()


def test_a_theme_has_one_size_everywhere(pages, sqlite_api, own, get):
    model = own[1]
    for topic, hidden in ((0, False), (1, True)):
        change = {"theme": "Both", "hidden": hidden, "name": f"Part{topic}"}
        ok(sqlite_api.patch(f"/v1/models/{model}/topics/{topic}", json=change))
    counts = [
        share["count"] for share in get(f"models/{model}/trends", by="all")["items"][0]["topics"]
    ]
    total = counts[0] + counts[1]
    size = f"{total} documents ({total / 60:.0%})"
    pages.open(f"models/{model}")
    expect(pages.all(".theme").filter(has_text="Both")).to_contain_text(size)
    pages.field("Find a topic by name or word").fill("part0")
    expect(pages.all(".theme")).to_have_text([f"Both{size}, with 1 not listed here"])
    expect(pages.all(".topic-list .count")).to_have_text([str(counts[0])])

    part = f"{counts[0]} documents ({counts[0] / 60:.0%})"
    pages.page.get_by_role("link", name=f"0 Part0, {part}").click()  # on the map
    expect(pages.all(".topic-head")).to_contain_text(part)
    pages.open(f"models/{model}/trends?by=year&level=theme")
    expect(pages.all(".multiples li").first).to_contain_text(f"2024: {total} of 60 documents")


def test_appended_rows_join_the_counts_and_the_download_unasked(
    pages, sqlite_api, own, monkeypatch
):
    corpus, model = own
    monkeypatch.setattr(tagging, "_TAGGING_SECONDS", -1)  # as if there were very many
    monkeypatch.setattr(parts, "_STEP_ROWS", 1)
    later = {"documents": [f"Parcel {n} is late" for n in range(20)]}
    ok(sqlite_api.post(f"/v1/corpora/{corpus}/documents", json=later))
    pages.open(f"models/{model}")
    pages.shows("new rows, now being tagged")
    sqlite_api.run_jobs()
    pages.shows("Shares are of the 80 documents")
    pages.link("Downloads").click()
    assert pages.download(pages.button("CSV"))[1].count(b",ok") == 80


def test_after_an_erasure_the_pages_count_the_downloaded_rows(pages, sqlite_api, own):
    corpus, model = own
    erased = {"document_ids": [ticket["id"] for ticket in TICKETS[:13]]}
    ok(sqlite_api.post(f"/v1/corpora/{corpus}/erasures", json=erased))
    sqlite_api.run_jobs()
    pages.open(f"models/{model}/downloads")
    tags = Counter(row["slda_topic"] for row in rows_of(pages.download(pages.button("CSV"))[1]))
    assert tags.total() == 47
    pages.link("Topics").click()
    sizes = [f"{n} documents {n / 47:.0%}" for _, n in tags.most_common()]
    expect(pages.all(".topic-list .tally")).to_have_text(sizes)
    pages.link("Workbench").click()
    expect(pages.all(".topic-buttons .n")).to_have_text(["47", *(str(tags[n]) for n in "012")])


def test_trends_follow_the_chosen_time_zone_and_range(pages, sqlite_api):
    dates = ["2024-01-15T12:00:00-05:00", "2024-01-31T22:30:00-05:00", "2024-03-15T12:00:00-05:00"]
    rows = [
        ticket | {"date": dates[n % 3], "metadata": {"serial": n, "desk": n % 2}}
        for n, ticket in enumerate(TICKETS)
    ]
    model = sqlite_api.train(sqlite_api.upload(rows), 1)
    pages.open(f"models/{model}/trends?by=month&measure=count")
    assert pages.field("Group by").locator("option").all_text_contents()[7:] == ["desk"]
    pages.shows("2024-01: 40 of 40")
    pages.field("Time zone").select_option("UTC")
    pages.shows("2024-01: 20 of 20")
    pages.field("From").fill("2024-02-01")
    pages.shows("2024-02: 20 of 20")
    pages.link("Topics").click()
    pages.card("Map").wait_for()
    pages.link("Trends").click()
    pages.shows("2024-02: 20 of 20")


def test_the_search_finds_a_word_far_down_a_topic(pages, model, get):
    words = get(f"models/{model}/topics/2", top_n=0, rank="relevance")["words"]
    deep = words[15]["word"]
    pages.open(f"models/{model}")
    pages.field("Find a topic by name or word").fill(deep[:-1])
    expect(pages.all(".topic-list li").filter(has_text="delivery").locator("b")).to_contain_text(
        deep
    )


def test_a_corpus_shows_all_its_rows_and_columns(pages, corpus, model):
    pages.open(f"corpora/{corpus}")
    expect(pages.card("Documents").locator("th").last).to_have_text("theme")
    pages.button("Next").click()
    pages.shows("11 to 20 of 60")
    pages.link(TICKETS[10]["id"]).click()
    expect(pages.all(".text")).to_have_text(TICKETS[10]["text"])
    pages.page.go_back()
    pages.shows("11 to 20 of 60")


def test_an_alias_is_rolled_back(pages, sqlite_api, model, own, get):
    ok(sqlite_api.put("/v1/aliases/live", json={"model_id": model}))
    ok(sqlite_api.put("/v1/aliases/live", json={"model_id": own[1]}))
    pages.open(f"models/{own[1]}/manage")
    pages.button("Roll back").click()
    pages.agree("Move")
    pages.shows("live points to “support”")
    assert get("aliases/live")["model_id"] == model


def test_no_link_leads_to_what_was_deleted(pages, sqlite_api, own, corpus):
    pages.expect_status(404)
    gone, base = own
    model = sqlite_api.train(gone, 3, base_model_id=base)
    search = ok(sqlite_api.post("/v1/searches", json={"corpus_id": gone, "n_topics": [2, 3]}))
    batch = ok(sqlite_api.post(f"/v1/models/{model}/batches", json={"corpus_id": gone}))
    sqlite_api.run_jobs()
    assert sqlite_api.delete(f"/v1/models/{base}").is_success
    assert sqlite_api.delete(f"/v1/corpora/{gone}").is_success
    views = ["", "topics/0", "topics/3", "read", "trends", f"trends?batch={batch['id']}"]
    views += ["changes", f"compare?batch={batch['id']}"]
    routes = [f"models/{model}/{view}" for view in (*views, "downloads", "manage")]
    for route in (f"searches/{search['id']}", f"upload?model={model}", *routes):
        pages.open(route)
        expect(pages.all("h1")).not_to_have_text("Nothing here")
        dead = f".failure, [href*='{gone}'], [href*='{base}'], button:has-text('Train with')"
        assert pages.all(dead).count() == 0, route
    expect(pages.field("Corpus")).to_have_value("")

    for route in ("nowhere/%", f"corpora/{gone}", f"models/{base}/read"):
        pages.open(route)
        expect(pages.all("h1")).to_have_text("Nothing here")
        expect(pages.link("Go to the library")).to_be_visible()


def test_refusals_name_controls_and_not_fields_or_jobs(pages, sqlite_api, own):
    pages.expect_status(409, 413, 422)
    pages.open(f"corpora/{own[0]}")
    alerts = pages.page.get_by_role("alert")
    pages.field("Numbers to try").fill("0, 2")
    pages.button("Compare").click()
    expect(alerts).to_contain_text("Number of topics: It should be greater than or equal to 1")
    pages.field("Number of topics").fill("99999")
    pages.button("Train").click()
    expect(alerts.first).to_contain_text("That is too large")
    ok(sqlite_api.post("/v1/models", json={"corpus_id": own[0], "n_topics": 2}))
    pages.button("Delete corpus").click()
    pages.agree("Delete")
    expect(alerts.first).to_contain_text("A training, tagging or upload is using this corpus.")
    assert "_" not in " ".join(alerts.all_inner_texts()).replace("SLDA_MAX_TOPICS", "")
    sqlite_api.run_jobs()


def test_messages_are_reworded_but_not_what_they_quote(pages):
    messages = {
        "Set `date_order` to `dmy`, or `date_column` to `none`.": (
            "Set “Dates” to “Day first”, or “Date column” to “None”."
        ),
        "The file's column '`sheet`' isn't text. Set `text_columns`.": (
            "The file's column '`sheet`' isn't text. Set “Text columns”."
        ),
        "Set `preprocessing.language`, or run `slda`.": "Set “Language”, or run `slda`.",
    }
    pages.open("upload")
    script = """async (messages) => {
        const { worded } = await import("./static/core/wording.js");
        return messages.map((message) => worded(message));
    }"""
    assert pages.page.evaluate(script, list(messages)) == list(messages.values())
