import re
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text
from sqlalchemy.exc import DatabaseError

from app.core.errors import Problem
from app.core.settings import Settings
from app.core.storage.database import SCHEMA_LOCK, Database, lock_name
from app.core.storage.faults import MIGRATIONS, OWN_REVISION, NewerSchema
from app.corpora.search.index import is_declared
from app.jobs import queue
from app.models import upgrade
from app.server import schema
from app.server.schema import METADATA, alembic_config, migrate
from app.server.worker.loop import Worker
from app.server.worker.sweep import sweep
from tests.released.record import HERE
from tests.support.api import ok, problem
from tests.support.processes import wait_until

NEWER = text("UPDATE alembic_version SET version_num = '9999'")


def test_migrations_build_the_declared_schema(db):
    with db.reader.connect() as connection:
        options = {"include_name": is_declared, "compare_server_default": True}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, METADATA) == []
        head = ScriptDirectory.from_config(alembic_config(connection)).get_current_head()
        assert context.get_current_revision() == head == OWN_REVISION


def test_no_migration_imports_code_that_may_change():
    live = r"^\s*(from|import) (app(?!\.models\.upgrade )|slda)"
    for file in [*MIGRATIONS.glob("versions/*.py"), Path(upgrade.__file__)]:
        assert not re.search(live, file.read_text(), re.MULTILINE), file


@pytest.mark.slow
def test_of_several_migrations_at_once_one_does_the_work(database_url):
    def start(_):
        with closing(Database(Settings(database_url=database_url))) as db:
            return migrate(db)

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(start, range(4))) == [False, False, False, True]


@pytest.mark.slow
def test_a_database_from_a_newer_version_is_refused(db):
    with db.write() as session:
        session.execute(NEWER)
    with pytest.raises(Problem, match="newer version"):
        migrate(db)


def test_a_migration_waits_for_a_lock_however_long_it_is_held(database_url, monkeypatch):
    monkeypatch.setattr("app.core.storage.database._LOCK_WAIT_SECONDS", 0.01)
    monkeypatch.setattr(schema, "_WAIT_MILLISECONDS", 10)
    monkeypatch.setattr(schema, "_PAUSE_SECONDS", 0.01)
    with closing(Database(Settings(database_url=database_url))) as db, ThreadPoolExecutor() as pool:
        with db.writer.begin() as connection:  # any write holds it up
            command.upgrade(alembic_config(connection), "0001")
            migration = pool.submit(migrate, db)
            assert not wait([migration], 0.3).done
        assert migration.result()


@pytest.mark.slow
def test_a_write_that_waited_for_a_newer_migration_is_refused(db):
    def write():
        with db.write() as session:
            queue.enqueue(session, "train", "mod_1")

    with ThreadPoolExecutor() as pool:
        with db.writer.begin() as connection:
            lock_name(connection, SCHEMA_LOCK)
            connection.execute(NEWER)
            writing = pool.submit(write)
            assert not wait([writing], 0.2).done
        assert isinstance(writing.exception(), NewerSchema)


def test_a_process_stops_serving_once_the_schema_is_newer(start_api):
    api = start_api(backend="numpy")
    db, corpus_id = api.context.db, api.upload(["my card"])
    file = (HERE / "schema-0007-model-3/model.slda").read_bytes()
    infer = f"/v1/models/{ok(api.post('/v1/models/import', files={'file': file}))['id']}/infer"
    documents = {"documents": ["my card"]}
    ok(api.post(infer, json=documents))
    wait_until(lambda: api.get("/readyz").is_success)
    with db.write() as session:
        session.execute(NEWER)
    for reply in (
        api.get("/readyz"),
        api.get("/v1/corpora"),
        api.post("/v1/corpora", json=documents),
        api.delete(f"/v1/corpora/{corpus_id}"),
    ):
        assert "newer version" in problem(reply, 503, "database_unavailable")["detail"]
    wait_until(lambda: api.post(infer, json=documents).status_code == 503, 10)
    ok(api.get("/healthz"))
    for work in (sweep, lambda db: queue.claim(db, api.context.settings)):
        with pytest.raises(NewerSchema):
            work(db)


@pytest.mark.slow
def test_a_worker_stops_once_the_schema_is_newer(context):
    worker = Worker(context)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(worker.run)
        try:
            with context.db.write() as session:
                session.execute(NEWER)
            running.result(60)
        finally:
            worker.stop()
    assert "newer version" in worker.outdated


def test_releases_that_never_check_the_revision_are_not_ready(db):
    with db.reader.connect() as connection, pytest.raises(DatabaseError, match="jobs"):
        connection.execute(text("SELECT jobs.id FROM jobs LIMIT 1"))  # their probe
