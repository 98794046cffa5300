"""The pages go by a row's tags, however many it has, each with its passage and its tone."""

import pytest
from playwright.sync_api import expect

from tests.models.test_off_topic import FOREIGN
from tests.server.web.pages import PHONE, rows_of, said, seeded_model, shown, topic
from tests.support.api import ok
from tests.support.edits import edit, tag, tone, untag
from tests.support.tickets import THEMES
from tests.training.test_passages import reviews

BILLING, LOGIN, DELIVERY = range(3)
LATE = "The courier lost my parcel at the depot."
# Its last passage comes after characters that JavaScript counts twice, and after any excerpt.
LONG = "😀😀 Refund the <b>invoice</b> fee. " + "Refund the invoice payment. " * 20 + LATE


@pytest.fixture(scope="module")
def pairs(sqlite_api):
    """Rows that each speak of two themes."""
    texts = list(THEMES.values())
    rows = [
        {
            "id": f"{k}-{n}",
            "text": f"{texts[k][n]} {texts[(k + 1) % 3][n]}",
            "date": f"2024-0{1 + n % 2}-15",
            "metadata": {"stars": 1 + n % 5},
        }
        for k in range(3)
        for n in range(12)
    ]
    return sqlite_api.upload([*rows, {"id": "long", "text": LONG}])


@pytest.fixture
def several(sqlite_api, pairs):
    """A model of words, to which a person has given the only two tones."""
    model = seeded_model(sqlite_api, pairs, tags_per_row="several")
    return edit(sqlite_api, model, tone(DELIVERY, "negative", "long", "2-0"))


def tones(get, pages, id):
    rows = get(f"models/{shown(pages)}/documents")["items"]
    return {t["topic"]: t["sentiment"] for row in rows if row["id"] == id for t in row["tags"]}


def test_passages_are_marked_and_keys_correct_one_tag(pages, sqlite_api, several, get):
    keyboard = pages.page.keyboard
    pages.open(f"models/{several}/workbench?topic={DELIVERY}")
    pages.field("Tone").select_option("Negative")
    expect(pages.all(".rows > li")).to_have_count(2)
    row = pages.all(".rows > li:has([value=long])")
    expect(row.locator(".passage")).to_have_text([LATE])
    expect(row.locator(".passage mark", has_text="parcel")).to_have_text("parcel")
    expect(row.locator(".end-mark")).to_have_attribute("data-label", "2 −")
    row.get_by_role("button", name="Whole text").click()
    expect(row.locator(".excerpt")).to_have_text(LONG)

    row.get_by_role("checkbox").focus()
    keyboard.press("t")
    keyboard.type("log")
    keyboard.press("Enter")
    said(pages, "Tagged 1 row with “login”")
    expect(row.get_by_role("checkbox")).to_be_focused()
    keyboard.press("ArrowRight")
    expect(row.locator(f"[data-tag='{LOGIN}']")).to_be_focused()
    keyboard.press("+")
    said(pages, "Marked “login” as positive")
    expect(row.locator(f"[data-tag='{LOGIN}']")).to_be_focused()
    assert tones(get, pages, "long") == {BILLING: None, LOGIN: "positive", DELIVERY: "negative"}
    keyboard.press("x")
    said(pages, "Removed “login”")

    pages.open(f"models/{shown(pages)}/read?document=long")
    expect(pages.all(".text")).to_have_text(LONG)
    expect(pages.all(".text .passage").last).to_have_text(LATE)
    edit(sqlite_api, shown(pages), tag(LOGIN, "0-1"))  # as from another tab
    pages.expect_status(409)
    pages.button("Change delivery").click()
    pages.field("Mixed").check()
    pages.agree("Keep it")
    said(pages, "Marked “delivery” as mixed")
    assert tones(get, pages, "long") == {BILLING: None, DELIVERY: "mixed"}
    pages.page.set_viewport_size(PHONE)
    assert pages.overflow() == 0


@pytest.mark.parametrize("is_disputed", [False, True])
def test_keys_pressed_during_a_save_each_act_on_their_row(
    pages, sqlite_api, several, get, is_disputed
):
    pages.open(f"models/{several}/workbench?topic={BILLING}")
    boxes = pages.all(".rows input")
    ids = boxes.evaluate_all("all => all.slice(0, 5).map(box => box.value)")
    if is_disputed:
        edit(sqlite_api, several, untag(BILLING, ids[1]))  # as from another tab
        pages.expect_status(409)
    held = []
    pages.page.route("**/edits", lambda route: route.continue_() if held else held.append(route))
    boxes.first.focus()
    for key in ["x", "x", "ArrowDown", "-", "ArrowDown", "x", "ArrowDown", "ArrowDown"]:
        pages.page.keyboard.press(key)
    held[0].continue_()
    if is_disputed:
        pages.shows("Someone has given 1 row of yours other tags")
        pages.agree("See the current version")
    said(pages, "Removed “billing”")
    left = [tones(get, pages, id).get(BILLING, "gone") for id in ids[:3]]
    assert left == ["gone", "gone" if is_disputed else "negative", "gone"]
    assert get(f"models/{shown(pages)}")["n_edits"] == 4
    if not is_disputed:
        expect(pages.all(".rows input:focus")).to_have_value(ids[4])


def test_the_review_asks_about_one_tag_and_leaves_the_others(pages, several, get):
    queue = get(f"models/{several}/documents", order="uncertain", topic=BILLING)["items"][:3]
    expected = [{t["topic"]: t["sentiment"] for t in row["tags"]} for row in queue]
    del expected[0][BILLING]
    expected[2][BILLING] = "negative"
    pages.open(f"models/{several}/review?topic={BILLING}")
    for row, key in zip(queue, "ny-", strict=True):
        expect(pages.all(".quoted .facts a")).to_have_text(row["id"])
        expect(pages.all(".asked .topic-name")).to_have_text("billing")
        pages.page.keyboard.press(key)
    pages.shows("1 confirmed, 2 corrected")
    pages.page.keyboard.press("Control+Enter")
    said(pages, "learned from")
    assert [tones(get, pages, row["id"]) for row in queue] == expected


def test_counts_take_a_tone_and_downloads_a_layout(pages, several, get):
    n = get(f"models/{several}/topics/{DELIVERY}")["n_documents"]
    pages.open(f"models/{several}")
    pages.shows("several tags a row")
    pages.shows("can pass 100% in sum")
    pages.link("2 negative").click()
    expect(topic(pages, "delivery").locator(".n")).to_have_text("2")
    pages.link("Download them").click()
    pages.field("Layout").select_option("long")
    tags = rows_of(pages.download(pages.button("CSV"))[1])
    assert (len(tags), tags[-1]["slda_passage"]) == (2, LATE)

    pages.open(f"models/{several}/topics/{DELIVERY}?sentiment=negative")
    pages.shows(f"{n / 37:.0%} of rows mention it ({n})")
    expect(pages.card("Best documents").locator(".excerpt")).to_have_count(2)
    for view in "trends", "compare":
        pages.open(f"models/{several}/{view}?by=month&sentiment=negative")
        counts = rows_of(pages.download(pages.button("Download as CSV"))[1])
        assert sum(int(row["count"]) for row in counts) == 1  # the other has no date


def test_a_model_of_one_tag_has_no_passages_and_is_edited_alike(pages, sqlite_api, own, get):
    model = edit(sqlite_api, own, tag(DELIVERY, "billing-0"))
    pages.open(f"models/{model}/workbench?topic=0&q=twice+second")
    pages.shows("one tag a row")
    expect(pages.all(".rows .tag-chip .topic-name")).to_have_text(["delivery", "billing"])
    expect(pages.all(".passage, .tone, [aria-label=Tone]")).to_have_count(0)
    pages.all(".rows input").check()
    pages.field("What to do").select_option("Remove the tag")
    pages.button("Remove").click()
    said(pages, "Removed “billing” from 1 row")
    assert tones(get, pages, "billing-0") == {DELIVERY: None}


def test_rows_that_no_topic_fits_are_counted_and_listed(pages, sqlite_api, get):
    corpus = sqlite_api.upload(reviews(340, 1))
    model = sqlite_api.train(corpus, 5, effort=0.1, tags_per_row="one")
    ok(sqlite_api.post(f"/v1/corpora/{corpus}/documents", json={"documents": FOREIGN[:3]}))
    sqlite_api.run_jobs()
    n = get(f"models/{model}/topics")["n_off_topic"]
    pages.open(f"models/{model}")
    pages.link(f"No topic fits {n} of them").click()
    expect(pages.all(".rows .facts").filter(has_text="No topic fits")).to_have_count(n)
    expect(topic(pages, "All topics").locator(".n")).to_have_text("343")
    pages.all(".rows > li").filter(has_text=FOREIGN[0]).get_by_role("link").click()
    pages.shows("No topic fits this text")


def test_a_theme_is_made_counted_once_on_each_page_and_renamed(pages, several, get):
    pages.open(f"models/{several}/workbench?topic={BILLING}")
    pages.button("Theme").click()
    pages.field("Or a new one").fill("<i>Money/post")
    pages.agree("Move")
    expect(pages.all(".of-theme .topic-name")).to_have_text(["<i>Money/post", "No theme"])
    pages.all(f".topic-buttons [value='{DELIVERY}']").click()
    pages.button("Theme").click()
    pages.all("dialog select").select_option("<i>Money/post")
    pages.agree("Move")
    rows = get(f"models/{several}/documents")["items"]
    n_rows = sum(any(tag["topic"] != LOGIN for tag in row["tags"]) for row in rows)
    expect(topic(pages, "Money/post").locator(".n")).to_have_text(str(n_rows))
    topic(pages, "Money/post").click()
    expect(pages.all(".rows-head strong")).to_have_text(f"{n_rows} rows")
    pages.button("Rename").click()
    pages.field("Name").fill("Orders")
    pages.agree("Rename")
    expect(pages.all(".topic-tools h2")).to_have_text("Orders")
    headings = pages.all(".of-theme .topic-name")
    for button, name in ("Undo", "<i>Money/post"), ("Redo", "Orders"):
        pages.button(button).click()
        expect(headings).to_have_text([name, "No theme"])
    topic(pages, "Orders").click()
    pages.button("Rename").click()
    pages.field("Name").fill("")
    pages.agree("Rename")
    expect(headings).to_have_count(0)
    pages.button("Undo").click()
    expect(headings).to_have_text(["Orders", "No theme"])
    themes = [item["theme"] for item in get(f"models/{several}/topics")["items"]]
    assert themes == ["Orders", None, "Orders"]

    pages.open(f"models/{several}/trends?by=month&level=theme")
    pages.link("No theme").first.click()
    expect(pages.all(".topic-buttons [aria-current]")).to_contain_text("No theme")
    pages.open(f"models/{several}")
    pages.field("List by").select_option("Themes")
    expect(pages.all(".topic-list .count").first).to_have_text(str(n_rows))
