"""Whatever people do to a model and its rows, every figure is what the downloaded rows give."""

import re
from calendar import monthrange
from collections import Counter
from random import Random

import pytest

from tests.analysis.agreement import Download
from tests.support.api import ok
from tests.support.edits import assign, merge, post_edits, tag, tone, untag
from tests.support.edits import rows as rows_by_id
from tests.support.exploring import append, tagged_rows
from tests.support.models import infer
from tests.support.tickets import THEMES, VOUCHER_TICKETS

TEXTS = {**THEMES, "voucher": [ticket["text"] for ticket in VOUCHER_TICKETS]}
REGIONS = ["North", "north", "NORTH", "South", "South", "West", ""]
# In UTC, the first falls in the next month and the second in the one before.
DATES = ["{month}-{last}T23:30:00-05:00", "{month}-01T00:30:00+09:00", "{month}-15"]


class Team:
    """Works on one model at random, and keeps its own account of what the service must hold."""

    def __init__(self, api, seed, **training):
        self.api, self.chance, self.n_made = api, Random(seed), 0
        rows = self.new_rows(120)
        self.corpus = api.upload(rows)
        self.texts = {self.corpus: {row["id"]: row["text"] for row in rows}}
        self.model = api.train(self.corpus, 5, effort=0.05, **training)
        self.batches, self.earlier, self.named = {}, [], {}

    def new_rows(self, n_rows):
        chance, rows = self.chance, []
        for _ in range(n_rows):
            self.n_made += 1
            month = chance.randint(1, 6)
            [theme] = chance.choices(list(TEXTS), (3, 1 + 8 * (month > 3), 3, 1))
            texts = [*chance.sample(TEXTS[theme], 2), chance.choice(THEMES["billing"])]
            text = " ".join(texts[: chance.randint(1, 3)])
            date = chance.choice(DATES).format(
                month=f"2024-{month:02}", last=monthrange(2024, month)[1]
            )
            rating = chance.randint(1, 3) + 2 * (theme != "billing")
            rows.append(
                {
                    "id": f"r{self.n_made}",
                    "text": chance.choices([text, "", "qqq"], (30, 1, 1))[0],
                    "date": date if chance.random() < 0.95 else None,
                    "metadata": {
                        "region": chance.choice(REGIONS),
                        "rating": rating if chance.random() < 0.9 else "",
                        "weight": chance.choice([0.5, 1, 2]),
                    },
                }
            )
        return rows

    def some_corpus(self):
        return self.chance.choice(list(self.texts))

    def some_ids(self, corpus, n_ids):
        return self.chance.sample([id for id, t in self.texts[corpus].items() if " " in t], n_ids)

    def some_topics(self, n_topics):
        """Of those that have a dozen rows, or else of the largest."""
        topics = ok(self.api.get(f"/v1/models/{self.model}/topics"))["items"]
        topics.sort(key=lambda topic: -topic["n_documents"])
        large = [t["topic"] for n, t in enumerate(topics) if n < 2 or t["n_documents"] >= 12]
        return self.chance.sample(large, n_topics)

    def append(self):
        corpus, rows = self.some_corpus(), self.new_rows(20)
        for row, replaced in zip(rows, self.some_ids(corpus, 4), strict=False):
            row["id"] = replaced
        append(self.api, corpus, rows)
        self.texts[corpus] |= {row["id"]: row["text"] for row in rows}

    def erase(self):
        ids = self.some_ids(corpus := self.some_corpus(), 8)
        ok(self.api.post(f"/v1/corpora/{corpus}/erasures", json={"document_ids": ids}))
        self.api.run_jobs()
        for id in ids:
            del self.texts[corpus][id]

    def tag_another_file(self):
        corpus = self.api.upload(rows := self.new_rows(90))
        self.texts[corpus] = {row["id"]: row["text"] for row in rows}
        batch = ok(self.api.post(f"/v1/models/{self.model}/batches", json={"corpus_id": corpus}))
        self.batches[corpus] = batch["id"]
        self.api.run_jobs()

    def rename(self):
        [topic], chance = self.some_topics(1), self.chance
        change = {"name": f"<Name & {chance.random():.4f}>", "theme": chance.choice(["A", "B"])}
        changed = ok(self.api.patch(f"/v1/models/{self.model}/topics/{topic}", json=change))
        self.named[changed["id"]] = change

    def hide(self):
        [topic] = self.some_topics(1)
        for each in ok(self.api.get(f"/v1/models/{self.model}/topics"))["items"]:
            if each["hidden"] or each["topic"] == topic:
                path = f"/v1/models/{self.model}/topics/{each['topic']}"
                ok(self.api.patch(path, json={"hidden": not each["hidden"]}))

    def edit(self, step, *others):
        """A topic may be too uniform to split, and later edits may build on one to be undone."""
        response = post_edits(self.api, self.model, step, *others)
        if response.status_code != {"split": 422, "undo": 409}.get(step["op"]):
            made = ok(response)["id"]
            self.api.run_jobs()
            error = ok(self.api.get(f"/v1/models/{made}"))["error"]
            assert not error or (step["op"], error["code"]) == ("undo", "conflict"), error
            self.earlier.append(self.model)
            self.model = self.model if error else made

    def merge(self):
        self.edit(merge(*self.some_topics(2)))

    def split(self):
        self.edit({"op": "split", "topic": self.some_topics(1)[0]})

    def correct(self):
        """In one request, each kind of decision on a row of its own."""
        ids, (topic, other) = self.some_ids(self.corpus, 30), self.some_topics(2)
        only, added, removed, toned = [*{self.texts[self.corpus][id]: id for id in ids}.values()][
            :4
        ]
        had = rows_by_id(self.api, self.model)[removed]["slda_topic"]
        had = topic if had is None else had
        steps = assign(topic, only), tag(other, added), tone(topic, "mixed", toned)
        self.edit(*steps, untag(had, removed))
        found = rows_by_id(self.api, self.model)
        tags = {id: {t["topic"]: t["sentiment"] for t in found[id]["slda_tags"]} for id in ids}
        assert ([*tags[only]], tags[toned][topic]) == ([topic], "mixed")
        assert other in tags[added] and had not in tags[removed]

    def add_topic(self):
        ids = self.some_ids(corpus := self.some_corpus(), 5)
        self.edit({"op": "add_topic", "document_ids": ids, "corpus_id": corpus})

    def dissolve(self):
        self.edit({"op": "dissolve", "topic": self.some_topics(1)[0]})

    def restore(self):
        if self.earlier:
            self.model = ok(self.api.post(f"/v1/models/{self.earlier.pop()}/restore"))["id"]

    def undo(self):
        history = ok(self.api.get(f"/v1/models/{self.model}/history"))["items"]
        if made := [step["model_id"] for step in history if step["op"] != "undo"]:
            self.edit({"op": "undo", "model_id": self.chance.choice(made)})

    def check(self):
        if self.chance.random() < 0.5:  # Otherwise a request finds rows that wait to be tagged.
            self.api.run_jobs()
        for corpus, texts in self.texts.items():
            batch = self.batches.get(corpus)
            path = f"/v1/batches/{batch}" if batch else f"/v1/models/{self.model}"
            download = Download(self.api, path)
            assert [(row["slda_id"], row["text"]) for row in download.all_rows] == [*texts.items()]
            assert download.get("trends", by="all")["model_id"] == self.model
            for topic in download.topics:
                assert self.named.get(topic["id"], {}).items() <= topic.items()
            download.check()


STEPS = ["append", "erase", "rename", "merge", "split", "correct", "add_topic", "undo", "hide"]
RARER_STEPS = ["restore", "dissolve"]


@pytest.mark.parametrize(
    ("api", "seed", "tags"), [("sqlite", 0, "several"), ("postgres", 1, "one")], indirect=["api"]
)
def test_every_figure_follows_the_rows_through_random_changes(api, seed, tags):
    team = Team(api, seed, tags_per_row=tags)
    steps = STEPS + RARER_STEPS + (team.chance.choices(STEPS, k=2) + STEPS[:2] if seed else [])
    team.chance.shuffle(steps)
    steps.insert(team.chance.randrange(3, 7), "tag_another_file")
    for number, step in enumerate([*steps, "undo", "append"]):
        print(number, step)  # A failure shows the steps that led to it.
        getattr(team, step)()
        team.check()


def test_a_row_with_several_tags_counts_for_each_topic_and_once_for_their_theme(sqlite_api):
    team = Team(sqlite_api, 0, tags_per_row="several")
    rows = Download(sqlite_api, f"/v1/models/{team.model}").rows
    pairs = Counter(tuple(tag["topic"] for tag in row["slda_tags"]) for row in rows)
    for topic in max((pair for pair in pairs if len(pair) == 2), key=pairs.get):
        ok(sqlite_api.patch(f"/v1/models/{team.model}/topics/{topic}", json={"theme": "Both"}))
    team.append()
    team.erase()
    download = Download(sqlite_api, f"/v1/models/{team.model}")
    assert download.counts.total() > len(download.rows)
    download.check()
    both = download.has({"topic": None, "theme": "Both"})
    wide = tagged_rows(sqlite_api, download.path, layout="wide", level="theme", theme="both")
    assert [row["slda_tag: Both"] for row in wide] == [1] * sum(map(both, download.rows))
    ranked = download.get("priorities", level="theme", theme="Both")
    assert [(item["name"], item["count"]) for item in ranked["topics"]] == [("Both", len(wide))]
    assert len(wide) < sum(download.counts[t["topic"]] for t in download.topics if t["theme"])

    # Stored tags are those of /infer, and the long layout has the words that their spans point to.
    rows = download.all_rows
    results = infer(sqlite_api, team.model, *(row["text"] for row in rows))
    long = iter(tagged_rows(sqlite_api, download.path, layout="long"))
    for row, result in zip(rows, results, strict=True):
        for stored, own in zip(row["slda_tags"], result["tags"], strict=True):
            assert stored == own | {"probability": pytest.approx(own["probability"], abs=1e-5)}
            passage = next(line for line in long if line["slda_name"])["slda_passage"]
            spans = (row["text"][span["start"] : span["end"]] for span in own["spans"])
            assert re.findall(r"\w+", passage) == re.findall(r"\w+", " ".join(spans))
