"""`moved_since` keeps the rows whose tags differ from another version's."""

import pytest

from tests.support.api import ok, problem
from tests.support.edits import assign, edit, merge, tags
from tests.support.exploring import append, tagged_rows
from tests.support.tickets import TICKETS


def moved(api, path, since):
    reply = ok(api.get(f"{path}/documents", params={"moved_since": since}))
    return {row["id"]: (row["previous_topics"], row["top_topic"]) for row in reply["items"]}


def differences(before, after):
    return {name: ([before[name]], after[name]) for name in after if before[name] != after[name]}


@pytest.fixture
def corpus(api):
    return api.upload([{"id": "blank", "text": ""}, *TICKETS])


def test_it_lists_what_two_downloads_differ_in(api, corpus):
    first = api.train(corpus, 3)
    name = TICKETS[0]["id"]
    second = edit(api, first, assign((tags(api, first)[name] + 1) % 3, name))
    append(api, corpus, [{**TICKETS[0], "id": "copy"}, {**TICKETS[30], "id": TICKETS[1]["id"]}])
    before, after, path = tags(api, first), tags(api, second), f"/v1/models/{second}"
    assert {name, "copy"} <= differences(before, after).keys()
    assert moved(api, path, first) == differences(before, after)
    assert moved(api, f"/v1/models/{first}", second) == differences(after, before)
    assert moved(api, path, second) == {}

    exported = [row["id"] for row in tagged_rows(api, path, moved_since=first)]
    assert exported == list(differences(before, after))
    [total] = ok(api.get(f"{path}/trends", params={"by": "all", "moved_since": first}))["items"]
    assert total["n_documents"] == len(exported)
    assert {row["previous_topics"] for row in ok(api.get(f"{path}/documents"))["items"]} == {None}


def test_a_batch_is_compared_with_a_version_that_never_tagged_it(api, corpus):
    first = api.train(corpus, 3)
    second = edit(api, first, merge(0, 1))
    batch = ok(api.post(f"/v1/models/{second}/batches", json={"corpus_id": api.upload(TICKETS)}))
    api.run_jobs()
    wanted = differences(tags(api, first), tags(api, second))
    assert len(wanted) >= 15
    assert moved(api, f"/v1/batches/{batch['id']}", first) == wanted


@pytest.mark.slow
def test_a_row_has_not_moved_when_an_undo_renumbers_its_topic(api, corpus):
    def add_topic(version, name, rows):
        ids = [row["id"] for row in rows]
        return edit(api, version, {"op": "add_topic", "name": name, "document_ids": ids})

    second = add_topic(api.train(corpus, 3), "Few bills", TICKETS[:5])
    third = add_topic(second, "Few parcels", TICKETS[-5:])
    batch = ok(api.post(f"/v1/models/{third}/batches", json={"corpus_id": api.upload(TICKETS)}))
    undone = edit(api, third, {"op": "undo", "model_id": second})
    kept, freed = TICKETS[-1]["id"], TICKETS[0]["id"]
    assert (tags(api, third)[kept], tags(api, undone)[kept]) == (4, 3)
    for path in (f"/v1/models/{undone}", f"/v1/batches/{batch['id']}"):
        found = moved(api, path, third)
        assert kept not in found
        assert found[freed] == ([3], tags(api, undone)[freed])


@pytest.mark.slow
def test_it_takes_only_a_version_of_the_same_model(api, corpus):
    path = f"/v1/models/{api.train(corpus, 3)}/documents"
    for since in (api.train(corpus, 2), "mod_gone"):
        refusal = problem(api.get(path, params={"moved_since": since}), 422)
        assert refusal["field"] == "moved_since"
