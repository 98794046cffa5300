"""Counts follow the tags, whatever their number. Here a row has none, one, two or three."""

import csv
import io
import re
import zipfile
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from app.models.tags import SENTIMENTS
from tests.exports.support import Page, report
from tests.support.api import ok
from tests.support.exploring import download, tagged_rows
from tests.support.tags import plant_tags
from tests.support.tickets import TICKETS

ROWS = [
    {**ticket, "date": f"2025-0{1 + n % 5}-10", "metadata": {"side": "ab"[n % 7 % 2], "n": n % 5}}
    for n, ticket in enumerate([*TICKETS, {"id": "blank", "text": ""}])
]
THEMES = {0: "Pair", 1: "Pair", 2: None}
TAGS = {
    row["id"]: [(n // 4 + more) % 3 for more in range(n % 4)] for n, row in enumerate(ROWS[:-1])
}


def is_unsure(topic):
    return topic == 2


def tone(row, topic):
    return ("positive", "negative", "neutral", "mixed")[(row // 3 + topic) % 4]


TONES = {(name, k): tone(row, k) for row, (name, own) in enumerate(TAGS.items()) for k in own}


def planted_tags(table):
    pairs = [
        (row, topic)
        for row, serial in enumerate(table.serials)
        for topic in TAGS.get(ROWS[serial]["id"], ())
    ]
    rows, topics = np.array(pairs).T
    return replace(
        table.tags.take(table.tags.rows.searchsorted(rows)),
        topics=topics,
        probabilities=np.full(len(rows), 0.75, np.float32),
        unsure=is_unsure(topics),
        sentiments=np.array([SENTIMENTS.index(tone(*pair)) for pair in pairs]),
    )


def counted(ids=TAGS):
    return Counter(topic for name in ids for topic in TAGS[name])


def having(*topics):
    return {name for name, tags in TAGS.items() if set(tags) & set(topics)}


@pytest.fixture(scope="module")
def paths(sqlite_api):
    api = sqlite_api
    model = api.train(api.upload(ROWS), 3)
    batch = ok(api.post(f"/v1/models/{model}/batches", json={"corpus_id": api.upload(ROWS)}))
    api.run_jobs()
    with pytest.MonkeyPatch.context() as patch:
        plant_tags(patch, planted_tags)
        for topic, theme in THEMES.items():
            ok(api.patch(f"/v1/models/{model}/topics/{topic}", json={"theme": theme}))
        yield {"model": f"/v1/models/{model}", "batch": f"/v1/batches/{batch['id']}"}


@pytest.fixture(params=["model", "batch"])
def path(request, paths):
    return paths[request.param]


def test_topics_and_themes(sqlite_api, paths):
    reply = ok(sqlite_api.get(f"{paths['model']}/topics"))
    assert sum(topic["document_share"] for topic in reply["items"]) == pytest.approx(1.5)
    for topic in reply["items"]:
        number, count = topic["topic"], counted()[topic["topic"]]
        assert (topic["n_documents"], topic["document_share"]) == (count, count / 60)
        assert topic["n_unsure"] == count * is_unsure(number)
        tones = Counter(TONES[name, number] for name in having(number))
        assert Counter(topic["sentiments"]) == tones
        texts = {row["text"] for row in ROWS if row["id"] in having(number)}
        assert len(texts.intersection(topic["quotes"])) == 3
        ranked = ok(sqlite_api.get(f"{paths['model']}/topics/{number}/documents"))
        assert (ranked["count"], ranked["document_share"]) == (count, count / 60)
    sizes = {theme["theme"]: theme["n_documents"] for theme in reply["themes"]}
    assert sizes == {"Pair": len(having(0, 1)), None: len(having(2))}
    totals = [reply[name] for name in ("n_documents", "n_unsure", "n_without_topic")]
    assert totals == [60, len(having(2)), 1]


def test_lists_filters_and_exports(sqlite_api, path):
    for query, wanted in [
        ({"topic": 1}, having(1)),
        ({"topic": [0, 2]}, having(0, 2)),
        ({"unsure": True}, having(2)),
        ({"unsure": False}, having(0, 1) - having(2)),
    ]:
        reply = ok(sqlite_api.get(f"{path}/documents", params=query))
        assert sorted(row["id"] for row in reply["items"]) == sorted(wanted)
        assert sorted(row["id"] for row in tagged_rows(sqlite_api, path, **query)) == sorted(wanted)
        counts = {each["topic"]: each["count"] for each in reply["topic_counts"]}
        assert counts == counted(TAGS if "topic" in query else wanted)
        assert reply["n_matching_any_topic"] == (61 if "topic" in query else len(wanted))
    firsts = {name: tags[0] if tags else None for name, tags in TAGS.items()} | {"blank": None}
    listed = ok(sqlite_api.get(f"{path}/documents"))["items"]
    assert {row["id"]: row["top_topic"] for row in listed} == firsts
    assert {row["id"]: row["slda_topic"] for row in tagged_rows(sqlite_api, path)} == firsts


@pytest.mark.parametrize("level", ["topic", "theme"])
@pytest.mark.parametrize("query", [{"by": "month"}, {"column": "side"}], ids=str)
def test_trends(sqlite_api, path, query, level):
    groups = ok(sqlite_api.get(f"{path}/trends", params={**query, "level": level}))["items"]
    assert sum(group["n_documents"] for group in groups) == 60
    for group in groups:
        ids = {
            row["id"]
            for row in ROWS[:-1]
            if group["group"] in (row["date"][:7], row["metadata"]["side"])
        }
        assert (group["n_documents"], group["n_unsure"]) == (len(ids), len(ids & having(2)))
        for share in group["topics"]:
            of_theme = [topic for topic, theme in THEMES.items() if theme == share["theme"]]
            own = ids & having(*([share["topic"]] if level == "topic" else of_theme))
            assert (share["count"], share["document_share"]) == (len(own), len(own) / len(ids))
            assert share["n_unsure"] == len(own) * (share["theme"] is None)


def test_a_tone_is_that_of_one_tag_and_its_share_is_out_of_all_rows(sqlite_api, path):
    def get(route, **query):
        asked = {"topic": 1, "sentiment": "negative", **query}
        return ok(sqlite_api.get(f"{path}/{route}", params=asked))["items"]

    wanted = {name for name in TAGS if TONES.get((name, 1)) == "negative"}
    assert 5 <= len(wanted) < len(having(1))
    assert {row["id"] for row in get("documents")} == wanted
    long = tagged_rows(sqlite_api, path, layout="long", topic=1, sentiment="negative")
    assert [(row["slda_id"], row["slda_topic"]) for row in long] == [
        (name, 1) for name in TAGS if name in wanted
    ]
    assert get("trends", by="all")[0]["topics"][0]["document_share"] == len(wanted) / 60

    table = pd.DataFrame({**row["metadata"], "has": row["id"] in wanted} for row in ROWS[:-1])
    shares = {item["group"]: item["share"] for item in get("compare", column="side")}
    assert shares == pytest.approx(table.groupby("side")["has"].mean().to_dict())
    without, within = table.groupby("has")["n"].mean()
    assert get("impact", column="n")[0]["effect"] == pytest.approx(within - without)


@pytest.mark.parametrize("query", [{}, {"where": "side:a"}, {"level": "theme"}], ids=str)
def test_complaints_and_praise_equal_the_lists_trends_and_impact(sqlite_api, path, query):
    def get(route, **more):
        return ok(sqlite_api.get(f"{path}/{route}", params=query | more))

    reply = get("priorities", score="n", better="lower", by="month")
    assert (reply["basis"], reply["score"]["better"]) == ("tone", "lower")
    rows = [row for row in ROWS[:-1] if "where" not in query or row["metadata"]["side"] == "a"]
    for name, tone, way in ("complaints", "negative", -1), ("praise", "positive", 1):
        costs = [way * (item["cost"] or 0) for item in reply[name]]
        assert costs == sorted(costs) and len(costs) >= 2
        months = get("trends", sentiment=tone)["items"]
        links = get("impact", column="n", sentiment=tone)["items"]
        for item in reply[name]:
            key = item["topic"], item["theme"]
            topics = [k for k in THEMES if key in ((k, THEMES[k]), (None, THEMES[k]))]
            own = [row for row in rows if tone in (TONES.get((row["id"], k)) for k in topics)]
            assert (item["count"], item["share"]) == (len(own), len(own) / len(rows))
            assert item["quotes"] and set(item["quotes"]) <= {row["text"] for row in own}
            [at] = (n for n, link in enumerate(links) if (link["topic"], link["theme"]) == key)
            assert item["impact"].items() <= links[at].items()
            assert (item["cost"] or 0) == -(links[at]["change_without"] or 0)
            assert item["shares"] == [month["topics"][at]["document_share"] for month in months]
    toned = {name for (name, _), tone in TONES.items() if tone == "negative"}
    assert reply["n_complaining"] == sum(row["id"] in toned for row in rows)


@pytest.mark.parametrize("level", ["topic", "theme"])
def test_the_report_leads_with_the_same_complaints(sqlite_api, paths, level):
    asked, path = {"score": "n", "better": "lower", "level": level}, paths["model"]
    reply = ok(sqlite_api.get(f"{path}/priorities", params=asked))
    html = report(sqlite_api, path.removeprefix("/v1/"), compare="side", **asked).text
    page = Page(html).sections
    assert list(page)[1:5] == ["findings", "complaints", "praise", "picture"]
    assert "Complaints by side" in page["differences"] and "lower is better" in page["findings"]
    toned = {name for (name, _), tone in TONES.items() if tone == "negative"}
    sides = (
        [row["id"] in toned for row in ROWS[:-1] if row["metadata"]["side"] == s] for s in "ab"
    )
    totals = re.findall(r"\d+%", page["differences"].partition("of any kind")[2])[:2]
    assert totals == [f"{np.mean(side):.0%}" for side in sides]
    assert re.search(rf"Pair\s+{len(having(0, 1))} ", page["picture"])
    content = report(sqlite_api, path.removeprefix("/v1/"), format="xlsx", **asked).content
    sheets = pd.read_excel(io.BytesIO(content), sheet_name=None, header=None)
    for name in ("complaints", "praise"):
        counts = [item["count"] for item in reply[name]]
        shown = re.findall(r"(\d+) · [\d.]+%", page[name])
        assert shown == [str(count) for count in counts if count >= 5] != []
        assert sheets[name.title()][1].dropna().tolist() == ["Texts", *counts]
    assert sheets["Themes"][1].dropna().tolist() == ["Texts", len(having(0, 1)), len(having(2))]


@pytest.mark.parametrize("kind", ["csv", "xlsx", "jsonl", "parquet"])
def test_layouts_hold_every_tag_and_tone(sqlite_api, paths, kind, monkeypatch):
    monkeypatch.setattr("app.exports.parquet._GROUP_BYTES", 10_000)
    readers = {"csv": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet}
    read = readers.get(kind, lambda file: pd.read_json(file, lines=True))
    files = (
        download(sqlite_api, f"{paths['model']}/assignments", format=kind, layout=layout)
        for layout in ("wide", "long")
    )
    wide, long = (read(io.BytesIO(file.content)).set_index("id") for file in files)
    topics = ok(sqlite_api.get(f"{paths['model']}/topics"))["items"]
    for k, topic in enumerate(topics):
        flags, tones = (wide[f"slda_{part}: {topic['name']}"] for part in ("tag", "tone"))
        assert set(flags.index[flags == 1]) == having(k)
        assert flags.mean() == pytest.approx(topic["document_share"])
        assert tones.dropna().to_dict() == {name: TONES[name, k] for name in having(k)}
    name = next(name for name, own in TAGS.items() if len(own) == 3)
    names, cell = [topics[k]["name"] for k in TAGS[name]], wide["slda_tags"][name]
    assert names == ([tag["name"] for tag in cell] if kind == "jsonl" else cell.split("; "))

    assert list(long.index.unique()) == [row["id"] for row in ROWS]
    tagged = long.dropna(subset="slda_topic").set_index("slda_topic", append=True)
    assert tagged["slda_sentiment"].to_dict() == TONES and len(tagged) == len(TONES)
    assert tagged["slda_passage"].equals(tagged["text"])


def test_the_bundle_has_each_tag_with_its_place_and_tone(sqlite_api, paths):
    file = io.BytesIO(download(sqlite_api, f"{paths['model']}/bundle").content)
    with zipfile.ZipFile(file) as bundle:
        spans = list(csv.DictReader(io.StringIO(bundle.read("spans.csv").decode())))
    assert {(span["id"], int(span["topic"])): span["sentiment"] for span in spans} == TONES
    lengths = {row["id"]: len(row["text"]) for row in ROWS}
    assert all((span["start"], int(span["end"])) == ("0", lengths[span["id"]]) for span in spans)
