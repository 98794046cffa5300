"""Holds every count that the service gives against the rows that a user can download."""

import csv
import io
import re
import zipfile
from collections import Counter
from functools import cached_property
from html import unescape

import numpy as np
import openpyxl
import pytest
from scipy.io import mmread

from app.exports.report.wording import percent
from tests.support.api import ok
from tests.support.exploring import csv_rows, tagged_rows

READ = {"ok", "off_topic"}
GROUPINGS = {
    "all": ({"by": "all"}, lambda row: "all"),
    "month": ({"by": "month"}, lambda row: row["date"][:7] if row.get("date") else False),
    "region": ({"column": "region"}, lambda row: row["region"].lower() or None),
}


def approx(value):
    return None if value is None else pytest.approx(value, abs=1e-9)


def mean(rows, value, weighted=False):
    weights = [row["weight"] if weighted else 1 for row in rows]
    return np.average([value(row) for row in rows], weights=weights) if rows else None


class Download:
    """The rows of the model or batch at `path`. Each `check_` method asks one part of the API."""

    def __init__(self, api, path):
        self.api, self.path = api, path
        self.all_rows = tagged_rows(api, path, with_id=True)
        self.rows = [row for row in self.all_rows if row["slda_status"] in READ]
        self.counts = Counter(topic for row in self.rows for topic in self.tags(row))
        self.is_model = "/models/" in path

    @staticmethod
    def tags(row):
        return {tag["topic"] for tag in row["slda_tags"]}

    def check(self):
        for name in dir(self):
            if name.startswith("check_"):
                getattr(self, name)()

    def reply(self, route, **query):
        while (response := self.api.get(f"{self.path}/{route}", params=query)).status_code == 202:
            self.api.run_jobs()
        assert response.status_code == 200, response.text
        return response

    def get(self, route, **query):
        return self.reply(route, **query).json()

    @cached_property
    def topics(self):
        return self.overview["items"]

    @cached_property
    def overview(self):
        model = self.get("trends", by="all")["model_id"]
        return ok(self.api.get(f"/v1/models/{model}/topics"))

    @cached_property
    def shown(self):
        """The topics that a report lists, the largest first."""
        shown = [t for t in self.topics if self.counts[t["topic"]] and not t["hidden"]]
        return sorted(shown, key=lambda topic: -self.counts[topic["topic"]])

    def has(self, item, tone=None):
        """Whether a row has the topic of a reply's item, or else its theme, in this tone or any."""
        themed = {topic["topic"] for topic in self.topics if topic["theme"] == item["theme"]}
        wanted = themed if item["topic"] is None else {item["topic"]}
        return lambda row: any(
            tag["topic"] in wanted and tone in (None, tag["sentiment"]) for tag in row["slda_tags"]
        )

    @cached_property
    def tone(self):
        """The commonest, or None if no tag has one."""
        tones = Counter(tag["sentiment"] for row in self.rows for tag in row["slda_tags"])
        return max(filter(None, tones), key=tones.get, default=None)

    @property
    def toned(self):
        return {"sentiment": self.tone} if self.tone else {}

    def in_group(self, grouping, group):
        key = group.lower() if group and grouping == "region" else group
        return [row for row in self.rows if GROUPINGS[grouping][1](row) == key]

    def check_topics(self):
        assert {row["slda_status"] for row in self.all_rows} <= {*READ, "empty", "no_known_words"}
        for row in filter(self.tags, self.rows):
            topic = self.topics[row["slda_topic"]]
            assert (row["slda_name"], row["slda_theme"]) == (topic["name"], topic["theme"])
        for topic in self.topics if self.is_model else ():
            count = self.counts[topic["topic"]]
            sizes = count, approx(count / len(self.rows))
            assert (topic["n_documents"], topic["document_share"]) == sizes
            if count:
                ranked = self.get(f"topics/{topic['topic']}/documents", limit=1)
                assert (ranked["count"], ranked["document_share"]) == sizes

        for theme in self.overview["themes"] if self.is_model else ():
            item = theme | {"topic": None}
            assert theme["n_documents"] == sum(map(self.has(item), self.rows))
            for tone, count in (theme["sentiments"] or {}).items():
                assert count == sum(map(self.has(item, tone), self.rows))

    def check_lists(self):
        listed = self.get("documents", limit=1000)
        assert listed["n_matching"] == len(self.all_rows)
        assert {each["topic"]: each["count"] for each in listed["topic_counts"]} == self.counts
        for each in listed["theme_counts"]:
            assert each["count"] == sum(map(self.has(each | {"topic": None}), self.rows))
        firsts = {row["slda_id"]: row["slda_topic"] for row in self.all_rows}
        assert {row["id"]: row["top_topic"] for row in listed["items"]} == firsts
        [(topic, _)] = self.counts.most_common(1)
        theme, north = self.topics[topic]["theme"], self.in_group("region", "north")
        found = self.get("documents", limit=1000, topic=topic, where="region:north")["items"]
        assert {r["id"] for r in found} == {r["slda_id"] for r in north if topic in self.tags(r)}
        asked = {"theme": theme or "", "where": "region:north", "layout": "long", "level": "theme"}
        lines = csv_rows(self.reply("assignments", **asked, **self.toned))
        has = self.has({"topic": None, "theme": theme}, self.tone)
        assert [line["slda_id"] for line in lines] == [r["slda_id"] for r in north if has(r)]

    def check_trends(self):
        for grouping, level in (("all", "topic"), ("month", "topic"), ("region", "theme")):
            query, group_of = GROUPINGS[grouping]
            query = query | self.toned if level == "theme" else query
            groups = self.get("trends", level=level, **query)["items"]
            n_grouped = sum(group_of(row) is not False for row in self.rows)
            assert sum(group["n_documents"] for group in groups) == n_grouped
            for group in groups:
                rows = self.in_group(grouping, group["group"])
                assert group["n_documents"] == len(rows)
                if level == "topic":
                    n_tags = sum(len(self.tags(row)) for row in rows)
                    assert sum(item["count"] for item in group["topics"]) == n_tags
                for item in group["topics"]:
                    has = self.has(item, query.get("sentiment"))
                    assert item["count"] == sum(map(has, rows))
                    assert item["document_share"] == approx(mean(rows, has))

    def check_compare(self):
        for grouping, level, weighted in (("month", "theme", False), ("region", "topic", True)):
            query, group_of = GROUPINGS[grouping]
            query = query | {"weight_column": "weight"} if weighted else query
            items = self.get("compare", level=level, against="rest", **query)["items"]
            assert any(item["difference"] is not None for item in items)
            for item in items:
                rows, has = self.in_group(grouping, item["group"]), self.has(item)
                ids = {row["slda_id"] for row in rows}
                rest = [
                    r for r in self.rows if r["slda_id"] not in ids and group_of(r) is not False
                ]
                assert (item["n_documents"], item["count"]) == (len(rows), sum(map(has, rows)))
                assert item["share"] == approx(share := mean(rows, has, weighted))
                if item["difference"] is not None:
                    assert item["difference"] == approx(share - mean(rest, has, weighted))
                    low, high = item["interval"]
                    assert 0 <= low <= share + 1e-9 <= high + 2e-9 <= 1 + 2e-9 and high - low > 0.01
                    low, high = item["difference_interval"]
                    assert -1 <= low <= item["difference"] <= high <= 1 and high - low > 0.01

    def check_impact(self):
        scored = [row for row in self.rows if row["rating"] != ""]
        for level, weighted in (("topic", False), ("theme", True)):
            weights = {"weight_column": "weight"} if weighted else {}
            reply = self.get("impact", column="rating", level=level, **weights)
            assert reply["n_documents"] == len(scored)
            for item in reply["items"]:
                has = self.has(item)
                inside, outside = ([r for r in scored if has(r) == side] for side in (True, False))
                own, other = (mean(s, lambda r: r["rating"], weighted) for s in (inside, outside))
                assert (item["n_documents"], item["mean_score"]) == (len(inside), approx(own))
                if item["effect"] is not None or min(len(inside), len(outside)) >= 10:
                    assert item["effect"] == approx(own - other)
                    assert item["change_without"] == approx(other - reply["mean"])

    def check_priorities(self):
        reply = self.get("priorities", new_from="2024-04", by="month", weight_column="weight")
        assert [item["topic"] for item in reply["topics"]] == [t["topic"] for t in self.shown]
        dated = [row for row in self.rows if row.get("date")]
        old, new = ([r for r in dated if (r["date"] >= "2024-04") == s] for s in (False, True))
        months = [self.in_group("month", period["group"]) for period in reply["periods"]]
        for item in reply["topics"]:
            has, moved = self.has(item), item["movement"]
            assert item["count"] == sum(map(has, self.rows))
            assert item["counts"] == [sum(map(has, rows)) for rows in months]
            shares = [item["share"], moved["old_share"], moved["new_share"], *item["shares"]]
            assert shares == [approx(mean(r, has, True)) for r in (self.rows, old, new, *months)]

    def check_rises(self):
        reply = self.get("new-subjects", **{"from": "2024-04"})
        dated = [row for row in self.rows if row.get("date")]
        old, new = ([r for r in dated if (r["date"] >= "2024-04") == s] for s in (False, True))
        for change in reply["rising"] + reply["falling"]:
            has = self.has(change | {"theme": None})
            assert change["name"] == self.topics[change["topic"]]["name"]
            assert (change["n_old"], change["n_new"]) == (sum(map(has, old)), sum(map(has, new)))
            shares = approx(mean(old, has)), approx(mean(new, has))
            assert (change["old_share"], change["new_share"]) == shares

    def check_bundle(self):
        if not self.is_model:
            return
        with zipfile.ZipFile(io.BytesIO(self.reply("bundle").content)) as bundle:
            tagged = mmread(io.BytesIO(bundle.read("doc_tag.mtx"))).toarray()
            documents, topics = (
                list(csv.DictReader(io.StringIO(bundle.read(f"{name}.csv").decode())))
                for name in ("documents", "topics")
            )
        assert [set(np.flatnonzero(row)) for row in tagged] == list(map(self.tags, self.all_rows))
        assert [(d["id"], d["status"], d["local_day"]) for d in documents] == [
            (row["slda_id"], row["slda_status"], (row.get("date") or "")[:10])
            for row in self.all_rows
        ]
        assert [topic["name"] for topic in topics] == [topic["name"] for topic in self.topics]

    def check_report(self):
        html = self.reply("report", new_from="2024-04").text
        assert f"{len(self.all_rows):,} texts ·" in html
        topics = html.partition('id="topics"')[2].partition("</section>")[0]
        found = re.findall(r"<h3><bdi>(.*?)</bdi>.*?<b>(\d+)</b> · ([\d.]+%)", topics)
        counts = [(topic["name"], self.counts[topic["topic"]]) for topic in self.shown]
        assert [(unescape(name), int(n), share) for name, n, share in found] == [
            (name, n, percent(n / len(self.rows))) for name, n in counts
        ]

    def check_workbook(self):
        asked = {"new_from": "2024-04", "compare": "region", "score": "rating", "format": "xlsx"}
        book = openpyxl.load_workbook(io.BytesIO(self.reply("report", **asked).content))
        header, *cells = book["Rows"].values
        for name in ("slda_topic", "slda_name"):
            assert [row[header.index(name)] for row in cells] == [r[name] for r in self.all_rows]

        def table(sheet, *titles):
            """The cells under these titles, in the last table that has them all."""
            lines = list(book[sheet].values)
            start = max(n for n, line in enumerate(lines) if set(titles) <= set(line))
            places = [lines[start].index(title) for title in titles]
            return [tuple(line[at] for at in places) for line in lines[start + 1 :]]

        expected, shares, means = [], [], []
        for topic in self.shown:
            name, has = topic["name"], self.has(topic)
            expected.append((name, self.counts[topic["topic"]], approx(mean(self.rows, has))))
            for group in {row["region"].lower() or None for row in self.rows}:
                rows = self.in_group("region", group)
                shares.append((name, group or "(blank)", len(rows), approx(mean(rows, has))))
            scored = [row for row in self.rows if has(row) and row["rating"] != ""]
            means.append((name, len(scored), approx(mean(scored, lambda row: row["rating"]))))
        assert table("Topics", "Topic", "Texts", "Share") == expected
        compared = table("Mentions by region", "Topic", "Group", "Group's texts", "Share")
        compared = [(name, group.lower(), *figures) for name, group, *figures in compared]
        for found, wanted in (
            (compared, shares),
            (table("Average rating", "Topic", "Texts", "Average"), means),
        ):
            assert len(found) == len(wanted) and all(line in found for line in wanted)
