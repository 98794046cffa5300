"""An undo takes back one request, and leaves what anyone did after it."""

import pytest

from app.editing import routes
from tests.support.api import ok, problem
from tests.support.edits import assign, edit, merge, post_edits, rows, tags, undo
from tests.support.exploring import append
from tests.support.models import topics
from tests.support.tickets import TICKETS, VOUCHER_TICKETS

BILLING, LOGIN, DELIVERY = range(3)
VOUCHERS = {"op": "add_topic", "document_ids": [row["id"] for row in VOUCHER_TICKETS[:5]]}


def train(api):
    seeds = {"billing": "invoice", "login": "password", "delivery": "parcel"}
    seed_words = [{"name": name, "words": [word]} for name, word in seeds.items()]
    corpus_id = api.upload(TICKETS)
    model_id = api.train(corpus_id, 3, seed_words=seed_words)
    append(api, corpus_id, VOUCHER_TICKETS)
    return model_id


@pytest.fixture
def first(api):
    return train(api)


def history(api, model_id):
    return ok(api.get(f"/v1/models/{model_id}/history"))["items"]


def names(api, model_id):
    return [topic["name"] for topic in topics(api, model_id)]


def test_undoing_the_last_request_goes_back_to_the_version_before(api, first):
    moved = edit(api, first, assign(BILLING, "login-0"))
    assert edit(api, moved, undo(moved)) == first
    assert not ok(api.get(f"/v1/models/{first}"))["superseded"]


@pytest.mark.parametrize("as_job", [False, True])
def test_a_colleagues_later_edits_stay(api, first, as_job, monkeypatch):
    mine = edit(api, first, assign(BILLING, "login-0", "login-1"))
    theirs = edit(api, mine, assign(DELIVERY, "login-1", "billing-0"))
    theirs = edit(api, theirs, VOUCHERS | {"name": "Vouchers"})
    theirs = edit(api, theirs, {"op": "add_word", "word": "tax", "topic": LOGIN})
    if as_job:
        monkeypatch.setattr(routes, "_MOST_DOCUMENTS", 10)
    undone = edit(api, theirs, undo(mine))

    assert tags(api, undone) == tags(api, theirs) | {"login-0": LOGIN}
    assert rows(api, undone)["login-0"]["slda_probability"] < 1
    assert rows(api, undone)["login-1"]["slda_probability"] == 1
    assert [(t["id"], t["name"]) for t in topics(api, undone)][3] == (3, "Vouchers")
    *kept, last = history(api, undone)
    assert kept == history(api, theirs)[1:]
    assert (last["undoes"], last["description"]) == (mine, "Undone: Moved 2 rows to “billing”.")
    assert "nothing to undo" in problem(post_edits(api, undone, undo(mine)), 409)["detail"]

    again = edit(api, undone, undo(kept[0]["model_id"]))
    assert (tags(api, again)["login-1"], tags(api, again)["billing-0"]) == (LOGIN, BILLING)
    assert edit(api, again, undo(again)) == undone


@pytest.mark.slow
def test_topics_keep_their_names_and_rows_when_an_earlier_one_goes(api, first):
    split = edit(api, first, {"op": "split", "topic": LOGIN})
    added = edit(api, split, VOUCHERS)
    ok(api.patch(f"/v1/models/{added}/topics/4", json={"name": "Vouchers", "theme": "Money"}))
    moved = edit(api, added, assign(4, "login-0"))
    undone = edit(api, moved, undo(split))
    last = topics(api, undone)[-1]
    assert (last["topic"], last["id"], last["name"], last["theme"]) == (3, 4, "Vouchers", "Money")
    assert tags(api, undone)["login-0"] == tags(api, undone)[VOUCHER_TICKETS[0]["id"]] == 3
    assert [step["topic"] for step in history(api, undone)] == [3, 3, None]


@pytest.mark.slow
def test_a_merges_name_goes_and_comes_back_with_it(api, first):
    ok(api.patch(f"/v1/models/{first}/topics/0", json={"name": "Money"}))
    merged = edit(api, first, merge(BILLING, LOGIN) | {"name": "Login"})
    moved = edit(api, merged, assign(BILLING, "delivery-0"))
    assert names(api, moved)[0] == "Login"
    undone = edit(api, moved, undo(merged))
    assert names(api, undone) == ["Money", "login", "delivery"]
    assert (tags(api, undone)["login-0"], tags(api, undone)["delivery-0"]) == (LOGIN, BILLING)
    ok(api.post(f"/v1/models/{moved}/restore"))
    assert names(api, moved)[0] == "Login"
    ok(api.patch(f"/v1/models/{moved}/topics/0", json={"name": "Accounts"}))
    ok(api.post(f"/v1/models/{first}/restore"))
    assert names(api, first)[0] == "Accounts"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mine", "theirs", "reason"),
    [
        (VOUCHERS, assign(3, "login-0"), "uses a topic that it added: Moved 1 row"),
        (assign(0, "login-0"), {"op": "add_topic", "examples": ["coupon code"]}, "examples"),
        (merge(LOGIN, DELIVERY), {"op": "split", "topic": LOGIN}, "come out differently"),
    ],
)
def test_an_undo_that_would_spoil_later_work_is_refused(sqlite_api, mine, theirs, reason):
    api = sqlite_api
    made = edit(api, train(api), mine)
    current = edit(api, made, theirs)
    refused = problem(post_edits(api, current, undo(made)), 409, "conflict")
    assert reason in refused["detail"]
    assert ok(api.get(f"/v1/models/{made}"))["current_model_id"] == current


@pytest.mark.slow
def test_a_request_can_be_undone_after_its_version_is_pruned(start_api):
    api = start_api(kept_versions=1)
    ids = [train(api)]
    for number in range(5):
        ids.append(edit(api, ids[-1], assign(BILLING, f"login-{number}")))
    problem(api.get(f"/v1/models/{ids[2]}"), 404)
    undone = rows(api, edit(api, ids[-1], undo(ids[2])))
    is_decided = [undone[f"login-{number}"]["slda_probability"] == 1 for number in range(5)]
    assert is_decided == [True, False, True, True, True]


def test_a_retrained_model_keeps_its_bases_edits_and_cannot_undo_them(api, first):
    moved = edit(api, first, assign(BILLING, "login-0"))
    corpus_id = ok(api.get(f"/v1/models/{first}"))["corpus_id"]
    retrained = api.train(corpus_id, 3, base_model_id=moved)
    assert [step["available"] for step in history(api, retrained)] == [True]
    assert tags(api, retrained)["login-0"] == BILLING
    assert "from before it" in problem(post_edits(api, retrained, undo(moved)), 409)["detail"]
    assert "of its own" in problem(post_edits(api, moved, undo(moved), merge(0, 1)), 422)["detail"]
