"""Erasures that overlap other work, that take long, or that are cut short."""

from contextlib import suppress

import pytest

from app.core.storage.disk import finish_wiping
from app.editing import job as edit_job
from app.editing import routes as edit_routes
from app.erasure import models, routes
from app.jobs.queue import LeaseLost
from app.models import store
from app.training import dataset, job, publishing
from app.training.searches import job as search_job
from tests.erasure.support import (
    NAMES,
    PRIVATE,
    PRIVATE_IDS,
    ROWS,
    erase,
    erase_private,
    let_a_worker_finish,
    served,
    stored,
)
from tests.support.api import ok, problem
from tests.support.crashes import crashes, send
from tests.support.edits import assign, edit, merge, tags
from tests.support.tickets import TICKETS, VOUCHER_TICKETS


@pytest.fixture
def api(start_api, tiny_encoder):
    return start_api(embeddings=str(tiny_encoder), checkpoint_seconds=0.01)


@pytest.fixture
def before(monkeypatch):
    """Runs the actions one by one, each just before a call of the function."""

    def interrupt(module, name, *actions):
        original, left = getattr(module, name), list(actions)

        def interrupted(*arguments, **options):
            if left:
                left.pop(0)()
            return original(*arguments, **options)

        monkeypatch.setattr(module, name, interrupted)
        return left

    return interrupt


@pytest.mark.parametrize(
    ("module", "step"),
    [(dataset, "count_wording"), (job, "fit"), (job, "name_topics"), (store, "save")],
)
def test_a_training_finishes_at_its_first_attempt_without_the_name(
    api, before, tmp_path, module, step
):
    corpus = api.upload(ROWS)
    left = before(module, step, lambda: erase_private(api, corpus))
    model = api.train(corpus, 5, label_column="theme", embedding="tiny")
    assert not left
    assert served(api, model, [*NAMES, "ferry"]) == stored(api, tmp_path) == []
    job_id = ok(api.get(f"/v1/models/{model}"))["job_id"]
    assert ok(api.get(f"/v1/jobs/{job_id}"))["attempt"] == 1
    tagged = tags(api, model)
    assert len(tagged) == len(TICKETS) and len(set(tagged.values())) == 3


@pytest.mark.slow
def test_a_training_outlasts_an_erasure_at_every_step(api, before, tmp_path):
    corpus = api.upload(ROWS)
    ids = iter([PRIVATE_IDS[:-3], *([each] for each in PRIVATE_IDS[-3:])])
    steps = [lambda: ok(erase(api, corpus, *next(ids)))]
    before(job, "fit", *steps)
    before(publishing, "late_eraser", *steps * 2)
    before(publishing, "blank_erased", *steps)
    model = api.train(corpus, 4)
    assert next(ids, None) is None
    assert served(api, model) == stored(api, tmp_path) == []


@pytest.mark.slow
def test_a_retraining_loses_what_its_base_loses_meanwhile(api, before, tmp_path):
    corpus = api.upload([*ROWS, {"id": "once", "text": "hello", "metadata": {"who": "Numbat"}}])
    base = api.train(corpus, 4)
    ok(api.patch(f"/v1/models/{base}/topics/0", json={"name": "Numbat refund"}))
    before(store, "save", lambda: ok(erase(api, corpus, *PRIVATE_IDS, "once")))
    heir = api.train(api.upload(VOUCHER_TICKETS), 5, base_model_id=base)
    assert served(api, heir, [*NAMES, "numbat", "invoice"]) == ["invoice"]
    assert stored(api, tmp_path, [*NAMES, "numbat"]) == []


@pytest.mark.slow
def test_a_search_finishes_without_its_topics(api, before, tmp_path):
    corpus = api.upload(ROWS)
    before(search_job, "Sampler", lambda: erase_private(api, corpus))
    search = ok(api.post("/v1/searches", json={"corpus_id": corpus, "n_topics": [3, 4]}))["id"]
    api.run_jobs()
    assert ok(api.get(f"/v1/searches/{search}"))["recommended_n_topics"] in (3, 4)
    assert stored(api, tmp_path) == []


@pytest.mark.parametrize("in_a_job", [False, True])
def test_an_edit_that_is_overtaken_starts_again_or_is_refused(
    api, before, monkeypatch, tmp_path, in_a_job
):
    monkeypatch.setattr(edit_routes, "_is_small", lambda *_: not in_a_job)
    corpus, other = api.upload(ROWS), api.upload([{"id": "x", "text": "Numbat refund"}])
    model = api.train(corpus, 4)
    before(store, "save", lambda: erase_private(api, corpus))
    merged = edit(api, model, merge(0, 1))
    assert served(api, merged) == stored(api, tmp_path) == []

    def refusal(*edits):
        response = api.post(f"/v1/models/{merged}/edits", json={"edits": edits})
        with suppress(LeaseLost):  # the erasure has ended the job
            api.run_jobs()
        if in_a_job:
            return ok(api.get(f"/v1/models/{ok(response)['id']}"))["error"]["status"]
        return response.status_code

    before(store, "save", lambda: ok(erase(api, other, "x")))
    added = {"op": "add_topic", "corpus_id": other, "document_ids": ["x"]}
    assert refusal(added) == (409 if in_a_job else 422)
    ids = iter(row["id"] for row in TICKETS)
    before(edit_job, "edited_facts", *[lambda: ok(erase(api, corpus, next(ids)))] * 3)
    assert refusal(assign(0, "login-1")) == 409
    assert stored(api, tmp_path, ["numbat"]) == []


def test_a_version_made_before_its_parent_has_its_turn_is_found(api, before, tmp_path):
    corpus = api.upload(ROWS)
    model = api.train(corpus, 4)
    left = before(models, "rewrite", lambda: edit(api, model, merge(0, 1)))
    erase_private(api, corpus)
    assert not left and stored(api, tmp_path) == []


def test_a_rename_during_an_erasure_is_kept(api, before):
    corpus = api.upload(ROWS)
    path = f"/v1/models/{api.train(corpus, 4)}/topics/0"
    before(store, "pack", lambda: ok(api.patch(path, json={"name": "Renamed"})))
    erase_private(api, corpus)
    assert ok(api.get(path))["name"] == "Renamed"


@pytest.mark.slow
def test_a_long_erasure_goes_on_as_a_job(api, monkeypatch, tmp_path):
    monkeypatch.setattr(routes, "_REQUEST_SECONDS", 0)
    corpus = api.upload(ROWS)
    model, path = api.train(corpus, 4), f"/v1/corpora/{corpus}"
    reply = ok(erase(api, corpus, *PRIVATE_IDS), 202)
    assert (reply["is_finished"], reply["n_documents"]) == (False, len(TICKETS))
    assert ok(api.get(f"{path}/erasures"))["job_id"] == reply["job_id"]
    problem(api.delete(path), 409, "in_use")
    api.run_jobs()
    assert ok(api.get(f"/v1/jobs/{reply['job_id']}"))["status"] == "succeeded"
    assert ok(api.get(f"{path}/erasures"))["is_finished"]
    assert served(api, model) == stored(api, tmp_path) == []


@pytest.mark.slow
def test_an_erasure_that_is_killed_at_any_point_finishes_by_itself(api, database_url, tmp_path):
    def private_corpus():
        corpus = api.upload([*TICKETS[::6], *PRIVATE[:8]])
        edit(api, api.train(corpus, 3), merge(0, 1))
        return corpus

    corpus = private_corpus()
    request, n_finished = {"json": {"document_ids": PRIVATE_IDS}}, 0
    path = [f"/v1/corpora/{corpus}/erasures"]
    for _ in crashes(database_url, _erase_at, path, request):
        let_a_worker_finish(api)
        n_left = ok(api.get(f"/v1/corpora/{corpus}"))["n_documents"]
        assert n_left in (10, 18)
        if n_left == 10:
            finish_wiping(api.context.db, is_idle=True)
            assert stored(api, tmp_path) == []
            corpus, n_finished = private_corpus(), n_finished + 1
            path[0] = f"/v1/corpora/{corpus}/erasures"
    assert n_finished > 5


def _erase_at(api, path, request):
    send(api, "POST", path[0], request)
