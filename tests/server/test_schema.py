from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from app.core.errors import Problem
from app.core.settings import Settings
from app.core.storage.database import Database
from app.corpora.search.index import is_declared
from app.server.schema import METADATA, migrate


def test_migrations_build_the_declared_schema(db):
    with db.reader.connect() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_declared})
        assert compare_metadata(context, METADATA) == []


def test_of_several_migrations_at_once_one_does_the_work(database_url):
    def start(_):
        with closing(Database(Settings(database_url=database_url))) as db:
            return migrate(db)

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(start, range(4))) == [False, False, False, True]


def test_a_database_from_a_newer_version_is_refused(db):
    with db.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Problem, match="newer version"):
        migrate(db)
