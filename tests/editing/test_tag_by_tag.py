"""Edits of one tag of a row, and every edit of a model that gives a row several."""

import random

import pytest

from tests.support.api import ok
from tests.support.edits import assign, edit, imported, merge, refusal, rows, tag, tone, undo, untag
from tests.support.models import infer, topics
from tests.support.tickets import TICKETS
from tests.training.test_passages import SUBJECTS, reviews

BILLING, LOGIN, DELIVERY = range(3)
BED, POOL, NEW = 0, 3, 5
WIFI = set(map(str, range(30)))
SEEDS = [
    {"name": name, "words": [word]}
    for name, word in {"billing": "invoice", "login": "password", "delivery": "parcel"}.items()
]
TEXTS = {ticket["id"]: ticket["text"] for ticket in TICKETS}


def tags(api, model_id):
    return {id: {t["topic"] for t in row["slda_tags"]} for id, row in rows(api, model_id).items()}


def sentences(api, model_id):
    return [step["description"] for step in ok(api.get(f"/v1/models/{model_id}/history"))["items"]]


@pytest.fixture(scope="module")
def one(sqlite_api):
    return sqlite_api.train(sqlite_api.upload(TICKETS), 3, seed_words=SEEDS, tags_per_row="one")


def test_a_row_of_a_one_tag_model_gains_and_loses_tags_everywhere(sqlite_api, one):
    api, before = sqlite_api, tags(sqlite_api, one)
    steps = tag(LOGIN, "billing-0"), untag(LOGIN, "login-0"), tone(LOGIN, "negative", "login-1")
    made = edit(api, one, *steps)

    assert tags(api, made) == before | {"billing-0": {BILLING, LOGIN}, "login-0": set()}
    assert sentences(api, made) == [
        "Tagged 1 row with “login”.",
        "Removed “login” from 1 row.",
        "Marked “login” as negative in 1 row.",
    ]
    moved = ok(api.get(f"/v1/models/{made}/documents", params={"moved_since": one}))["items"]
    assert {row["id"] for row in moved} == {"billing-0", "login-0"}
    corpus_id = ok(api.get(f"/v1/models/{one}"))["corpus_id"]
    for model_id in made, imported(api, made), api.train(corpus_id, 3, base_model_id=made):
        both, none, toned = infer(
            api, model_id, *map(TEXTS.get, ("billing-0", "login-0", "login-1"))
        )
        found = [(each["topic"], each["confirmed"]) for each in both["tags"]]
        assert (found, both["tags"][0]["probability"]) == ([(LOGIN, True), (BILLING, False)], 1)
        assert (none["status"], none["tags"], none["top_topic"]) == ("ok", [], None)
        [only] = toned["tags"]
        assert only["sentiment"] == only["spans"][0]["sentiment"] == "negative"


def test_an_undo_makes_each_later_kind_of_decision_again(sqlite_api, one):
    api = sqlite_api
    wrong = edit(api, one, tag(DELIVERY, "login-0", "login-5"))
    steps = assign(BILLING, "login-1"), tag(BILLING, "login-2"), untag(LOGIN, "login-0")
    steps += tone(BILLING, "mixed", "login-1"), assign(DELIVERY, "login-3"), tag(BILLING, "login-3")
    later = edit(api, wrong, *steps)
    undone = edit(api, later, undo(wrong))

    after = tags(api, undone)
    expected = [set(), {BILLING}, {BILLING, LOGIN}, {BILLING, DELIVERY}]
    assert [after[f"login-{n}"] for n in range(4)] == expected
    assert after["login-5"] == {LOGIN}
    assert rows(api, undone)["login-1"]["slda_tags"][0]["sentiment"] == "mixed"


def test_a_removed_tag_comes_back_only_with_a_merged_topic_that_the_row_had(sqlite_api, one):
    made = edit(sqlite_api, one, untag(LOGIN, "login-0", "billing-0"), merge(LOGIN, BILLING))
    after = tags(sqlite_api, made)
    assert (after["login-0"], after["billing-0"]) == (set(), {LOGIN})
    assert refusal(sqlite_api, made, tag(BILLING, "login-0"))["field"] == "edits[0].topic"
    assert refusal(sqlite_api, made, untag(LOGIN, "nobody"))["unknown_ids"] == ["nobody"]


class Hotel:
    """A model of several tags, with a topic for each subject."""

    def __init__(self, api):
        texts = reviews(200, 2)
        draw, words = random.Random(0), ["signal", "router", "modem", "laptop", "network", "speed"]
        for n in range(30):
            texts[n] += " The {} and {} had {}.".format(
                *draw.sample([*draw.sample(words, 2), "wifi"], 3)
            )
        self.api, self.texts = api, {str(n): text for n, text in enumerate(texts)}
        self.corpus_id = api.upload([{"id": id, "text": text} for id, text in self.texts.items()])
        seeds = [{"name": name, "words": words.split()[:2]} for name, words in SUBJECTS.items()]
        self.id = api.train(self.corpus_id, 5, seed_words=seeds, tags_per_row="several", effort=0.3)
        self.tags = tags(api, self.id)

    def edit(self, *steps):
        made = edit(self.api, self.id, *steps)
        return made, tags(self.api, made)

    def keeps(self, after, *touched):
        had = [(id, topic) for id, some in self.tags.items() for topic in some - {*touched}]
        return sum(topic in after[id] for id, topic in had) >= 0.97 * len(had)


def having(tags, topic):
    return {id for id, some in tags.items() if topic in some}


@pytest.fixture(scope="module")
def hotel(sqlite_api):
    return Hotel(sqlite_api)


def test_a_merged_topic_has_the_rows_of_both_and_a_split_parts_their_passages(hotel):
    merged, after = hotel.edit(merge(BED, POOL))
    assert after == {id: {BED if t == POOL else t for t in some} for id, some in hotel.tags.items()}

    both = next(id for id, some in hotel.tags.items() if some == {BED, POOL})
    split = edit(hotel.api, merged, tag(BED, both), {"op": "split", "topic": BED})
    after = tags(hotel.api, split)
    assert after[both] == {BED, NEW}
    assert hotel.keeps(after, BED, POOL)
    found, true = (
        {frozenset(having(each, t) - WIFI) for t in some}
        for each, some in [(after, (BED, NEW)), (hotel.tags, (BED, POOL))]
    )
    assert found == true


def test_other_topics_keep_their_tags_through_a_dissolve_and_changes_of_words(hotel):
    words = {"op": "add_word", "word": "wifi", "topic": BED}, {"op": "remove_word", "word": "toast"}
    _, after = hotel.edit({"op": "dissolve", "topic": POOL}, *words)
    assert not having(after, POOL)
    assert having(after, BED) >= WIFI
    assert hotel.keeps(after, POOL)


def test_a_new_topic_finds_what_its_rows_have_in_common_and_outlives_a_retraining(hotel):
    made, after = hotel.edit({"op": "add_topic", "name": "Wifi", "document_ids": [*"0123"]})
    assert having(after, NEW) == WIFI
    assert hotel.keeps(after)
    [answer] = infer(hotel.api, made, hotel.texts["0"])
    [span] = answer["tags"][0]["spans"]
    assert "wifi" in hotel.texts["0"][span["start"] : span["end"]]
    retrained = hotel.api.train(hotel.corpus_id, 6, base_model_id=made, effort=0.3)
    assert having(tags(hotel.api, retrained), NEW) == WIFI


def test_a_new_topic_leaves_out_rows_that_share_only_a_passing_word(sqlite_api, hotel):
    draw, chatter = random.Random(0), [a + b + c for a in "bdfgk" for b in "aiu" for c in "zvx"]
    texts = {
        id: text.replace("wifi", "lovely wifi")
        + " The {} and {} had {}.".format(*draw.sample(chatter, 3))
        + " The {} {} was lovely.".format(*draw.sample(chatter, 2)) * (int(id) % 5 == 0)
        for id, text in hotel.texts.items()
    }
    corpus_id = sqlite_api.upload([{"id": id, "text": text} for id, text in texts.items()])
    seeds = [{"name": name, "words": words.split()[:2]} for name, words in SUBJECTS.items()]
    model_id = sqlite_api.train(corpus_id, 5, seed_words=seeds, tags_per_row="several", effort=0.3)
    named = {*map(str, range(20)), *map(str, range(100, 108))}  # The last eight are strays.
    made = edit(sqlite_api, model_id, {"op": "add_topic", "document_ids": sorted(named)})
    found = having(tags(sqlite_api, made), NEW)
    assert found >= WIFI | named
    assert len(found - WIFI - named) <= 3


def test_alike_rows_follow_a_tag_that_is_added_or_removed(hotel):
    topic = min(range(5), key=lambda each: len(having(hotel.tags, each) & WIFI))
    lacking = sorted(WIFI - having(hotel.tags, topic))
    made, after = hotel.edit(tag(topic, *lacking[:10]))
    assert len(having(after, topic) & {*lacking[10:]}) > 0.7 * len(lacking[10:])
    assert len((having(after, topic) ^ having(hotel.tags, topic)) - WIFI) <= 3
    assert hotel.keeps(after)

    after = tags(hotel.api, edit(hotel.api, made, untag(topic, *lacking[:15])))
    assert len(having(after, topic) & {*lacking[15:]}) < 0.3 * len(lacking[15:])
    assert hotel.edit(assign(topic, lacking[0]))[1][lacking[0]] == {topic}


def test_a_first_correction_moves_few_rows_of_a_model_with_no_labels(sqlite_api, corpus_rows):
    api = sqlite_api
    texts = [row["text"] for row in corpus_rows("coded/restaurants")[:250]]
    corpus_id = api.upload([{"id": str(n), "text": text} for n, text in enumerate(texts)])
    found = api.train(corpus_id, 12, tags_per_row="several", effort=0.1)
    topic, before = 0, rows(api, found)
    chances = {
        id: each["probability"]
        for id, row in before.items()
        for each in row["slda_tags"]
        if each["topic"] == topic
    }
    *others, surest = sorted(chances, key=chances.get)
    made = edit(api, found, untag(topic, surest))
    assert len(having(tags(api, made), topic) ^ {*others}) <= 4

    made = edit(api, edit(api, made, untag(topic, *others[:6])), tag(topic, *others[:6]))
    assert len(having(tags(api, made), topic) ^ {*others}) <= 0.15 * len(others)


def test_a_coded_model_keeps_labels_and_corrections_until_their_rows_are_erased(hotel):
    api, (first, *_) = hotel.api, (names := list(SUBJECTS))
    cells = {id: "; ".join(names[t] for t in hotel.tags[id]) for id in map(str, range(40, 120))}
    documents = [
        {"id": id, "text": text, "metadata": {"codes": cells.get(id, "")}}
        for id, text in hotel.texts.items()
    ]
    corpus_id = api.upload(documents)
    coded = api.train(corpus_id, None, label_column="codes", tags_per_row="several", effort=0.3)
    topic = next(each["topic"] for each in topics(api, coded) if each["name"] == first)
    before = tags(api, coded)
    lacking, labelled = (min(among - having(before, topic)) for among in (WIFI, cells.keys()))
    had = min(having(before, topic) & cells.keys())

    wrong = edit(api, coded, untag(topic, had))
    made = edit(api, wrong, tag(topic, lacking), tone(topic, "positive", labelled))
    undone = edit(api, made, undo(wrong))
    expected = before | {id: before[id] | {topic} for id in (lacking, labelled)}
    retrained = api.train(corpus_id, None, base_model_id=undone, effort=0.3)
    for model_id in undone, retrained:
        after = tags(api, model_id)
        assert {id for id in after if after[id] != expected[id]} <= WIFI - {lacking}

    def decided(model_id):
        [answer] = infer(api, model_id, hotel.texts[labelled])
        return {(each["topic"], each["sentiment"]) for each in answer["tags"] if each["confirmed"]}

    kept = undone, retrained, imported(api, retrained)
    wanted = {(each, None) for each in before[labelled]} | {(topic, "positive")}
    assert [*map(decided, kept)] == [wanted] * 3
    ok(api.post(f"/v1/corpora/{corpus_id}/erasures", json={"document_ids": [labelled]}))
    api.run_jobs()
    assert not any(map(decided, kept))
