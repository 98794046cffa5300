import os
import random
import sqlite3
import subprocess
from contextlib import closing

import pytest
from alembic import command

from app.core.settings import Settings
from app.core.storage import disk
from app.core.storage.database import Database
from app.core.storage.disk import read_pragma
from app.server.schema import alembic_config, migrate


@pytest.fixture
def file(tmp_path):
    return tmp_path / "slda.db"


@pytest.fixture
def db(file):
    with closing(Database(Settings(database_url=f"sqlite:///{file}"))) as db:
        yield db


def held(file, secrets):
    # Closing one of the files in this process would drop SQLite's locks on it.
    data = subprocess.check_output(["cat", *file.parent.glob("slda.db*")])
    return [secret for secret in secrets if secret.encode() in data]


def delete_leaving_copies(db):
    """Gives what was deleted. SQLite has moved some of it between the pages of the index."""
    draw = random.Random(0)
    ids = [f"ID{draw.getrandbits(40):010x}" + "y" * draw.randrange(60) for _ in range(4_000)]
    with db.writer.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE ids (id UNIQUE)")
        connection.exec_driver_sql("INSERT INTO ids VALUES (?)", [(each,) for each in ids])
        gone = draw.sample(ids, 1_500)
        connection.exec_driver_sql("DELETE FROM ids WHERE id = ?", [(each,) for each in gone])
    return gone


def test_a_small_file_is_rewritten_at_once(db, file):
    gone = delete_leaving_copies(db)
    assert disk.wipe(db)
    assert held(file, gone) == []


def test_a_large_file_is_rewritten_later_when_nothing_runs(db, file, monkeypatch):
    monkeypatch.setattr(disk, "_SMALL_BYTES", 0)
    monkeypatch.setattr(disk, "_BYTES_PER_SECOND", 1)
    gone = delete_leaving_copies(db)
    assert disk.wipe(db)
    disk.finish_wiping(db, is_idle=True)
    os.utime(file.with_suffix(".wipe"), (0, 0))
    disk.finish_wiping(db, is_idle=False)
    assert held(file, gone)
    disk.finish_wiping(db, is_idle=True)
    assert held(file, gone) == []
    assert list(file.parent.glob("*.wip*")) == []


def test_the_log_is_emptied_once_a_long_read_has_ended(db, file, monkeypatch):
    monkeypatch.setattr("app.core.storage.disk._CHECKPOINT_SECONDS", 0)
    with db.writer.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE names AS SELECT 'Zyxwabble' AS name")
    with db.reader.connect() as reading:
        reading.exec_driver_sql("BEGIN")
        reading.exec_driver_sql("SELECT * FROM names").all()
        with db.writer.begin() as connection:
            connection.exec_driver_sql("DELETE FROM names")
        assert not disk.wipe(db)
        assert held(file, ["Zyxwabble"])
    disk.finish_wiping(db, is_idle=False)
    assert held(file, ["Zyxwabble"]) == []


def test_an_upgrade_wipes_a_file_of_the_first_release_and_lets_it_shrink(db, file):
    with closing(sqlite3.connect(file)) as old:
        old.executescript("""PRAGMA secure_delete = OFF; CREATE TABLE names (name);
            INSERT INTO names VALUES (hex(zeroblob(400000)) || 'Zyxwabble'); DELETE FROM names""")
    with db.writer.begin() as connection:
        command.upgrade(alembic_config(connection), "0001")
    assert held(file, ["Zyxwabble"])
    migrate(db)
    assert held(file, ["Zyxwabble"]) == []
    assert read_pragma(db, "auto_vacuum")
    assert file.stat().st_size < 800_000
