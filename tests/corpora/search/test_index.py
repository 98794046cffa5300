"""Rows are found and erased whatever state the index is in."""

from contextlib import closing
from types import SimpleNamespace

import pytest
from alembic import command
from sqlalchemy import text
from sqlalchemy.exc import DatabaseError

from app.core.settings import Settings
from app.core.storage.database import Database
from app.corpora.search import sqlite
from app.corpora.search.index import catch_up
from app.server.schema import alembic_config, migrate
from app.server.worker.sweep import sweep
from tests.corpora.search.support import found, gaps
from tests.erasure.support import erase, traces
from tests.support.api import ok, problem, serve
from tests.support.exploring import append

CORPUS = """INSERT INTO corpora (id, hidden, version, n_documents, columns, warnings, created_at)
    VALUES (:id, FALSE, 1, 0, '[]', '[]', '2024-01-01')"""
ROW = """INSERT INTO documents
    (corpus_id, serial, position, added_in, document_id, meta, cells, tokens, text)
    VALUES (:corpus, :serial, :serial, 1, 'row' || :serial, '{}', '{}', :tokens, :text)"""


def insert_rows(connection, rows):
    names = "corpus", "serial", "tokens", "text"
    connection.execute(text(ROW), [dict(zip(names, row, strict=True)) for row in rows])


def numbered(texts, first=0):
    return [{"id": f"row{n}", "text": each} for n, each in enumerate(texts, first)]


def fts_tables(db):
    with db.reader.connect() as connection:
        query = text("SELECT name FROM sqlite_master WHERE sql LIKE '%USING fts5%'")
        return set(connection.scalars(query))


def break_table(db, name):
    """Gives it 2,001 levels, over FTS5's limit, as a thousand rewrites do on SQLite 3.40."""
    with db.writer.begin() as connection:
        levels = "CAST(substr(block, 1, 4) || x'8f51' || substr(block, 6) AS BLOB)"
        connection.exec_driver_sql(f'UPDATE "{name}_data" SET block = {levels} WHERE id = 10')
    db.close()
    with db.reader.connect() as connection, pytest.raises(DatabaseError):
        connection.exec_driver_sql(f"""SELECT rowid FROM "{name}" WHERE terms MATCH 'x'""")


def test_an_upgrade_indexes_nothing_and_its_rows_are_found_before_and_after(database_url):
    rows = [("a", n, None, f"filler w{n}") for n in range(50)]
    rows += [("a", 50, None, "Café\x010000fees"), ("a", 51, '["fee"]', ""), ("b", 0, None, "fee")]
    with closing(Database(Settings(database_url=database_url))) as db:
        with db.writer.begin() as connection:
            command.upgrade(alembic_config(connection), "0001")
            connection.execute(text(CORPUS), [{"id": name} for name in ("a", "b", "empty")])
            insert_rows(connection, rows)
        migrate(db)
        for left in ([range(52)], []):
            assert gaps(db, "a") == left
            assert [found(db, name, "fee") for name in ("a", "b", "empty")] == [[50, 51], [0], []]
            sweep(db)


@pytest.mark.slow
def test_rows_that_were_written_past_the_index_are_found_and_erased(api, tmp_path):
    corpus_id, db = api.upload(numbered(["old parcel"])), api.context.db
    with db.writer.begin() as connection:
        texts = ["parcel of Zyxwabble", "lost parcel"]
        insert_rows(connection, [(corpus_id, n, None, each) for n, each in enumerate(texts, 1)])
    append(api, corpus_id, numbered(["new parcel"], 3))
    assert found(db, corpus_id, "parcel") == [0, 1, 2, 3]
    assert ok(erase(api, corpus_id, "row1"))["n_erased"] == 1
    assert found(db, corpus_id, "parcel") == [0, 2, 3]
    catch_up(db, 60)
    assert (gaps(db, corpus_id), found(db, corpus_id, "parcel")) == ([], [0, 2, 3])
    assert traces(api, tmp_path, "zyxwabble", "Zyxwabble") == []


@pytest.mark.slow
def test_the_serials_of_a_refused_upload_count_as_not_indexed(api):
    corpus_id, db = api.upload(numbered(["parcel"])), api.context.db
    refused = [*numbered([f"ghost {n}" for n in range(2_001)], 1), {"id": "row1", "text": "again"}]
    problem(api.post(f"/v1/corpora/{corpus_id}/documents", json={"documents": refused}), 422)
    with db.writer.begin() as connection:
        insert_rows(connection, [(corpus_id, 1, None, "parcel")])
    assert (found(db, corpus_id, "parcel"), found(db, corpus_id, "ghost")) == ([0, 1], [])


def test_an_erasure_drops_only_the_part_that_has_the_row(sqlite_api, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "_PART_CHARS", 1)
    api, db = sqlite_api, sqlite_api.context.db
    corpus_id = api.upload(numbered(["first parcel"]))
    append(api, corpus_id, numbered(["parcel of Qwopzarian", "late parcel"], 1))
    append(api, corpus_id, numbered(["last parcel"], 3))
    before = fts_tables(db)
    ok(erase(api, corpus_id, "row1"))
    assert (len(before - fts_tables(db)), gaps(db, corpus_id)) == (1, [range(1, 3)])
    assert traces(api, tmp_path, "qwopzarian") == []
    assert found(db, corpus_id, "parcel") == [0, 2, 3]


@pytest.mark.parametrize("first", ["search", "append", "erase"])
def test_a_broken_index_is_rebuilt(first, tmp_path):
    with serve(f"sqlite:///{tmp_path}/slda.db") as api:
        corpus_id, db = api.upload(numbered(["parcel", "lost parcel"])), api.context.db
        [broken] = fts_tables(db)
        break_table(db, broken)
        steps = {
            "search": lambda: found(db, corpus_id, "parcel"),
            "append": lambda: append(api, corpus_id, numbered(["new parcel"], 2)),
            "erase": lambda: ok(erase(api, corpus_id, "row0")),
        }
        for step in (steps.pop(first), *steps.values()):
            step()
        catch_up(db, 60)
        assert (gaps(db, corpus_id), found(db, corpus_id, "parcel")) == ([], [1, 2])
        assert broken not in fts_tables(db)


def test_an_index_that_an_earlier_release_broke_is_replaced(tmp_path):
    with closing(Database(Settings(database_url=f"sqlite:///{tmp_path}/slda.db"))) as db:
        with db.writer.begin() as connection:
            command.upgrade(alembic_config(connection), "0007")
            connection.execute(text(CORPUS), {"id": "a"})
            insert_rows(connection, [("a", 0, None, "₹500")])
            connection.exec_driver_sql(
                "CREATE VIRTUAL TABLE text_index_a USING fts5(terms, content='', columnsize=0)"
            )
        break_table(db, "text_index_a")
        migrate(db)
        sweep(db)
        assert (gaps(db, "a"), found(db, "a", "500")) == ([], [0])
        assert "text_index_a" not in fts_tables(db)


@pytest.mark.slow
def test_any_number_of_erasures_works(sqlite_api, tmp_path, monkeypatch):
    # The pauses are for other writers and replicas, of which there are none here.
    monkeypatch.setattr("app.erasure.job.time", SimpleNamespace(sleep=lambda _: None))
    api, db = sqlite_api, sqlite_api.context.db
    corpus_id = api.upload(numbered([f"parcel of customer{n}x" for n in range(1_100)]))
    for n in range(1_050):
        with monkeypatch.context() as patch:
            if n % 50 < 49:  # Rewriting the file takes most of the time, and changes no index.
                patch.setattr("app.erasure.job.wipe", lambda _: True)
            assert ok(erase(api, corpus_id, f"row{n}"))["n_erased"] == 1
        if n % 10 == 9:  # A worker's sweep comes now and then.
            catch_up(db, 60)
    assert found(db, corpus_id, "parcel") == list(range(1_050, 1_100))
    assert traces(api, tmp_path, *(f"customer{n}x" for n in range(1_050))) == []
