"""Kill -9 at every commit of an upload, a training and a delete."""

import pytest
from sqlalchemy import func, select, update

from app.core.storage.blobs import BlobChunk
from app.corpora.tables import Corpus, DocumentRow
from app.jobs.tables import Job
from app.server.worker.sweep import ORPHAN_SECONDS, sweep
from tests.support.api import ok, problem
from tests.support.crashes import crashes, delete_newest, run_jobs, send
from tests.support.jobs import Training
from tests.support.tickets import TICKETS

ROWS = [{"id": str(number), "text": f"row {number}"} for number in range(2_500)]


@pytest.fixture
def api(start_api):
    return start_api()


def let_time_pass(api):
    """Every lease lapses, and a worker sweeps."""
    with api.context.db.write() as session:
        session.execute(update(Job).values(lease_expires=0))
        session.execute(update(Corpus).where(Corpus.writer.is_not(None)).values(writer_expires=0))
        session.execute(
            update(BlobChunk).values(written_at=BlobChunk.written_at - 2 * ORPHAN_SECONDS)
        )
    sweep(api.context.db)


def count(api, table):
    with api.context.db.read() as session:
        return session.scalar(select(func.count()).select_from(table))


def texts(api, corpus_id):
    found, query = [], {"limit": 1000}
    while query.get("cursor", "") is not None:
        page = ok(api.get(f"/v1/corpora/{corpus_id}/documents", params=query))
        found += [document["text"] for document in page["items"]]
        query["cursor"] = page["next_cursor"]
    return found


def test_an_upload_is_all_or_nothing(api, database_url):
    left_rows = []
    for _ in crashes(database_url, send, "POST", "/v1/corpora", {"json": {"documents": ROWS}}):
        assert ok(api.get("/v1/corpora"))["items"] == []
        left_rows.append(count(api, DocumentRow))
        let_time_pass(api)
        assert (count(api, Corpus), count(api, DocumentRow)) == (0, 0)
    assert any(0 < rows < len(ROWS) for rows in left_rows)
    [corpus] = ok(api.get("/v1/corpora"))["items"]
    assert texts(api, corpus["id"]) == [row["text"] for row in ROWS]


def test_an_append_that_replaces_rows_is_all_or_nothing(api, database_url):
    corpus_id = api.upload([{"id": "0", "text": "old"}])
    request = {"json": {"documents": ROWS, "on_duplicate_id": "replace"}}
    for _ in crashes(database_url, send, "POST", f"/v1/corpora/{corpus_id}/documents", request):
        assert texts(api, corpus_id) == ["old"]
        let_time_pass(api)
        assert (texts(api, corpus_id), count(api, DocumentRow)) == (["old"], 1)
    assert texts(api, corpus_id) == [row["text"] for row in ROWS]


def test_an_asynchronous_upload_is_taken_over(api, database_url):
    response = api.post(
        "/v1/corpora", json={"documents": ROWS}, headers={"Prefer": "respond-async"}
    )
    corpus_id = ok(response, 202)["id"]
    for _ in crashes(database_url, run_jobs):
        problem(api.get(f"/v1/corpora/{corpus_id}/documents"), 409)
        let_time_pass(api)
    assert texts(api, corpus_id) == [row["text"] for row in ROWS]
    let_time_pass(api)
    assert (count(api, DocumentRow), count(api, BlobChunk)) == (len(ROWS), 0)


def test_a_training_is_taken_over_and_gives_the_same_model(api, database_url):
    calm = Training(api, TICKETS, {"n_topics": 3})
    api.run_jobs()
    training = Training(api, TICKETS, {"n_topics": 3})
    for _ in crashes(database_url, run_jobs):
        problem(api.get(f"{training.path}/topics"), 409)
        let_time_pass(api)
    assert training.job.attempt > 3
    assert training.file() == calm.file()
    assert api.get(f"{training.path}/assignments").text == api.get(f"{calm.path}/assignments").text


@pytest.mark.parametrize("kind", ["corpora", "models"])
def test_a_deleted_resource_is_whole_or_gone(api, database_url, kind):
    create, table = {
        "corpora": (lambda: api.upload(ROWS), DocumentRow),
        "models": (lambda: api.train(api.upload(TICKETS), 3), BlobChunk),
    }[kind]
    path = f"/v1/{kind}/{create()}"
    whole, outcomes = count(api, table), set()
    for _ in crashes(database_url, delete_newest, kind):
        status = api.get(path).status_code
        outcomes.add(status)
        let_time_pass(api)
        assert count(api, table) == {200: whole, 404: 0}[status]
        if status == 404:
            path = f"/v1/{kind}/{create()}"
    assert outcomes == {200, 404}
