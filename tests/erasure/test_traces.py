"""Searches the bytes of the database for what was erased."""

import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import select

from app.core.storage.blobs import BlobChunk, read_arrays
from app.server.worker.sweep import sweep
from app.tagging.tables import DocumentVector
from tests.corpora.support import ASYNC, append, send
from tests.erasure.support import erase, traces
from tests.support.api import ok, problem
from tests.support.tickets import TICKETS

SECRETS = [
    *("qqqidjanedoe", "qqqfirsttext", "qqqsecondtext", "qqqmetacell"),
    *("qqqbaddate", "qqqfilename", "qqqrefusedtext"),
]


def with_secrets(api):
    """One row's secrets, in a replaced version, a warning, a file's name, an error and a spool."""
    rows = "".join(f'{row["id"]},"{row["text"]}",2024-01-01,\n' for row in TICKETS)
    header = "id,text,date,note\n"
    first = header + rows + "qqqidjanedoe,qqqfirsttext refund card invoice,qqqbaddate,qqqmetacell\n"
    corpus = ok(send(api, first, date_column="date"))["id"]
    second = header + f"qqqidjanedoe,{'qqqsecondtext refund invoice ' * 2_000},2024-01-02,\n"
    fields = {"filename": "qqqfilename.csv", "headers": ASYNC}
    ok(send(api, second, corpus, on_duplicate_id="replace", **fields))
    refused = ok(send(api, header + "qqqidjanedoe,qqqrefusedtext,,\n", corpus, **fields))
    api.run_jobs()
    assert "qqqidjanedoe" in api.get(f"/v1/jobs/{refused['job_id']}").text
    model = api.train(corpus, 3, embedding="tiny", preprocessing={"min_df": 2})
    return corpus, model


def vectors(api):
    with api.context.db.read() as session:
        return set(session.scalars(select(DocumentVector.serial)))


@pytest.fixture
def api(start_api, tiny_encoder):
    return start_api(embeddings=str(tiny_encoder))


def test_an_erased_row_is_nowhere(api, tmp_path):
    corpus, model = with_secrets(api)
    assert traces(api, tmp_path, *SECRETS) == SECRETS
    before, last = read_arrays(api.context.db, model, "assignments"), len(TICKETS) + 1
    assert last in vectors(api) and before["tag_evidence"][-1].max() >= 0

    reply = ok(api.delete(f"/v1/corpora/{corpus}/documents/qqqidjanedoe"))
    assert (reply["n_erased"], reply["n_documents"]) == (2, len(TICKETS))
    assert traces(api, tmp_path, *SECRETS, "qqqauthenticator") == ["qqqauthenticator"]
    assert vectors(api) == set(range(len(TICKETS)))
    after = read_arrays(api.context.db, model, "assignments")
    assert (after["digests"][-1], after["tag_evidence"][-1].max()) == (0, -1)
    assert before["tag_span_ends"][-1] > after["tag_span_ends"][-1] == 0
    assert after["tag_sentiments"][-1] == after["tag_span_sentiments"][-1] == 0
    kept = "digests", "tag_evidence", "tag_span_ends", "tag_sentiments"
    assert all((after[name][:-1] == before[name][:-1]).all() for name in kept)


def test_a_deleted_corpus_is_nowhere(api, tmp_path):
    corpus, model = with_secrets(api)
    batch = ok(api.post(f"/v1/models/{model}/batches", json={"corpus_id": corpus}))["id"]
    api.run_jobs()
    counts = [topic["n_documents"] for topic in ok(api.get(f"/v1/models/{model}/topics"))["items"]]
    assert api.delete(f"/v1/corpora/{corpus}").status_code == 204
    assert traces(api, tmp_path, *SECRETS, "qqqcharged twice") == []
    assert vectors(api) == set()
    with api.context.db.read() as session:
        names = select(BlobChunk.name).where(BlobChunk.owner_id.in_([model, batch]))
        assert set(session.scalars(names)) == {"model"}
    assert [t["n_documents"] for t in ok(api.get(f"/v1/models/{model}/topics"))["items"]] == counts


@pytest.mark.slow
def test_rounds_of_erasures_among_many_rows_leave_nothing(api, tmp_path):
    draw = random.Random(0)
    secrets = [f"qqq{draw.getrandbits(48):012x}" for _ in range(3_000)]
    rows = [
        {"id": secret, "text": f"{secret} " + "late parcel " * draw.randrange(40)}
        for secret in secrets
    ]
    corpus = api.upload(rows)
    draw.shuffle(secrets)
    for start in range(0, 600, 200):
        assert ok(erase(api, corpus, *secrets[start : start + 200]))["n_erased"] == 200
    assert traces(api, tmp_path, *secrets[:601]) == [secrets[600]]


@pytest.mark.slow
def test_postgres_keeps_no_sample_of_an_erased_row(api, tmp_path):
    rows = [{"id": "zzzlastid", "text": "refund", "date": "2031-07-19"}, *TICKETS]
    corpus = api.upload(rows, name="qqqcorpusname")
    with api.context.db.writer.begin() as connection:
        connection.exec_driver_sql("ANALYZE")
    ok(erase(api, corpus, "zzzlastid"))
    assert traces(api, tmp_path, "zzzlastid", "qqq2031-07-19") == []
    assert api.delete(f"/v1/corpora/{corpus}").status_code == 204
    assert traces(api, tmp_path, "qqqbilling-0", "qqqcorpusname") == []


@pytest.mark.slow
def test_an_upload_that_is_queued_may_hold_the_row_and_so_is_waited_for(api):
    corpus = api.upload(TICKETS)
    ok(append(api, corpus, ["more"], headers=ASYNC), 202)
    problem(erase(api, corpus, "login-1"), 409, "in_use")
    api.run_jobs()
    with ThreadPoolExecutor(3) as pool:
        replies = list(pool.map(lambda _: ok(erase(api, corpus, "login-1")), range(3)))
    assert sorted(reply["n_erased"] for reply in replies) == [0, 0, 1]


@pytest.mark.slow
def test_a_read_that_keeps_the_text_in_the_log_only_delays_its_wiping(sqlite_api, tmp_path):
    corpus = sqlite_api.upload(["stays", "qqqfirsttext"])
    with closing(sqlite3.connect(sqlite_api.context.db.url.database)) as reader:
        reader.execute("BEGIN").execute("SELECT count(*) FROM documents")
        ok(erase(sqlite_api, corpus, "doc-2"))
    sweep(sqlite_api.context.db)
    assert traces(sqlite_api, tmp_path, "qqqfirsttext") == []
