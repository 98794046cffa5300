"""Every table, and the migrations that build them."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

import app.core.storage.blobs
import app.corpora.tables
import app.http.idempotency
import app.jobs.tables
import app.models.aliases.tables
import app.models.erased
import app.models.tables
import app.server.keys.tables
import app.tagging.assignments.tables
import app.tagging.batches.tables
import app.training.searches.tables
from app.core.errors import Problem
from app.core.storage.columns import Base
from app.core.storage.database import Database, lock_name

METADATA = Base.metadata


def migrate(db: Database) -> bool:
    """Bring the schema up to date, and say whether there was anything to do.

    Replicas that start together take turns, so only the first finds work.
    """
    with db.writer.connect() as connection:
        # Detached, so that the settings below never reach the pool.
        driver_connection = connection.connection.driver_connection
        connection.detach()
        if connection.dialect.name == "sqlite" and driver_connection is not None:
            # With foreign keys on, a batch alter deletes the rows that cascade from its table.
            driver_connection.execute("PRAGMA foreign_keys = OFF")
        with connection.begin():
            if connection.dialect.name == "postgresql":
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            lock_name(connection, "migrations")
            return _upgrade(connection)


def alembic_config(connection: Connection) -> Config:
    package = Path(app.__file__).parent
    in_wheel, in_checkout = package / "_migrations", package.parent / "migrations"
    folder = in_wheel if in_wheel.is_dir() else in_checkout
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config


def _upgrade(connection: Connection) -> bool:
    config = alembic_config(connection)
    scripts = ScriptDirectory.from_config(config)
    current = MigrationContext.configure(connection).get_current_revision()
    if current == scripts.get_current_head():
        return False
    if current and current not in {script.revision for script in scripts.walk_revisions()}:
        raise Problem(
            "conflict",
            f"The database is at schema revision {current}, which this version does not know. "
            "It was made by a newer version of slda or by another program.",
        )
    command.upgrade(config, "head")
    return True
