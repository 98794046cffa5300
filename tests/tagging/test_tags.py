"""Counts follow the tags, whatever their number. Here a row has none, one, two or three."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from app.models.tags import SENTIMENTS
from tests.support.api import ok
from tests.support.exploring import tagged_rows
from tests.support.tags import plant_tags
from tests.support.tickets import TICKETS

ROWS = [
    {**ticket, "date": f"2025-0{1 + n % 5}-10", "metadata": {"side": "ab"[n % 7 % 2]}}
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
