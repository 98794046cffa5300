import io
import re
import zipfile
from html import unescape
from pathlib import Path
from random import Random

import openpyxl
import pytest

from app.exports.report.content import ReportQuery, gather
from app.exports.report.sentences import headlines
from app.exports.report.wording import amount, percent, period, points
from app.tagging.tagging import model_tagging
from tests.analysis.support import survey
from tests.exports.support import Page, report
from tests.support.api import ok, problem
from tests.support.models import top_topic
from tests.support.tickets import THEMES

MARKUP = '<img src=x onerror="alert(1)"></style><script>alert(2)</script>{name}'
FORMULAS = ["=Summary!$A$1", '=HYPERLINK("http://example.org")', "<r><t>rich</t></r>"]


def rename(api, model, theme, /, **changes):
    topic = top_topic(api, model, THEMES[theme][0])
    ok(api.patch(f"/v1/models/{model}/topics/{topic}", json=changes))


@pytest.fixture(scope="module")
def named(api):
    model = api.train(api.upload(survey(), name="Spring survey"), 3)
    for theme in THEMES:
        rename(api, model, theme, name=theme.title())
    return model


def test_the_page_opens_with_what_was_planted_and_says_what_it_chose(api, named):
    response = report(api, f"models/{named}")
    assert response.headers["content-disposition"].endswith('-report.html"')
    sections = Page(response.text).sections
    order = ["findings", "picture", "topics", "new-subjects", "trends", "differences", "impact"]
    assert list(sections) == ["head", *order, "method"] and "Spring survey" in sections["head"]
    found = sections["findings"]
    assert "“Billing” comes up more where region is “North”" in found
    assert "“Billing” goes with a lower rating: " in found and "“Login” rose to" in found
    assert not re.search(r'class="[^"]*(good|bad)', response.text), "A bare rating has no good end."
    assert "no clear evidence of a new subject or a difference by plan" in found
    assert "chose 'region', 'plan'" in sections["method"] and "chose 'rating'" in sections["method"]
    assert "'weight' may hold survey weights" in sections["method"] and "`" not in response.text
    assert any(text in sections["topics"] for text in THEMES["login"])


def test_columns_can_be_named_and_a_wrong_one_is_refused(api, named):
    query = {"compare": "Region", "score": "none", "weight_column": "weight", "control": "plan"}
    sections = Page(report(api, f"models/{named}", **query).text).sections
    assert "with plan held constant" in sections["findings"] and "impact" not in sections
    assert "weighted by weight" in sections["method"] and "chose" not in sections["method"]
    for field, name in (("compare", "nope"), ("score", "region"), ("weight_column", "plan")):
        assert problem(report(api, f"models/{named}", **{field: name}), 422)["field"] == field


@pytest.mark.parametrize(
    ("better", "first", "kept"), [("higher", "Billing", "Login"), ("lower", "Login", "Billing")]
)
def test_without_tones_the_good_end_of_the_score_ranks_the_topics(api, named, better, first, kept):
    html = report(api, f"models/{named}", better=better, compare="none").text
    page = Page(html).sections
    assert list(page)[1:5] == ["findings", "complaints", "praise", "picture"]
    assert first in page["complaints"] and first not in page["praise"] and kept in page["praise"]
    assert f"“{first}”: " in page["findings"].partition("Fix first")[2].partition("Keep")[0]
    for section, colour in ("complaints", "bad"), ("praise", "good"):
        part = html.partition(f'id="{section}"')[2].partition("</section>")[0]
        signs = re.findall(r'<b class="(\w+)">([+−])', part)
        assert set(signs) == {(colour, "+" if (colour == "good") == (better == "higher") else "−")}


def test_the_filters_choose_what_is_counted_quoted_and_exported(api, named):
    asked = {"where": "region:north", "from": "2024-04", "to": "2024-05"}
    rows = ok(api.get(f"/v1/models/{named}/documents", params=asked | {"limit": 1000}))
    html = report(api, f"models/{named}", **asked).text
    page = Page(html).sections
    assert f"{rows['n_matching']} texts · " in page["head"] and "region is “north”" in page["head"]
    counts = re.findall(r"<b>(\d+)</b> · ", html.partition('id="topics"')[2])
    assert counts == [str(each["count"]) for each in rows["topic_counts"]]
    quotes = re.findall("<blockquote[^>]*>(.*?)…?<", html)
    assert quotes and all(any(unescape(q) in r["text"] for r in rows["items"]) for q in quotes)
    assert "Mentions by region" not in page["differences"]
    content = report(api, f"models/{named}", format="xlsx", **asked).content
    assert openpyxl.load_workbook(io.BytesIO(content))["Rows"].max_row == rows["n_matching"] + 1
    wide = report(api, f"models/{named}", **{"from": "1950", "to": "2090"}).text
    assert (
        Page(wide).sections["trends"]
        == Page(report(api, f"models/{named}").text).sections["trends"]
    )
    nowhere = problem(report(api, f"models/{named}", where="region:Mars"), 422)
    assert "No row has 'Mars'" in nowhere["detail"]


def test_the_workbook_has_the_findings_charts_and_tagged_rows(api, named):
    content = report(api, f"models/{named}", format="xlsx", compare="region").content
    book = openpyxl.load_workbook(io.BytesIO(content))
    charted = ["Topics", "What is new", "Trends", "Mentions by region", "Average rating"]
    assert book.sheetnames == ["Summary", *charted, "Method", "Rows"]
    assert [len(book[name]._charts) for name in charted] == [1] * 5
    for series in (series for name in charted for series in book[name]._charts[0].series):
        for cells in (series.tx.strRef, series.cat.strRef, series.val.numRef):
            sheet, _, place = cells.f.replace("'", "").partition("!")
            held = book[sheet][place] if ":" in place else [[book[sheet][place]]]
            cache = getattr(cells, "numCache", None) or cells.strCache
            cached = [float(p.v) if cells is series.val.numRef else p.v for p in cache.pt]
            assert cached == pytest.approx([cell.value for [cell] in held])
    assert any("“Billing” goes with a lower rating" in (r[1] or "") for r in book["Summary"].values)
    [*_, row] = (row for row in book["Average rating"].values if row[0] == "Billing")
    items = ok(api.get(f"/v1/models/{named}/impact?column=rating"))["items"]
    [item] = (item for item in items if item["name"] == "Billing")
    assert row[1:3] == (item["n_documents"], pytest.approx(item["mean_score"]))
    layout = {"one": "rows", "several": "wide"}[ok(api.get(f"/v1/models/{named}"))["tags_per_row"]]
    export = api.get(f"/v1/models/{named}/assignments?format=xlsx&layout={layout}").content
    assert list(book["Rows"].values) == list(
        openpyxl.load_workbook(io.BytesIO(export)).active.values
    )


def test_a_batch_is_quoted_and_held_against_the_models_corpus(api, named):
    texts = THEMES["billing"] * 4 + THEMES["login"][:10]
    corpus = api.upload([text.upper() for text in texts])
    batch = ok(api.post(f"/v1/models/{named}/batches", json={"corpus_id": corpus}))["id"]
    api.run_jobs()
    sections = Page(report(api, f"batches/{batch}").text).sections
    assert "90 texts" in sections["head"] and any(t.upper() in sections["topics"] for t in texts)
    assert "“Billing” rose to 89% in these texts" in sections["findings"]


def test_users_text_stays_text_and_hidden_topics_stay_hidden(sqlite_api):
    groups = dict(zip(("North", "South", "West"), FORMULAS, strict=True))
    rows = survey(300, **{MARKUP: lambda n, row: groups[row["region"]]})
    rows = [row | {"text": f"{row['text'][:120]} <b>\x07"} for row in rows]
    model = sqlite_api.train(sqlite_api.upload(rows, name=MARKUP), 3)
    rename(sqlite_api, model, "billing", name=MARKUP, theme=FORMULAS[1])
    rename(sqlite_api, model, "login", name=FORMULAS[0])
    rename(sqlite_api, model, "delivery", name="Secret", hidden=True)

    html = report(sqlite_api, f"models/{model}", compare=MARKUP).text
    page = Page(html)
    assert not page.names & {"script", "img", "onerror", "src", "href", "link"}
    assert (
        f"“{MARKUP}” comes up more where “{MARKUP}” is “{FORMULAS[0]}”" in page.sections["findings"]
    )
    assert "Secret" not in html and "\x07" not in html and "url(" not in html

    content = report(sqlite_api, f"models/{model}", compare=MARKUP, format="xlsx").content
    book = openpyxl.load_workbook(io.BytesIO(content))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    [compared] = (sheet for sheet in book if sheet.title.startswith("Mentions by img src x"))
    assert set(FORMULAS) <= {value for row in compared.values for value in row}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        charts = [archive.read(name) for name in archive.namelist() if "/charts/" in name]
    formulas = [each for chart in charts for each in re.findall(b"<c:f>(.*?)</c:f>", chart)]
    assert formulas and not any(b"Summary" in each for each in formulas)


def test_a_difference_is_as_clear_in_the_report_as_in_a_comparison(sqlite_api):
    """Each column goes with the region a little less, so some are only just clear."""
    chance, names = Random(0), [f"noisy{n}" for n in range(10)]
    columns = {
        name: lambda _, row, kept=0.6 - n / 20: (
            "ab"[row["region"] == "North"] if chance.random() < kept else chance.choice("ab")
        )
        for n, name in enumerate(names)
    }
    model = sqlite_api.train(sqlite_api.upload(survey(**columns)), 3, effort=0.05)
    path, least = f"models/{model}", []
    with_all = Page(report(sqlite_api, path, compare=names).text).sections["findings"]
    for name in names:
        items = ok(sqlite_api.get(f"/v1/{path}/compare?column={name}&against=rest"))["items"]
        least.append(min(item["q_value"] for item in items))
        is_clear = any(item["clear"] for item in items)
        assert is_clear == (least[-1] <= 0.01)
        alone = Page(report(sqlite_api, path, compare=name, score="none").text).sections["findings"]
        for said in (with_all, alone):
            assert (f"where {name} is" in said) == is_clear != (f"a difference by {name}" in said)
    assert any(0.001 < q <= 0.05 for q in least) and min(least) < 0.01 < max(least)


@pytest.mark.slow
def test_shuffled_columns_and_dates_seldom_give_a_headline(sqlite_api):
    rows, chance, n_trials = survey(400), Random(0), 60
    for trial in range(n_trials):
        for name in ("region", "plan", "rating"):
            values = chance.sample([row["metadata"][name] for row in rows], len(rows))
            for row, value in zip(rows, values, strict=True):
                row["metadata"][f"{name}{trial}"] = value
    for row, other in zip(rows, chance.sample(survey(400), len(rows)), strict=True):
        row["date"] = other["date"]
    tagging = model_tagging(sqlite_api.context, sqlite_api.train(sqlite_api.upload(rows), 8))
    n_claiming = 0
    for trial in range(n_trials):
        query = ReportQuery(compare=[f"region{trial}", f"plan{trial}"], score=[f"rating{trial}"])
        kinds = {each.kind for each in headlines(gather(tagging, query, compute_here=True))}
        n_claiming += kinds != {"Overall", "Largest", "No sign"}
    assert n_claiming <= 0.05 * n_trials


@pytest.mark.parametrize("kind", ["html", "xlsx"])
def test_three_texts_and_an_empty_column_still_make_a_report(sqlite_api, kind):
    rows = [row | {"metadata": {"group": "a", "score": 1}} for row in survey(3)]
    model = sqlite_api.train(sqlite_api.upload(rows), 1)
    response = report(sqlite_api, f"models/{model}", format=kind, compare="group", score="score")
    assert response.status_code == 200, response.text
    assert kind == "xlsx" or "Too few groups" in response.text


def test_the_report_and_new_subjects_count_a_row_on_the_day_that_it_was_written(sqlite_api):
    last_days = ["01-31", "02-29", "03-31", "04-30"]
    rows = [
        row | {"date": f"2024-{last_days[n % 4]}T21:00:00-05:00"}
        for n, row in enumerate(survey(120))
    ]
    model = sqlite_api.train(sqlite_api.upload(rows), 3, effort=0.05)
    for zone, span, n_new in [
        ({}, "31 January 2024 to 30 April 2024", 30),
        ({"time_zone": "UTC"}, "1 February 2024 to 1 May 2024", 60),
    ]:
        asked = {"from": "2024-04", **zone}
        page = Page(report(sqlite_api, f"models/{model}", new_from="2024-04", **zone).text).sections
        assert span in page["head"] and ("May" in page["trends"]) == bool(zone)
        months = ok(sqlite_api.get(f"/v1/models/{model}/trends", params=zone))["items"]
        counts = [f"{period(month['group'])}: {month['n_documents']}" for month in months]
        assert re.findall(r"\w+ 2024: \d+(?= )", page["trends"]) == counts
        assert f"{n_new} texts since 1 April" in page["new-subjects"]
        assert (
            ok(sqlite_api.get(f"/v1/models/{model}/new-subjects", params=asked))["n_new"] == n_new
        )


@pytest.mark.parametrize(
    ("release", "said", "unsaid"),
    [("0001-model-1", "from the word counts", "graph"), ("0001-model-2", "a graph", "word counts")],
)
def test_an_earlier_releases_model_is_described_as_it_was_made(sqlite_api, release, said, unsaid):
    file = (Path(__file__).parents[1] / f"released/schema-{release}/model.slda").read_bytes()
    model = ok(sqlite_api.post("/v1/models/import", files={"file": ("m.slda", file)}), 201)["id"]
    body = {"corpus_id": sqlite_api.upload(survey(10))}
    batch = ok(sqlite_api.post(f"/v1/models/{model}/batches", json=body))["id"]
    sqlite_api.run_jobs()
    method = Page(report(sqlite_api, f"batches/{batch}").text).sections["method"]
    assert said in method and unsaid not in method and "masks" not in method


def test_halves_round_as_on_the_pages():
    assert [percent(n / 400) for n in (0, 25, 42, 114)] == ["0%", "6.3%", "11%", "29%"]
    assert points(-0.125) == "13 points"
    assert [amount(value, 4, signed=True) for value in (4.125, -0.125, -0.001)] == [
        "+4.13",
        "−0.13",
        "+0.00",
    ]
