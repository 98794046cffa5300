"""What must hold on every page: text stays text, and phones and keyboards can use it."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.server.web.pages import PHONE, dated_tickets, file
from tests.support.api import ok

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>"
AWKWARD = MARKUP + "W" * 100

UNNAMED_CONTROLS = """() => [...document.querySelectorAll("input, select, textarea, button, a")]
    .filter((el) => !(el.labels?.length || el.ariaLabel || el.textContent.trim()))
    .map((el) => el.outerHTML)"""


@pytest.fixture(scope="module")
def awkward_routes(sqlite_api):
    """Every page, of a corpus and a model in which whatever users can name is awkward."""
    rows = [
        row
        | {
            "id": f"{AWKWARD}{n}",
            "text": f"{AWKWARD} {row['text']}",
            "metadata": {AWKWARD: AWKWARD},
        }
        for n, row in enumerate(dated_tickets())
    ]
    corpus = sqlite_api.upload(rows, name=AWKWARD)
    seeds = [{"name": AWKWARD, "words": ["invoice", AWKWARD]}]
    model = sqlite_api.train(corpus, 3, name=AWKWARD, seed_words=seeds)
    ok(sqlite_api.patch(f"/v1/models/{model}/topics/0", json={"theme": AWKWARD}))
    edits = {"edits": [{"op": "merge", "topics": [0, 2]}]}
    model = ok(sqlite_api.post(f"/v1/models/{model}/edits", json=edits))["id"]
    ok(sqlite_api.post(f"/v1/models/{model}/batches", json={"corpus_id": corpus}))
    search = ok(sqlite_api.post("/v1/searches", json={"corpus_id": corpus, "n_topics": [2, 3]}))
    sqlite_api.run_jobs()
    views = ["", "topics/0", "read", f"read?topic=0&document={quote(AWKWARD)}1", "trends"]
    views += [f"trends?by=column:{quote(AWKWARD)}", "downloads", "manage", "review", "history"]
    views += [f"workbench?topic=0&where={quote(f'{AWKWARD}:{AWKWARD}')}", "workbench"]
    views += ["priorities", "compare", "report", "alerts"]
    routes = ["", f"corpora/{corpus}", f"upload?corpus={corpus}"]
    return [*routes, *(f"models/{model}/{view}" for view in views)], f"searches/{search['id']}"


def check(pages):
    assert pages.all("main :is(script, img, [role=alert])").count() == 0, pages.page.url
    assert pages.page.evaluate(UNNAMED_CONTROLS) == [], pages.page.url
    pages.all("details").evaluate_all("folds => folds.forEach(fold => { fold.open = true })")
    assert pages.overflow() == 0, pages.page.url


@pytest.mark.parametrize("size", [PHONE, {"width": 900, "height": 700}], ids=["phone", "laptop"])
def test_awkward_text_stays_text_and_within_the_screen(pages, awkward_routes, size):
    with_names, search = awkward_routes
    pages.page.set_viewport_size(size)
    for route in with_names:
        pages.open(route)
        pages.shows(MARKUP)
        check(pages)
    pages.open(search)
    check(pages)
    pages.open("upload")
    pages.choose(file(f"{'W' * 100}<b>.csv", f"text,{AWKWARD}\n{AWKWARD} parcel,{AWKWARD}\n"))
    expect(pages.all("th").last).to_contain_text(AWKWARD)
    check(pages)


def tab_to(pages, target):
    for _ in range(40):
        pages.page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"The Tab key never reached {target}")


def test_the_keyboard_alone_names_a_topic_and_reads_a_text(pages, sqlite_api, corpus, get):
    model = sqlite_api.train(corpus, 3)
    keyboard = pages.page.keyboard
    pages.open(f"models/{model}")
    tab_to(pages, pages.button("Skip to the content"))
    keyboard.press("Enter")
    tab_to(pages, pages.all(".map a").first)
    keyboard.press("ArrowRight")
    topic = pages.all(".map a").nth(1).text_content()
    keyboard.press("Enter")
    expect(pages.all(".topic-head h2")).to_be_focused()

    tab_to(pages, pages.field("Name"))
    keyboard.type("Typed")
    keyboard.press("Enter")
    expect(pages.page).to_have_title("Typed · Topics of tickets · slda")
    assert get(f"models/{model}/topics/{topic}")["name"] == "Typed"

    tab_to(pages, pages.link("Reader"))
    keyboard.press("Enter")
    pages.field("Text").wait_for()
    tab_to(pages, pages.field("Text"))
    keyboard.type("late parcel")
    keyboard.press("Control+Enter")
    pages.all(".text").wait_for()
    tab_to(pages, pages.all(".mix button").first)
    keyboard.press("Space")
    expect(pages.card("Word by word")).to_contain_text("parcel")


def test_two_hundred_topics_stay_within_reach(pages, sqlite_api):
    texts = [[f"{letter}{n % 200}" for letter in "abcde"] * 4 + [f"x{n}"] for n in range(600)]
    corpus = sqlite_api.upload([{"tokens": tokens} for tokens in texts])
    model = sqlite_api.train(corpus, 200, effort=0.05)
    pages.page.set_viewport_size(PHONE)
    pages.open(f"models/{model}")
    expect(pages.all(".map circle")).to_have_count(40)
    more = pages.all(".topic-list + button.more")  # Each theme has a list of its own.
    expect(more.first).to_be_visible()
    assert pages.all(".topic-list li").count() < 200
    while more.count():
        more.first.click()
    expect(pages.all(".topic-list li")).to_have_count(200)
    pages.page.get_by_label("Map all").check()
    expect(pages.all(".map circle").nth(100)).to_be_visible()
    assert pages.overflow() == 0
