"""Connections and transactions, on SQLite or Postgres."""

import hashlib
import sqlite3
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.orm import Session, sessionmaker

from app.core.errors import Problem, quoted
from app.core.settings import Settings
from app.core.storage.columns import Base

# Opens a write transaction: `Database.write`, or a job's `Attempt.write`, which is fenced.
Write = Callable[[], AbstractContextManager[Session]]
Row = TypeVar("Row", bound=Base)

_LOCK_WAIT_SECONDS = 60


class Database:
    def __init__(self, settings: Settings) -> None:
        self.url = database_url(settings)
        # Two pools, so that writers waiting for a lock never keep readers from a connection.
        if self.url.get_backend_name() == "sqlite":
            self.reader, self.writer = _sqlite_engines(self.url)
        else:
            self.reader, self.writer = _postgres_engines(self.url, settings.job_lease_seconds)
        self._read = sessionmaker(self.reader, autoflush=False)
        self._write = sessionmaker(self.writer, expire_on_commit=False)

    def read(self) -> Session:
        """A session in which each statement sees the latest commit. Use it in a `with`."""
        return self._read()

    def write(self) -> AbstractContextManager[Session]:
        """One transaction. Keep it short: on SQLite it holds up every other writer."""
        return self._write.begin()

    def close(self) -> None:
        self.reader.dispose()
        self.writer.dispose()


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir.absolute() / "slda.db"))
    url = make_url(settings.database_url)
    return url if url.drivername == "sqlite" else url.set(drivername="postgresql+psycopg")


def find(session: Session, table: type[Row], key: str, *, lock: bool = False) -> Row:
    """The row with that primary key, or a 404. `lock` holds it until the transaction ends."""
    row = session.get(table, key, with_for_update={"of": table} if lock else None)
    if row is None:
        raise Problem("not_found", f"There is no {table.__name__.lower()} {quoted(key)}.")
    return row


def lock_name(connection: Connection, name: str) -> None:
    """Hold `name` until the write transaction ends, for when there is no row to lock yet."""
    if connection.dialect.name == "postgresql":  # SQLite admits one writer anyway
        number = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
        connection.execute(select(func.pg_advisory_xact_lock(number)))


def _engine(url: URL, **options: Any) -> Engine:
    # Parameters hold users' text, which must stay out of error messages and logs.
    return create_engine(url, hide_parameters=True, pool_size=8, max_overflow=8, **options)


def _sqlite_engines(url: URL) -> tuple[Engine, Engine]:
    Path(url.database or "").parent.mkdir(parents=True, exist_ok=True)
    options = {"timeout": _LOCK_WAIT_SECONDS, "isolation_level": None}
    reader, writer = _engine(url, connect_args=options), _engine(url, connect_args=options)
    for engine in (reader, writer):
        event.listen(engine, "connect", _configure_sqlite)
    # A transaction that reads first and writes later fails at once instead of waiting its turn.
    event.listen(writer, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
    return reader, writer


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute(f"PRAGMA journal_size_limit = {64 * 2**20}")
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL").close()
            return
        except sqlite3.OperationalError as error:
            # The switch to WAL ignores the busy timeout when two processes make it at once.
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def _postgres_engines(url: URL, lease_seconds: float) -> tuple[Engine, Engine]:
    defaults = {"connect_timeout": "5", "tcp_user_timeout": "30000", "client_encoding": "utf8"}
    url = url.set(query={**defaults, **url.query})
    reader = _engine(url, pool_pre_ping=True, isolation_level="AUTOCOMMIT")
    writer = _engine(url, pool_pre_ping=True)

    # A process frozen inside a transaction would hold its row locks for ever.
    limit = f"SET LOCAL idle_in_transaction_session_timeout = {int(max(lease_seconds, 5) * 1000)}"
    event.listen(writer, "begin", lambda connection: connection.exec_driver_sql(limit))
    return reader, writer
