"""Names, themes, hidden flags and decisions belong to all the versions of a model."""

import pytest
from sqlalchemy import select

from app.codebook.tables import Decision, Lineage, TopicRow
from app.editing import job, routes
from app.training.publishing import Publisher
from tests.support.api import ok, problem
from tests.support.edits import assign, edit, imported, merge, post_edits, undo
from tests.support.models import topics
from tests.support.tickets import TICKETS

MINE = {"name": "Mine", "theme": "Ours", "hidden": True}
COURIERS = {"op": "add_topic", "name": "Couriers", "words": ["courier"]}


@pytest.fixture
def corpus_id(api):
    return api.upload(TICKETS)


@pytest.fixture
def first(api, corpus_id):
    return api.train(corpus_id, 3)


def patch(api, model_id, topic, **changes):
    return api.patch(f"/v1/models/{model_id}/topics/{topic}", json=changes)


def entry(api, model_id, topic):
    return {field: topics(api, model_id)[topic][field] for field in MINE}


def stored(api, table, lineage_id):
    with api.context.db.read() as session:
        return session.scalars(select(table).filter_by(lineage_id=lineage_id)).all()


def meanwhile(monkeypatch, owner, name, action):
    work = getattr(owner, name)

    def late(*arguments, **options):
        action()
        return work(*arguments, **options)

    monkeypatch.setattr(owner, name, late)


def test_a_change_through_any_version_is_in_all_and_outlives_undo_and_export(api, first):
    moved = edit(api, first, assign(0, "login-0"))
    ok(patch(api, first, 0, **MINE))
    ok(patch(api, moved, 1, name="Other"))
    assert entry(api, moved, 0) == entry(api, imported(api, moved), 0) == MINE
    listed = topics(api, edit(api, moved, undo(moved)))
    assert [t["name"] for t in listed[:2]] == ["Mine", "Other"]
    assert [t["named_by"] for t in listed] == ["person", "person", "model"]


@pytest.mark.slow
def test_a_number_that_is_used_again_is_another_topic(api, first):
    added = edit(api, first, COURIERS)
    ok(patch(api, added, 3, theme="Ours"))
    split = edit(api, first, {"op": "split", "topic": 0})
    part = topics(api, split)[3]
    assert (part["id"], part["named_by"], part["theme"]) == (4, "model", None)
    assert entry(api, added, 3) == {"name": "Couriers", "theme": "Ours", "hidden": False}
    assert problem(patch(api, added, 3, name="Lost"), 409)["current_model_id"] == split


def test_a_person_who_types_the_automatic_name_has_named_the_topic(api, first):
    topic = topics(api, first)[0]
    ok(patch(api, first, 0, name=topic["name"]))
    removed = edit(api, first, {"op": "remove_word", "word": topic["name"].split()[-1]})
    assert topics(api, removed)[0]["name"] == topic["name"]
    assert ok(patch(api, removed, 0, name=None))["named_by"] == "model"


def test_no_rename_repeats_a_name_of_the_current_version(api, first):
    automatic = topics(api, first)[0]["name"]
    added = edit(api, first, COURIERS)
    assert "topic 3 is already" in problem(patch(api, first, 0, name="COURIERS"), 422)["detail"]
    assert problem(patch(api, added, 0, name=" ", theme="Lost"), 422)["field"] == "name"
    assert entry(api, added, 0) == {"name": automatic, "theme": None, "hidden": False}
    ok(patch(api, added, 0, name="Mine"))
    ok(patch(api, added, 1, name=automatic))
    problem(patch(api, added, 0, name=None), 422)
    problem(post_edits(api, added, merge(1, 2) | {"name": "mine"}), 422)


@pytest.mark.slow
@pytest.mark.parametrize("as_job", [False, True])
def test_a_change_during_an_edit_is_in_its_version(api, first, as_job, monkeypatch):
    def rename():
        ok(patch(api, first, 0, **MINE))
        ok(patch(api, first, 1, name="Couriers"))

    meanwhile(monkeypatch, job, "save_assignments", rename)
    if as_job:
        monkeypatch.setattr(routes, "_MOST_DOCUMENTS", 10)
    edited = edit(api, first, COURIERS)
    assert entry(api, edited, 0) == MINE
    assert [t["name"] for t in topics(api, edited)[1::2]] == ["Couriers", "Couriers (2)"]


@pytest.mark.slow
@pytest.mark.parametrize("is_running", [False, True])
def test_a_rename_after_a_merge_was_queued_outranks_its_name(api, first, is_running, monkeypatch):
    monkeypatch.setattr(routes, "_MOST_DOCUMENTS", 10)
    queued = ok(post_edits(api, first, merge(0, 1) | {"name": "Merged"}), 202)
    if is_running:
        meanwhile(monkeypatch, job, "save_assignments", lambda: ok(patch(api, first, 0, **MINE)))
    else:
        ok(patch(api, first, 0, **MINE))
    api.run_jobs()
    assert entry(api, queued["id"], 0) == MINE


@pytest.mark.slow
@pytest.mark.parametrize("is_named", [False, True])
@pytest.mark.parametrize("way", ["restore", "undo"])
def test_a_topic_that_comes_back_does_not_repeat_a_name(api, first, way, is_named):
    name = ok(patch(api, first, 1, name="Mine" if is_named else None))["name"]
    merged = edit(api, first, merge(0, 1))
    last = edit(api, merged, assign(2, "login-0"))
    ok(patch(api, last, 2, name=name))
    if way == "restore":
        back = ok(api.post(f"/v1/models/{first}/restore"))["id"]
    else:
        back = edit(api, last, undo(merged))
    assert [(t["name"], t["named_by"]) for t in topics(api, back)[1:]] == [
        (f"{name} (2)", "person" if is_named else "model"),
        (name, "person"),
    ]


def test_a_retraining_keeps_the_codebook_and_decisions(api, corpus_id, first, monkeypatch):
    edit(api, first, COURIERS | {"name": "Undone"})
    moved = edit(api, first, COURIERS, assign(3, "login-0"))
    meanwhile(monkeypatch, Publisher, "publish", lambda: ok(patch(api, moved, 0, **MINE)))
    retrained = api.train(corpus_id, None, base_model_id=moved)
    assert entry(api, retrained, 0) == MINE
    before, after = ([(t["id"], t["name"]) for t in topics(api, m)] for m in (moved, retrained))
    assert before == after
    [old], [new] = stored(api, Decision, first), stored(api, Decision, retrained)
    assert (new.digest, new.topic_id, new.model_id) == (old.digest, 4, moved)
    assert new.created_at == old.created_at


def test_a_retraining_says_that_it_lacks_an_edit_made_meanwhile(api, corpus_id, first, monkeypatch):
    def warnings():
        model = ok(api.get(f"/v1/models/{api.train(corpus_id, 3, base_model_id=first)}"))
        return {each["code"]: each for each in model["warning_details"]}

    usual = warnings()
    meanwhile(monkeypatch, Publisher, "publish", lambda: ok(post_edits(api, first, merge(0, 1))))
    late = warnings()
    assert late.keys() - usual.keys() == {"base_has_later_edits"}
    current = ok(api.get(f"/v1/models/{first}"))["current_model_id"]
    assert late["base_has_later_edits"]["model_id"] == current


def test_labels_are_decisions_and_name_their_topics(api, monkeypatch):
    monkeypatch.setattr("app.training.publishing._LABELS_PER_STEP", 7)
    labelled = [row | {"metadata": {"code": row["id"].split("-")[0]}} for row in TICKETS[::2]]
    model_id = api.train(api.upload([*labelled, *TICKETS[1::2]]), None, label_column="code")
    assert {topic["named_by"] for topic in topics(api, model_id)} == {"label"}
    assert [each.is_label for each in stored(api, Decision, model_id)] == [True] * len(labelled)


@pytest.mark.slow
def test_an_erasure_reaches_what_only_a_deleted_version_had(api):
    corpus_id = api.upload([*TICKETS, {"id": "private", "text": "Numbat wants a refund"}])
    first = api.train(corpus_id, 3)
    gone = edit(api, first, COURIERS | {"name": "Numbat's"}, assign(0, "private", "login-0"))
    ok(patch(api, gone, 0, name="Numbat refund", theme="Numbat"))
    assert api.delete(f"/v1/models/{gone}").is_success
    ok(api.delete(f"/v1/corpora/{corpus_id}/documents/private"))
    api.run_jobs()
    assert len(stored(api, Decision, first)) == 1
    assert "Numbat" not in str([(row.name, row.theme) for row in stored(api, TopicRow, first)])
    assert api.delete(f"/v1/models/{first}").is_success
    assert stored(api, Decision, first) == stored(api, TopicRow, first) == []
    with api.context.db.read() as session:
        assert session.get(Lineage, first) is None
