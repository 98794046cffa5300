"""What changed, comparisons, impact and the report, on the demo's tickets."""

import io
import json
import zipfile

import pytest
from playwright.sync_api import expect

from app.exports.report.wording import percent
from tests.analysis.support import survey
from tests.server.web.pages import PHONE, file, rows_of, seeded_model
from tests.support.api import ok
from tests.support.months import tickets


@pytest.fixture(scope="module")
def summer(sqlite_api):
    corpus = sqlite_api.upload(tickets(*range(4, 10)), name="summer")
    return sqlite_api.train(corpus, 8, effort=0.1)


def finish_the_wait(pages, api):
    pages.shows("Waiting for its turn")
    api.run_jobs()


def test_a_new_file_opens_on_what_changed_and_a_subject_becomes_a_topic(
    pages, sqlite_api, summer, get
):
    pages.open(f"upload?model={summer}")
    december = tickets(12)
    december[0]["text"] = "<b>The app</b> keeps crashing on my phone since the update"
    pages.choose(file("december.jsonl", "\n".join(map(json.dumps, december))))
    pages.button(f"Tag {len(december)} documents").click()
    finish_the_wait(pages, sqlite_api)
    expect(pages.card("What changed")).to_be_visible()
    finish_the_wait(pages, sqlite_api)
    pages.shows(f"1 new subject in the {len(december)} new documents of december.jsonl")

    reply = get(f"batches/{get('batches')['items'][0]['id']}/new-subjects")
    [subject], entry = reply["items"], pages.all(".subject")
    expect(entry.locator("q")).to_have_text(subject["quotes"])
    expect(entry).to_contain_text(f"{subject['n_documents']} documents")
    entry.locator("summary").click()
    expect(entry.locator(".entries li").first).to_contain_text(subject["document_ids"][0])
    rise = reply["rising"][0]
    expect(pages.all("tbody tr").first).to_contain_text(f"+{100 * rise['difference']:.1f}")
    expect(pages.all("tbody tr")).to_have_count(len(reply["rising"] + reply["falling"]))
    pages.page.set_viewport_size(PHONE)
    assert pages.overflow() == 0 and pages.all("main b").count() == 0

    pages.link("Trends").click()
    pages.shows("In december.jsonl")
    pages.page.go_back()
    pages.button("Make it a topic").click()
    finish_the_wait(pages, sqlite_api)
    expect(entry).to_contain_text(f"has its own topic, 8 {subject['name']}")
    expect(pages.button("Make it a topic")).to_have_count(0)


def test_findings_lead_with_what_costs_most_and_each_figure_with_its_rows(pages, summer, get):
    def follow(link, n_rows):
        link.click()
        expect(pages.all(".rows-head strong")).to_have_text(f"{n_rows} rows")
        pages.page.go_back()

    pages.open(f"models/{summer}")
    pages.link("Findings").click()
    reply = get(f"models/{summer}/priorities")
    for title, items, tone in [
        ("worse", "complaints", "negative"),
        ("better", "praise", "positive"),
    ]:
        first, item = (
            pages.card(f"What goes with a {title} score").locator("li").first,
            reply[items][0],
        )
        expect(first.locator("q")).to_have_text(item["quotes"])
        effect = first.locator(f"[data-tone={tone}]").first
        expect(effect).to_have_text(f"{-item['cost']:+.2f}".replace("-", "−"))
    follow(first.locator(".rows-link").first, item["count"])
    follow(first.locator(".rows-link").last, item["movement"]["n_old"])
    expect(pages.all(".picture tbody tr")).to_have_count(len(reply["topics"]))

    pages.open(f"models/{summer}/compare?by=column:channel")
    items = get(f"models/{summer}/compare", column="channel", against="rest")["items"]
    clearest = max((i for i in items if i["clear"]), key=lambda item: abs(item["difference"]))
    follow(pages.all(".headlines .rows-link").first, clearest["count"])


@pytest.mark.quick
def test_a_comparison_marks_only_what_its_q_values_support(pages, summer, get):
    def check(**query):
        pages.settle()
        items = get(f"models/{summer}/compare", **query)["items"]
        firm = [i for i in items if i["clear"]]
        expect(pages.all(".shares tbody tr")).to_have_count(len(items))
        shares = [float(t[:-1]) for t in pages.all(".shares td:nth-child(3)").all_inner_texts()]
        assert sorted(shares) == pytest.approx(sorted(100 * i["share"] for i in items), abs=0.51)
        marked = [text.replace("−", "-") for text in pages.all(".shares strong").all_inner_texts()]
        assert sorted(marked) == sorted(f"{100 * item['difference']:+.1f}" for item in firm)
        return len(firm)

    pages.open(f"models/{summer}/compare")
    pages.field("Groups").select_option("channel")
    assert check(column="channel", against="rest") > 0
    pages.field("Against").select_option(label="email")
    pages.field("Survey weights").select_option("weight")
    pages.field("plan").check()
    chosen = {"reference": "email", "weight_column": "weight", "control": "plan"}
    assert check(column="channel", **chosen) > 0
    pages.reload()
    expect(pages.all(".headlines li").first).to_contain_text("than for email, for the same plan")
    assert len(rows_of(pages.download(pages.button("Download as CSV"))[1])) == 3 * 8
    pages.field("Groups").select_option("month")
    check(by="month", against="previous", weight_column="weight", control="plan")
    expect(pages.field("Against")).to_have_value("previous")


@pytest.mark.quick
def test_impact_and_the_files_to_send(pages, sqlite_api, summer, get):
    pages.open(f"models/{summer}/impact")
    reply = get(f"models/{summer}/impact", column="satisfaction")
    worst = min(reply["items"], key=lambda item: item["effect"])
    expect(pages.all("tbody tr").first).to_contain_text(f"−{-worst['effect']:.2f}")
    expect(pages.all(".headlines li").filter(has_text=worst["name"])).to_contain_text(
        f"Without them the mean would be {reply['mean'] + worst['change_without']:.2f}"
    )

    pages.expect_status(422)
    pages.field("Score").select_option("channel")
    pages.shows("does not hold numbers")

    pages.link("Report").click()
    with zipfile.ZipFile(io.BytesIO(pages.download(pages.button("Bundle (.zip)"))[1])) as bundle:
        assert bundle.testzip() is None and bundle.namelist()
    pages.field("Title").fill("Q3 <tickets>")
    pages.field("New from").fill("2025-09-01")
    pages.link("Topics").click()
    expect(pages.field("Title")).to_have_count(0)
    pages.page.go_back()
    expect(pages.field("New from")).to_have_value("2025-09-01")
    with pages.page.expect_download() as started:
        with pages.page.expect_response(lambda response: response.status == 202):
            pages.button("Report (HTML)").click()
        sqlite_api.run_jobs()
    assert started.value.suggested_filename == "summer report.html"
    assert "Q3 &lt;tickets&gt;" in started.value.path().read_text()
    assert pages.download(pages.button("Report (Excel)"))[1].startswith(b"PK")


def test_each_option_of_a_list_is_a_group_and_a_filter(pages, sqlite_api):
    cells = ["Website, Store", "Store", "Website", "App, Store", "App", "App, Website"]
    rows = survey(60, used=lambda n, row: cells[n % 6])
    model = sqlite_api.train(sqlite_api.upload(rows), 3, effort=0.05)
    pages.open(f"models/{model}/trends?by=column:used")
    for option in ("App", "Store", "Website"):
        expect(pages.all("th").filter(has_text=option)).to_contain_text("30 documents")
    pages.open(f"models/{model}/trends?by=column:used&where=used:store")
    expect(pages.all("th").filter(has_text="Store")).to_contain_text("30 documents")
    expect(pages.all("th").filter(has_text="App")).to_contain_text("10 documents")


def test_a_clear_result_of_a_hidden_topic_is_not_denied(pages, sqlite_api, get):
    model = seeded_model(sqlite_api, sqlite_api.upload(survey()))
    for view, query in [("compare", {"column": "region"}), ("impact", {"column": "rating"})]:
        clear = {
            item["topic"]
            for item in get(f"models/{model}/{view}", **query)["items"]
            if item["clear"]
        }
        for topic in clear:
            ok(sqlite_api.patch(f"/v1/models/{model}/topics/{topic}", json={"hidden": True}))
        pages.open(f"models/{model}/{view}?by=column:region&column=rating")
        pages.shows("Only what is hidden")


def test_the_pages_and_the_report_round_alike(pages):
    shares = [n / 4000 for n in range(4001)]
    pages.open()
    write = "async (all) => all.map((await import('./static/core/format.js')).percent)"
    assert pages.page.evaluate(write, shares) == list(map(percent, shares))
