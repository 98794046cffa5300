"""Every edit, as a caller sees it."""

import zipfile
from io import BytesIO
from pathlib import Path

import pytest

from tests.support.api import ok, problem
from tests.support.edits import assign, edit, imported, merge, refusal, rows, tags
from tests.support.models import infer, labels, top_topic, topics, words_of
from tests.support.tickets import THEMES, TICKETS, VOUCHER_TICKETS

TEXTS = {ticket["id"]: ticket["text"] for ticket in TICKETS + VOUCHER_TICKETS}
VOUCHERS = [ticket["id"] for ticket in VOUCHER_TICKETS]
NEW_VOUCHER = "The discount coupon is invalid at checkout"
KINDS = {"short texts": {}, "vb": {"method": "vb"}, "plain LDA": {"spike_share": 0}}


class Shop:
    """A model with a topic for each theme, known by that theme's name."""

    def __init__(self, api, **settings):
        self.api, self.corpus_id = api, api.upload(TICKETS)
        seeds = {"billing": "invoice", "login": "password", "delivery": "parcel"}
        seed_words = [{"name": name, "words": [word]} for name, word in seeds.items()]
        self.id = api.train(self.corpus_id, 3, seed_words=seed_words, **settings)
        self.tags = tags(api, self.id)

    def edit(self, *edits, **fields):
        return edit(self.api, self.id, *edits, **fields)

    def rows_of(self, topic):
        return [name for name, tag in self.tags.items() if tag == topic]

    def keeps(self, model_id, *untouched):
        after = tags(self.api, model_id)
        return all(after[name] == topic for topic in untouched for name in self.rows_of(topic))


BILLING, LOGIN, DELIVERY = range(len(THEMES))


@pytest.fixture(scope="module", params=KINDS)
def any_shop(sqlite_api, request):
    return Shop(sqlite_api, **KINDS[request.param])


@pytest.fixture(scope="module")
def shop(sqlite_api):
    return Shop(sqlite_api)


def test_a_merge_gives_the_first_topic_the_documents_and_words(any_shop):
    api, before = any_shop.api, any_shop.api.get(f"/v1/models/{any_shop.id}/export").content
    merged = any_shop.edit(merge(LOGIN, BILLING))

    assert tags(api, merged) == {k: topic or LOGIN for k, topic in any_shop.tags.items()}
    emptied, first, other = topics(api, merged)
    assert (emptied["merged_into"], emptied["empty"], emptied["n_documents"]) == (LOGIN, True, 0)
    assert {"invoice", "password"} <= set(words_of(first))
    assert other["words"] == topics(api, any_shop.id)[DELIVERY]["words"]
    [answer] = infer(api, merged, "My invoice is wrong", top_n=0)
    assert [found["topic"] for found in answer["topics"]] == [LOGIN, DELIVERY]
    assert labels(api, merged, "invoice refund")[0]["tokens"][0]["topic"] == LOGIN
    assert api.get(f"/v1/models/{any_shop.id}/export").content == before


def test_an_emptied_topic_clutters_nothing(shop):
    api, dissolved = shop.api, shop.edit({"op": "dissolve", "topic": LOGIN})
    path = f"/v1/models/{dissolved}"
    assert [point["topic"] for point in ok(api.get(f"{path}/map"))["topics"]] == [BILLING, DELIVERY]
    trends = ok(api.get(f"{path}/trends", params={"column": "theme"}))
    assert [share["topic"] for share in trends["items"][0]["topics"]] == [BILLING, DELIVERY]
    assert ok(api.get(path))["n_emptied_topics"] == 1
    n_entries = sum(topic["n_words"] for topic in topics(api, dissolved))
    n_cells = 2 * ok(api.get(path))["vocabulary_size"]
    assert ok(api.get(f"{path}/metrics"))["sparsity"] == pytest.approx(1 - n_entries / n_cells)


def test_a_dissolved_topic_gets_no_document_and_its_words_are_spike(any_shop):
    api, dissolved = any_shop.api, any_shop.edit({"op": "dissolve", "topic": LOGIN})
    assert set(tags(api, dissolved).values()) == {BILLING, DELIVERY}
    assert any_shop.keeps(dissolved, BILLING, DELIVERY)
    assert [topic["dissolved"] for topic in topics(api, dissolved)] == [False, True, False]
    assert top_topic(api, dissolved, "password login") != LOGIN
    if background := ok(api.get(f"/v1/models/{dissolved}/background?top_n=15"))["words"]:
        assert "password" in [word["word"] for word in background]
        assert labels(api, dissolved, "password")[0]["spike_words"] == ["password"]


def test_a_split_parts_what_a_merge_joined_and_names_the_new_part(any_shop):
    api = any_shop.api
    merged = any_shop.edit(merge(LOGIN, DELIVERY))
    ok(api.patch(f"/v1/models/{merged}/topics/{LOGIN}", json={"name": "Mine", "theme": "Other"}))
    split = edit(api, merged, {"op": "split", "topic": LOGIN, "n_parts": 2})

    after, listed = tags(api, split), topics(api, split)
    parts = [{after[name] for name in any_shop.rows_of(topic)} for topic in (LOGIN, DELIVERY)]
    assert sorted(parts, key=min) == [{LOGIN}, {3}]
    assert any_shop.keeps(split, BILLING)
    assert (listed[LOGIN]["name"], listed[3]["theme"]) == ("Mine", "Other")
    assert listed[LOGIN]["n_documents"] >= listed[3]["n_documents"]
    assert set(listed[3]["name"].replace(",", "").split()) & set(words_of(listed[3]))
    assert top_topic(api, split, "the courier lost the parcel") == after["delivery-0"]


def test_confirmed_rows_go_with_their_part_of_a_split(shop):
    both = [*shop.rows_of(LOGIN)[::2], *shop.rows_of(DELIVERY)[::2]]
    split = shop.edit(merge(LOGIN, DELIVERY), assign(LOGIN, *both), {"op": "split", "topic": LOGIN})
    after = tags(shop.api, split)
    parts = [{after[name] for name in shop.rows_of(topic)} for topic in (LOGIN, DELIVERY)]
    assert sorted(parts, key=min) == [{LOGIN}, {3}]


def test_a_label_stays_with_its_rows_in_the_smaller_part_of_a_split(sqlite_api):
    api, small = sqlite_api, VOUCHER_TICKETS[:12]
    coded = [ticket | {"metadata": {"Code": "Vouchers"}} for ticket in small[:4]]
    logins = [ticket for ticket in TICKETS if ticket["id"].startswith("login")]
    model_id = api.train(api.upload([*coded, *small[4:], *logins]), 2, label_column="Code")
    after = tags(api, edit(api, model_id, merge(0, 1), {"op": "split", "topic": 0}))
    assert {after[ticket["id"]] for ticket in small} == {0}
    assert {after[ticket["id"]] for ticket in logins} == {2}


def test_words_are_added_and_removed_in_any_form(any_shop):
    changed = any_shop.edit(
        {"op": "remove_word", "word": " Invoices", "topic": BILLING},
        {"op": "add_word", "word": "neighbours", "topic": LOGIN},
    )
    listed = topics(any_shop.api, changed, top_n=0)
    assert "invoice" not in words_of(listed[BILLING])
    assert "neighbour" in words_of(listed[LOGIN])[:7]
    assert labels(any_shop.api, changed, "invoice", topic=BILLING)[0]["slab_words"] == []
    assert labels(any_shop.api, changed, "neighbour", topic=LOGIN)[0]["slab_words"]
    assert any_shop.keeps(changed, DELIVERY)


def test_a_word_removed_everywhere_stays_out_through_later_edits(shop):
    api, model_id = shop.api, shop.edit({"op": "remove_word", "word": "parcel"})
    model_id = edit(api, model_id, assign(LOGIN, "delivery-0"), {"op": "split", "topic": DELIVERY})
    model_id = edit(
        api, model_id, {"op": "add_topic", "document_ids": ["delivery-2", "delivery-9"]}
    )
    assert not any("parcel" in words_of(topic) for topic in topics(api, model_id, top_n=0))
    assert labels(api, model_id, "parcel")[0]["spike_words"] == ["parcel"]
    assert not any("parcel" in row["slda_evidence"] for row in rows(api, model_id).values())


def test_an_added_word_does_not_grow_with_later_edits(shop):
    moved = {"op": "add_word", "word": "parcel", "topic": LOGIN}
    first = shop.edit({"op": "remove_word", "word": "parcel"}, moved)
    later = edit(shop.api, first, {"op": "remove_word", "word": "tax", "topic": BILLING})
    before, after = (topics(shop.api, each)[LOGIN]["words"][0] for each in (first, later))
    assert before["word"] == "parcel"
    assert after["probability"] == pytest.approx(before["probability"], rel=1e-4)


def _with_phrase(phrase, theme="billing"):
    return [
        ticket | {"text": f"{ticket['text']}. {phrase}"} if theme in ticket["id"] else ticket
        for ticket in TICKETS
    ]


@pytest.mark.slow
@pytest.mark.parametrize("topic", [None, BILLING])
def test_a_removed_word_takes_its_phrases_with_it(sqlite_api, topic):
    api, seeds = sqlite_api, [{"name": "Money", "words": ["invoice"]}]
    settings = {"strip_boilerplate": False, "keep_phrases": ["cost of plastic"]}
    tickets = _with_phrase("Plastic surcharge, no plastic, cost of plastic, e-plastic")
    fields = {"seed_words": seeds, "preprocessing": settings, "tags_per_row": "one"}
    model_id = api.train(api.upload(tickets), 3, **fields)

    def with_plastic(model_id):
        words = words_of(topics(api, model_id, top_n=0)[BILLING])
        return {word.lower() for word in words if "plastic" in word.lower()}

    assert with_plastic(model_id) >= {
        "plastic surcharge",
        "no plastic",
        "cost of plastic",
        "e-plastic",
    }
    edited = edit(api, model_id, {"op": "remove_word", "word": "plastic", "topic": topic})
    assert not with_plastic(edited)
    read = labels(api, edited, "An invoice with a plastic surcharge", topic=topic)[0]
    assert (read["slab_words"], read["spike_words"]) == (["invoice", "surcharge"], ["plastic"])
    assert (read["tokens"][-1]["start"], read["tokens"][-1]["end"]) == (26, 35)

    later = api.upload(_with_phrase("Plastic levy"))
    retrained = api.train(later, None, base_model_id=edited)
    assert labels(api, retrained, "levy", topic=BILLING)[0]["slab_words"]
    assert not with_plastic(retrained)


def test_a_new_topic_may_have_only_the_name_of_one_that_is_gone(shop):
    added = {"op": "add_topic", "name": "LOGIN", "examples": [NEW_VOUCHER]}
    refused = refusal(shop.api, shop.id, added)
    assert refused["field"] == "edits[0].name"
    assert "topic 1 is already named" in refused["detail"]
    assert topics(shop.api, shop.edit(merge(BILLING, LOGIN), added))[3]["name"] == "LOGIN"


def test_a_name_that_no_person_chose_loses_a_removed_word(sqlite_api):
    model_id = sqlite_api.train(sqlite_api.upload(TICKETS), 3)
    ok(sqlite_api.patch(f"/v1/models/{model_id}/topics/1", json={"name": "parcel and tax"}))
    before = [topic["name"] for topic in topics(sqlite_api, model_id)]
    word = before[0].replace(",", "").split()[-1]
    removals = [{"op": "remove_word", "word": text} for text in (word, "parcel", "tax")]
    after = [topic["name"] for topic in topics(sqlite_api, edit(sqlite_api, model_id, *removals))]
    assert word not in after[0]
    assert after[1] == before[1]


def test_assigned_rows_take_the_topic_surely_and_similar_text_follows(any_shop):
    api, about_drivers = any_shop.api, [f"delivery-{n}" for n in (6, 10, 12, 16, 19)]
    moved = any_shop.edit(assign(LOGIN, *about_drivers))
    exported = rows(api, moved)
    for name in about_drivers:
        assert (exported[name]["slda_topic"], exported[name]["slda_unsure"]) == (LOGIN, False)
        assert "driver" in exported[name]["slda_evidence"]
        assert infer(api, moved, TEXTS[name])[0]["topics"][0]["probability"] == 1
    assert "driver" not in words_of(topics(api, moved)[DELIVERY])
    assert top_topic(api, moved, "The driver came to my neighbour's door") == LOGIN
    assert top_topic(api, moved, "The tracking of my shipment is delayed") == DELIVERY
    assert any_shop.keeps(moved, BILLING)


def test_an_assignment_follows_later_edits_and_reaches_batches(shop):
    api, moved = shop.api, shop.edit(assign(LOGIN, "billing-0"))
    merged = edit(api, moved, merge(DELIVERY, LOGIN))
    batch = ok(api.post(f"/v1/models/{merged}/batches", json={"corpus_id": shop.corpus_id}))
    api.run_jobs()
    assert tags(api, batch["id"], "batches") == tags(api, merged)
    assert tags(api, merged)["billing-0"] == DELIVERY
    dissolved = edit(api, merged, {"op": "dissolve", "topic": DELIVERY})
    assert set(tags(api, dissolved).values()) == {BILLING}


def test_a_row_without_a_known_word_can_be_assigned(sqlite_api):
    model_id = sqlite_api.train(sqlite_api.upload([*TICKETS, {"id": 7, "text": "It is"}]), 3)
    assert tags(sqlite_api, edit(sqlite_api, model_id, assign(2, 7)))[7] == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "start",
    [
        {"document_ids": VOUCHERS[::3]},
        {"examples": [TEXTS[name].replace(".", "!") for name in VOUCHERS[::3]]},
        {"words": ["vouchers", "coupon", "discount", "checkout"]},
    ],
    ids=lambda start: next(iter(start)),
)
def test_a_topic_is_added_for_a_subject_that_training_never_saw(sqlite_api, start):
    api, shop = sqlite_api, Shop(sqlite_api)
    ok(api.post(f"/v1/corpora/{shop.corpus_id}/documents", json={"documents": VOUCHER_TICKETS}))
    added = shop.edit({"op": "add_topic", "name": "Vouchers", **start})
    after, topic = tags(api, added), topics(api, added)[3]
    assert sum(after[name] == 3 for name in VOUCHERS) >= 18
    assert shop.keeps(added, BILLING, LOGIN, DELIVERY)
    assert (topic["name"], topic["n_documents"]) == ("Vouchers", [*after.values()].count(3))
    assert "coupon" in words_of(topic)
    assert top_topic(api, added, NEW_VOUCHER) == 3


def test_a_topic_is_added_from_the_rows_of_another_corpus(shop):
    other = {"corpus_id": shop.api.upload(VOUCHER_TICKETS), "document_ids": VOUCHERS}
    added = shop.edit({"op": "add_topic", "name": "Vouchers", **other})
    assert top_topic(shop.api, added, NEW_VOUCHER) == 3
    assert tags(shop.api, added) == shop.tags


@pytest.mark.slow
@pytest.mark.parametrize(
    ("wrong", "field", "reason"),
    [
        (merge(0, 9), "edits[1].topics", "no topic 9"),
        (merge(0, 0), "edits[1].topics", "twice"),
        (assign(2, "login-1"), "edits[1].topic", "merged into topic 1"),
        (assign(0, "login-1", "nothing"), "edits[1].document_ids", "no row 'nothing'"),
        ({"op": "split", "topic": 0, "n_parts": 15}, "edits[1]", "20 distinct texts"),
        ({"op": "add_word", "word": "the", "topic": 0}, "edits[1].word", "stop word"),
        ({"op": "add_word", "word": "zebra", "topic": 0}, "edits[1].word", "no document has"),
        ({"op": "remove_word", "word": "invoise"}, "edits[1].word", "not in the model's"),
        ({"op": "remove_word", "word": "tax courier"}, "edits[1].word", "not one word"),
        ({"op": "add_topic", "name": " ", "words": ["tax"]}, "edits[1].name", "blank"),
        ({"op": "add_topic", "words": ["zebra"]}, "edits[1]", "no document"),
        ({"op": "add_topic", "examples": ["it is"]}, "edits[1]", "none of its texts"),
    ],
)
def test_an_edit_that_cannot_be_obeyed_is_refused_and_nothing_is_stored(shop, wrong, field, reason):
    ok(shop.api.post(f"/v1/models/{shop.id}/restore"))
    before = ok(shop.api.get("/v1/models"))
    refused = refusal(shop.api, shop.id, merge(1, 2), wrong)
    assert refused["field"] == field
    assert reason in refused["detail"]
    assert ok(shop.api.get("/v1/models")) == before


def test_the_last_topic_stays_and_one_text_cannot_have_two(shop):
    last = refusal(shop.api, shop.id, merge(0, 1, 2), {"op": "dissolve", "topic": 0})
    assert "last topic" in last["detail"]
    twice = refusal(shop.api, shop.id, assign(0, "login-1"), assign(2, "login-1"))
    assert "same text" in twice["detail"]


def test_the_file_carries_the_edits_and_history_but_no_text(shop):
    api, example = shop.api, "Zoe wants to redeem a coupon at the checkout"
    edited = shop.edit(
        merge(LOGIN, BILLING),
        assign(DELIVERY, "login-3"),
        {"op": "add_topic", "name": "Vouchers", "examples": [example]},
    )
    copy, texts = imported(api, edited), [*TEXTS.values(), example]
    assert infer(api, copy, *texts) == infer(api, edited, *texts)
    history = ok(api.get(f"/v1/models/{copy}/history"))["items"]
    assert [step["description"] for step in history] == [
        "Merged “billing” into “login”.",
        "Moved 1 row to “delivery”.",
        "Added “Vouchers” from 1 example.",
    ]
    assert {(step["model_id"], step["available"]) for step in history} == {(edited, False)}
    with zipfile.ZipFile(BytesIO(api.get(f"/v1/models/{edited}/export").content)) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert not any(text[:25].encode() in content for text in [*texts, "login-3"])


@pytest.mark.parametrize(
    "member", ["edit_owners", "edit_word_rules", "edit_words", "assigned_topics"]
)
def test_a_file_whose_edits_point_nowhere_is_refused(shop, member):
    edited = shop.edit(assign(0, "login-3"), {"op": "remove_word", "word": "parcel"})
    damaged = BytesIO()
    with (
        zipfile.ZipFile(BytesIO(shop.api.get(f"/v1/models/{edited}/export").content)) as source,
        zipfile.ZipFile(damaged, "w") as target,
    ):
        for name in source.namelist():
            data = source.read(name)
            target.writestr(name, b"\x7f" * 4 + data[4:] if name == f"{member}.bin" else data)
    reply = shop.api.post("/v1/models/import", files={"file": damaged.getvalue()})
    problem(reply, 422, "invalid_model_file")


def test_a_model_without_documents_gets_what_needs_none(shop):
    api, copy = shop.api, imported(shop.api, shop.id)
    edited = edit(api, copy, merge(0, 1), {"op": "remove_word", "word": "tax"})
    assert top_topic(api, edited, "reset my password") == BILLING
    assert [topic["n_documents"] for topic in topics(api, edited)] == [40, 0, 20]
    split = {"op": "split", "topic": 0}
    assert refusal(api, edited, split, status=410)["field"] == "corpus_id"
    assert len(set(tags(api, edit(api, edited, split, corpus_id=shop.corpus_id)).values())) == 3


@pytest.mark.slow
@pytest.mark.parametrize("version", [1, 2])
def test_a_released_model_can_be_edited(shop, version):
    file = Path(__file__).parents[1] / f"released/schema-0001-model-{version}/model.slda"
    model_id = ok(shop.api.post("/v1/models/import", files={"file": file.read_bytes()}))["id"]
    merged = edit(shop.api, model_id, merge(0, 1))
    more = {"op": "split", "topic": 0}, {"op": "add_topic", "examples": [NEW_VOUCHER]}
    edited = edit(shop.api, merged, *more, corpus_id=shop.corpus_id)
    assert top_topic(shop.api, edited, "discount coupon") == len(topics(shop.api, edited)) - 1


@pytest.mark.slow
def test_a_model_whose_corpus_is_gone_can_still_be_edited(api):
    shop = Shop(api)
    assert api.delete(f"/v1/corpora/{shop.corpus_id}").is_success
    assert topics(api, shop.edit({"op": "dissolve", "topic": 1}))[1]["dissolved"]
    assert "corpus is gone" in refusal(api, shop.id, assign(0, "login-1"), status=410)["detail"]


def test_edits_hold_after_a_retraining(any_shop):
    api, example = any_shop.api, "Redeem my gift voucher for a discount coupon at checkout"
    edited = any_shop.edit(
        {"op": "split", "topic": DELIVERY},
        {"op": "dissolve", "topic": 3},
        {"op": "add_topic", "name": "Vouchers", "examples": [example]},
        merge(LOGIN, BILLING),
        assign(LOGIN, "delivery-3"),
        {"op": "remove_word", "word": "password", "topic": LOGIN},
        {"op": "add_word", "word": "tax", "topic": DELIVERY},
    )
    retrained = api.train(api.upload(TICKETS[1:]), None, base_model_id=edited)

    assert len(tags(api, retrained).items() - tags(api, edited).items()) <= 0.03 * len(TICKETS)
    listed = topics(api, retrained, top_n=0)
    kept = ("name", "merged_into", "dissolved", "empty")
    for before, after in zip(topics(api, edited), listed, strict=True):
        assert [before[field] for field in kept] == [after[field] for field in kept]
    assert "password" not in words_of(listed[LOGIN])
    assert "tax" in words_of(listed[DELIVERY])[:7]
    assert top_topic(api, retrained, "My coupon gives no discount") == 4
    assert len(ok(api.get(f"/v1/models/{retrained}/history"))["items"]) == 7
    assert "No words" not in str(ok(api.get(f"/v1/models/{retrained}"))["warnings"])
    assert tags(api, edit(api, retrained, merge(DELIVERY, LOGIN)))["delivery-3"] == DELIVERY
