from collections import Counter

import numpy as np
import pytest

from app.analysis.trends import TrendsReply
from tests.support.api import ok, problem
from tests.support.exploring import append, csv_rows, download, mixes, tagged_rows
from tests.support.models import top_topic
from tests.support.tickets import THEMES, TICKETS

DATES = {"billing": "2024-01-31", "login": "2024-02-01T08:00:00Z", "delivery": "2024-04-30"}
PRIORITIES = [10, 9, "=high", None, 2**70 + 1]
DOCUMENTS = [
    *(
        {
            **ticket,
            "date": DATES[ticket["metadata"]["theme"]],
            "metadata": {**ticket["metadata"], "priority": PRIORITIES[row % 5]},
        }
        for row, ticket in enumerate(TICKETS)
    ),
    {"id": "blank", "text": "", "date": "2024-01-01"},
    {"id": "undated", "text": "refund my card"},
]


@pytest.fixture(scope="module")
def model(api):
    return api.train(api.upload(DOCUMENTS), 3)


def trends(api, model, **query):
    reply = ok(api.get(f"/v1/models/{model}/trends", params=query))
    assert TrendsReply.model_validate(reply).model_dump(mode="json") == reply
    return reply


def sizes(reply):
    return [(item["group"], item["n_documents"]) for item in reply["items"]]


def test_months_include_the_empty_ones_and_undated_documents_are_reported(api, model):
    reply = trends(api, model)
    assert sizes(reply) == [("2024-01", 20), ("2024-02", 20), ("2024-03", 0), ("2024-04", 20)]
    assert [item["n_without_topic"] for item in reply["items"]] == [1, 0, 0, 0]
    march = reply["items"][2]
    assert march["start"] == "2024-03-01"
    assert [(s["count"], s["document_share"]) for s in march["topics"]] == [(0, None)] * 3
    assert reply["n_undated"] == 1
    assert "without a date are left out: 1" in reply["warnings"][0]


def test_counts_shares_and_means_agree_with_infer(api, model):
    items = [item for item in trends(api, model)["items"] if item["n_documents"]]
    for item, texts in zip(items, THEMES.values(), strict=True):
        theta = np.array(mixes(api, model, texts))
        counts = np.bincount(theta.argmax(axis=1), minlength=3)
        assert [s["count"] for s in item["topics"]] == counts.tolist()
        assert [s["document_share"] for s in item["topics"]] == (counts / 20).tolist()
        means = [share["mean_probability"] for share in item["topics"]]
        assert means == pytest.approx(theta.mean(axis=0), abs=2e-3)


@pytest.mark.parametrize(
    ("query", "n_groups", "first", "last"),
    [
        ({"by": "day"}, 121, ("2024-01-01", 0), ("2024-04-30", 20)),
        ({"by": "auto"}, 18, ("2024-W01", 0), ("2024-W18", 20)),
        ({"by": "quarter"}, 2, ("2024-Q1", 40), ("2024-Q2", 20)),
        ({"by": "decade"}, 1, ("2020s", 60), ("2020s", 60)),
        ({"from": "2024-02-01"}, 3, ("2024-02", 20), ("2024-04", 20)),
        ({"from": "2023-12", "to": "2024-01"}, 2, ("2023-12", 0), ("2024-01", 20)),
        ({"by": "year", "to": "2024-01-31"}, 1, ("2024", 20), ("2024", 20)),
        ({"by": "year", "from": "1999", "to": "2000"}, 2, ("1999", 0), ("2000", 0)),
        ({"by": "decade", "from": "0001", "to": "9999"}, 1000, ("0000s", 0), ("9990s", 0)),
        ({"column": "theme", "to": "2024-Q1"}, 3, ("billing", 20), (None, 0)),
    ],
)
def test_units_and_ranges(api, model, query, n_groups, first, last):
    found = sizes(trends(api, model, **query))
    assert (len(found), found[0], found[-1]) == (n_groups, first, last)


def test_a_column_has_numbers_by_size_then_text_then_blanks(api, model):
    reply = trends(api, model, column="priority")
    assert sizes(reply) == [("9", 12), ("10", 12), (str(2**70 + 1), 12), ("=high", 12), (None, 13)]
    assert (reply["by"], reply["n_undated"]) == (None, 0)
    assert trends(api, model, column="PRIORITY")["items"] == reply["items"]


def test_themes_add_up_their_topics(api, model):
    paired = [top_topic(api, model, word) for word in ("refund", "parcel")]
    for topic in paired:
        ok(api.patch(f"/v1/models/{model}/topics/{topic}", json={"theme": "Orders"}))
    topics = trends(api, model, by="year")["items"][0]["topics"]
    themes = trends(api, model, by="year", level="theme")["items"][0]["topics"]
    assert {share["theme"] for share in themes} == {"Orders", None}
    [orders] = trends(api, model, by="year", level="theme", topic=paired[0])["items"][0]["topics"]
    assert orders in themes
    for field in ("count", "document_share", "mean_probability"):
        assert orders[field] == pytest.approx(sum(topics[topic][field] for topic in paired))
    assert trends(api, model, by="year", topic=[2, 0])["items"][0]["topics"] == topics[::2]


def test_csv_has_the_same_figures_and_no_formula(api, model):
    ok(api.patch(f"/v1/models/{model}/topics/0", json={"name": "@first"}))
    rows = csv_rows(download(api, f"/v1/models/{model}/trends", column="priority", format="csv"))
    shares = [s for item in trends(api, model, column="priority")["items"] for s in item["topics"]]
    assert [(int(r["topic"]), int(r["count"]), float(r["mean_probability"])) for r in rows] == [
        (share["topic"], share["count"], share["mean_probability"]) for share in shares
    ]
    assert (rows[9]["group"], rows[9]["name"]) == ("'=high", "'@first")


@pytest.mark.parametrize(
    ("query", "status", "field"),
    [
        ({"by": "fortnight"}, 422, "by"),
        ({"by": "day", "column": "theme"}, 422, "by"),
        ({"from": "soon"}, 422, "from"),
        ({"from": "2025", "to": "2024"}, 422, "from"),
        ({"topic": 3}, 422, "topic"),
        ({"colum": "theme"}, 422, "colum"),
        ({"by": "day", "from": "1900"}, 413, "by"),
    ],
)
def test_bad_queries_name_their_field(api, model, query, status, field):
    assert problem(api.get(f"/v1/models/{model}/trends", params=query), status)["field"] == field


def test_an_unknown_column_is_answered_with_the_known_ones(api, model):
    refusal = problem(api.get(f"/v1/models/{model}/trends?column=%00"), 422)
    assert refusal["choices"] == ["theme", "priority"]


def test_no_dates_many_values_and_later_rows_are_reported(api):
    rows = [{"text": TICKETS[n % 60]["text"], "metadata": {"n": min(n, 1004)}} for n in range(1010)]
    corpus = api.upload(rows)
    model = api.train(corpus, 3)
    undated = trends(api, model, by="auto")
    assert (undated["items"], undated["n_undated"]) == ([], 1010)
    assert undated["warning_details"][0]["code"] == "no_dates"

    append(api, corpus, [{"id": "doc-1", "text": "refund"}, {"text": "parcel"}])
    reply = trends(api, model, column="n")
    assert (len(reply["items"]), reply["n_omitted"], reply["n_not_assigned"]) == (1000, 5, 0)
    assert (sizes(reply)[0], sizes(reply)[-1]) == (("1", 1), (None, 2))


def test_means_stay_true_when_most_topics_are_too_small_to_store(sqlite_api, corpus_rows):
    api, rows = sqlite_api, corpus_rows("agnews")[:900]
    documents = [{"text": row["text"], "metadata": {"label": row["label"]}} for row in rows]
    model = api.train(api.upload(documents), 100, effort=0.2)
    reply, tagged = trends(api, model, column="label"), tagged_rows(api, f"/v1/models/{model}")
    read = (row for row in tagged if row["slda_status"] in ("ok", "off_topic"))
    assert dict(sizes(reply)) == Counter(row["label"] for row in read)
    for item in reply["items"]:
        texts = [row["text"] for row in rows if row["label"] == item["group"]]
        theta = np.array([mix for mix in mixes(api, model, texts) if mix])
        means = np.array([share["mean_probability"] for share in item["topics"]])
        stored_alone = np.where(theta >= 0.01, theta, 0).mean(axis=0)
        assert means.sum() == pytest.approx(1, abs=1e-5)
        error, error_alone = (np.abs(m - theta.mean(axis=0)) for m in (means, stored_alone))
        assert error.max() < 1e-3
        assert error.sum() < error_alone.sum() / 2


def test_a_topic_has_one_count_and_one_share_on_every_route(api, model):
    [everything] = trends(api, model, by="all")["items"]
    assert (everything["n_documents"], everything["n_without_topic"]) == (61, 1)
    topics = ok(api.get(f"/v1/models/{model}/topics"))["items"]
    for topic, share in zip(topics, everything["topics"], strict=True):
        ranked = ok(api.get(f"/v1/models/{model}/topics/{topic['topic']}/documents"))
        assert ranked["count"] == share["count"]
        assert ranked["document_share"] == share["document_share"] == topic["document_share"]
    assert sizes(trends(api, model, by="all", to="2024-02")) == [("all", 40)]


def test_a_far_off_date_is_left_out_unless_the_range_asks_for_it(api):
    dated = [{**ticket, "date": f"2024-0{n % 3 + 1}-01"} for n, ticket in enumerate(TICKETS)]
    model = api.train(api.upload([*dated, {"text": "refund", "date": "9999-12-31"}]), 3)
    for query in ({}, {"by": "auto"}, {"by": "auto", "from": "2024"}):
        reply = trends(api, model, **query)
        assert sizes(reply) == [("2024-01", 20), ("2024-02", 20), ("2024-03", 20)]
        assert reply["n_far_off"] == 1
        assert "far from the others" in reply["warnings"][0]
    assert sizes(trends(api, model, by="decade", to="9999"))[-1] == ("9990s", 1)
