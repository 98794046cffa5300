"""Asynchronous uploads, and writers that stop halfway."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.core.documents import Document
from app.core.errors import Problem
from app.corpora.tables import Corpus
from app.corpora.upload.ids import Slot
from app.corpora.upload.planning import RowChanges
from app.corpora.writer import Writer, sweep_corpora
from tests.corpora.support import (
    ASYNC,
    append,
    let_leases_lapse,
    many_rows,
    path_of,
    send,
    stored,
    texts_of,
)
from tests.support.api import ok, problem
from tests.support.processes import wait_until


def listed(api):
    return [corpus["id"] for corpus in ok(api.get("/v1/corpora"))["items"]]


def half_written(api, corpus_id):
    """A writer that has replaced the first row, and has not published."""
    writer = Writer(api.context.db, corpus_id, 60)
    writer.take_turn()
    writer.apply(
        RowChanges([(Slot("doc-1", 1, 0, None, 0, None), Document("doc-1", "half"))], [0]), 2
    )
    return writer


def test_an_asynchronous_upload_and_append(api):
    queued = ok(send(api, many_rows(3), headers=ASYNC), 202)
    corpus_id = queued["id"]
    assert (queued["status"], queued["n_documents"]) == ("queued", 0)
    problem(api.get(path_of(corpus_id)), 409, "not_ready")
    problem(api.delete(f"/v1/corpora/{corpus_id}"), 409, "in_use")
    api.run_jobs()
    corpus = ok(api.get(f"/v1/corpora/{corpus_id}"))
    assert (corpus["status"], corpus["n_documents"]) == ("succeeded", 3)

    headers = ASYNC | {"Idempotency-Key": "once"}
    [job_id] = {ok(append(api, corpus_id, ["more"], headers=headers), 202)["job_id"] for _ in "ab"}
    assert len(texts_of(api, corpus_id)) == 3
    api.run_jobs()
    job = ok(api.get(f"/v1/jobs/{job_id}"))
    assert (job["status"], job["resource_id"]) == ("succeeded", corpus_id)
    assert texts_of(api, corpus_id)[3:] == [("doc-4", "more")]


def test_a_failed_job_holds_the_problem_and_stores_no_row(api):
    before = stored(api.context.db)
    queued = ok(send(api, many_rows(2500) + 'x,"open', headers=ASYNC), 202)
    api.run_jobs()
    corpus = ok(api.get(f"/v1/corpora/{queued['id']}"))
    assert (corpus["status"], corpus["error"]["code"]) == ("failed", "unreadable_file")
    assert queued["id"] not in listed(api)
    assert stored(api.context.db)[1] == before[1]


def test_the_next_append_clears_what_a_dead_writer_left(api):
    corpus_id = api.upload(["whole"])
    stalled = half_written(api, corpus_id)
    assert texts_of(api, corpus_id) == [("doc-1", "whole")]
    let_leases_lapse(api)
    ok(append(api, corpus_id, ["next"]))
    assert texts_of(api, corpus_id) == [("doc-1", "whole"), ("doc-2", "next")]
    with pytest.raises(Problem, match="lost its turn"):
        stalled.apply(RowChanges(removed=[0]), 2)


def test_the_sweep_takes_only_what_has_lapsed(api):
    db, corpus_id = api.context.db, api.upload(["whole"])
    clean = stored(db)
    half_written(api, corpus_id)
    unborn = Writer(db, "cor_unborn", 60)
    unborn.create()
    unborn.apply(RowChanges([(Slot("a", 0, 0, None, 0, None), Document("a", "half"))]), 1)
    assert "cor_unborn" not in listed(api)
    sweep_corpora(db)
    assert stored(db) == [clean[0] + 1, clean[1] + 2]
    let_leases_lapse(api)
    sweep_corpora(db)
    assert stored(db) == clean
    ok(append(api, corpus_id, ["next"]))
    assert texts_of(api, corpus_id) == [("doc-1", "whole"), ("doc-2", "next")]


def test_a_delete_stops_an_append_in_flight(api):
    before = stored(api.context.db)
    corpus_id = api.upload(["whole"])
    writer = half_written(api, corpus_id)
    assert api.delete(f"/v1/corpora/{corpus_id}").status_code == 204
    with pytest.raises(Problem, match="deleted"):
        writer.apply(RowChanges(), 2)
    assert stored(api.context.db) == before


def test_a_writer_that_reads_for_long_keeps_its_lease(api):
    writer = Writer(api.context.db, api.upload(["whole"]), 0.3)
    writer.take_turn()

    def expiry():
        with api.context.db.read() as session:
            return session.get(Corpus, writer.corpus_id).writer_expires

    first = expiry()
    with writer.holding():
        assert any(time.sleep(0.05) or expiry() > first for _ in range(200))
    writer.abandon()


def test_appends_that_wait_for_a_corpus_let_other_uploads_pass(api, monkeypatch):
    corpus_id, waiting, take_turn = api.upload(["whole"]), set(), Writer.take_turn
    writer = half_written(api, corpus_id)
    monkeypatch.setattr(Writer, "take_turn", lambda self: waiting.add(self) or take_turn(self))
    with ThreadPoolExecutor(6) as pool:  # more than the lane has turns
        appends = [pool.submit(append, api, corpus_id, [str(n)]) for n in range(6)]
        wait_until(lambda: len(waiting) >= 4)
        api.upload(["another corpus"])
        assert not any(each.done() for each in appends)
        writer.abandon()
        assert sorted(ok(each.result())["version"] for each in appends) == [2, 3, 4, 5, 6, 7]
