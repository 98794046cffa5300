"""Empty databases: a SQLite file, or a database of its own on the server that
SLDA_TEST_POSTGRES_URL names."""

import atexit
import os
import secrets
import tempfile
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import make_url

from app.core.context import Context
from app.core.settings import Settings
from app.server.schema import migrate

KINDS = ["sqlite", "postgres"]

_unseen = {}  # by name, the URLs of the Postgres databases that `ready` has not had yet


@contextmanager
def empty_database(kind, folder):
    """Yields the URL."""
    if kind == "sqlite":
        yield f"sqlite:///{folder / 'slda.db'}"
        return
    server = os.environ.get("SLDA_TEST_POSTGRES_URL")
    if not server:
        pytest.skip("SLDA_TEST_POSTGRES_URL is not set")
    name = f"slda_test_{secrets.token_hex(6)}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} ENCODING 'UTF8' TEMPLATE template0")
    try:
        _unseen[name] = make_url(server).set(database=name).render_as_string(hide_password=False)
        yield _unseen[name]
    finally:
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@cache
def _migrated_file():
    with tempfile.TemporaryDirectory() as folder:
        db = Context(Settings(database_url=f"sqlite:///{folder}/slda.db")).db
        migrate(db)
        db.close()
        return Path(folder, "slda.db").read_bytes()


@cache
def _migrated_template():
    atexit.register((stack := ExitStack()).close)
    db = Context(Settings(database_url=stack.enter_context(empty_database("postgres", None)))).db
    migrate(db)
    db.close()
    return db.url.database


def ready(db):
    """Migrates it. An empty database becomes a copy of a migrated one, in far less time."""
    name = db.url.database
    if db.url.get_backend_name() == "sqlite":
        if not Path(name).exists():
            Path(name).write_bytes(_migrated_file())
    elif url := _unseen.pop(name, None):
        with psycopg.connect(url) as connection:
            has_tables = connection.execute("SELECT to_regclass('alembic_version')").fetchone()[0]
        if not has_tables:
            with psycopg.connect(os.environ["SLDA_TEST_POSTGRES_URL"], autocommit=True) as server:
                server.execute(f"DROP DATABASE {name}")
                server.execute(f"CREATE DATABASE {name} TEMPLATE {_migrated_template()}")
    migrate(db)


@pytest.fixture(params=KINDS)
def database_url(request, tmp_path):
    with empty_database(request.param, tmp_path) as url:
        yield url


@pytest.fixture
def context(database_url):
    context = Context(Settings(database_url=database_url))
    ready(context.db)
    yield context
    context.db.close()


@pytest.fixture
def db(context):
    return context.db
