"""Every table, and the migrations that build them."""

import time

import structlog
from alembic import command
from alembic.config import Config
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

import app.core.storage.blobs
import app.corpora.tables
import app.http.idempotency
import app.jobs.tables
import app.models.erasing.tracking
import app.models.tables
import app.server.keys.service
import app.tagging.tables
import app.training.searches.tables
import app.watches.tables  # noqa: F401
from app.core.errors import Problem
from app.core.storage.columns import Base
from app.core.storage.database import SCHEMA_LOCK, Database, lock_name
from app.core.storage.disk import convert_old_file
from app.core.storage.faults import (
    MIGRATIONS,
    OWN_REVISION,
    NewerSchema,
    check_revision,
    is_lock_refused,
)

log = structlog.get_logger()

METADATA = Base.metadata

# On Postgres, requests queue behind a migration that waits for a lock. On SQLite, a wait cannot be
# interrupted. So a migration gives up soon, and tries again.
_WAIT_MILLISECONDS = 2_000
_PAUSE_SECONDS = 1.0


def migrate(db: Database) -> bool:
    """Bring the schema up to date, and say whether there was anything to do.

    Replicas that start together take turns, so only the first finds work. The others wait for it,
    however long it takes.
    """
    is_waiting = False
    while True:
        try:
            return _try_to_migrate(db)
        except NewerSchema as error:
            raise Problem("conflict", str(error)) from error
        except DBAPIError as error:
            if not is_lock_refused(error):
                raise
        if not is_waiting:
            log.info("waiting to migrate", cause="another process holds a lock on the database")
        is_waiting = True
        time.sleep(_PAUSE_SECONDS)


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def _try_to_migrate(db: Database) -> bool:
    with db.reader.connect() as connection:
        if check_revision(connection) == OWN_REVISION:
            return False
    with db.writer.connect() as connection:
        # Detached, so that the settings below never reach the pool.
        driver_connection = connection.connection.driver_connection
        connection.detach()
        if connection.dialect.name == "sqlite" and driver_connection is not None:
            # With foreign keys on, a batch alter deletes the rows that cascade from its table.
            driver_connection.execute("PRAGMA foreign_keys = OFF")
            driver_connection.execute(f"PRAGMA busy_timeout = {_WAIT_MILLISECONDS}")
        with connection.execution_options(is_migration=True).begin():
            if connection.dialect.name == "postgresql":
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = {_WAIT_MILLISECONDS}")
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            lock_name(connection, SCHEMA_LOCK)
            if check_revision(connection) == OWN_REVISION:
                return False
            command.upgrade(alembic_config(connection), "head")
    convert_old_file(db)
    return True
