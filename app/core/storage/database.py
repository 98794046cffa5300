"""Connections and transactions, on SQLite or Postgres."""

import copy
import hashlib
import sqlite3
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Self, TypeVar

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.orm import Session, sessionmaker

from app.core.errors import Problem, quoted
from app.core.settings import Settings
from app.core.storage.columns import Base
from app.core.storage.faults import check_revision
from app.core.storage.urls import postgres_url
from app.core.storage.workspaces import DEFAULT_WORKSPACE, sessions_within

# Opens a write transaction: `Database.write`, or a job's `Attempt.write`, which is fenced.
Write = Callable[[], AbstractContextManager[Session]]
Row = TypeVar("Row", bound=Base)

# A migration holds this name alone, and every other write transaction shares it.
SCHEMA_LOCK = "migrations"

_LOCK_WAIT_SECONDS = 60


class Database:
    """Its sessions keep to one workspace, which is `default` at first."""

    def __init__(self, settings: Settings) -> None:
        self.url = database_url(settings)
        # Two pools, so that writers waiting for a lock never keep readers from a connection.
        if self.url.get_backend_name() == "sqlite":
            self.reader, self.writer = _sqlite_engines(self.url)
        else:
            self.reader, self.writer = _postgres_engines(self.url, settings.job_lease_seconds)
        # By now a writer has its lock, so no migration can come between this and its commit.
        for engine in (self.reader, self.writer):
            event.listen(engine, "begin", check_revision)
        self._unconfined = sessionmaker(self.reader), sessionmaker(self.writer)
        self._enter(DEFAULT_WORKSPACE)

    def within(self, workspace: str) -> Self:
        """The same connections, for another workspace."""
        return copy.copy(self)._enter(workspace)

    def everywhere(self) -> Self:
        """The same connections, across all workspaces. Never use it for a caller's request."""
        return copy.copy(self)._use(*self._unconfined)

    def read(self) -> Session:
        """A session in which each statement sees the latest commit. Use it in a `with`."""
        return self._read()

    def write(self) -> AbstractContextManager[Session]:
        """One transaction. Keep it short: on SQLite it holds up every other writer."""
        return self._write.begin()

    def close(self) -> None:
        self.reader.dispose()
        self.writer.dispose()

    def _enter(self, workspace: str) -> Self:
        return self._use(*(sessions_within(e, workspace) for e in (self.reader, self.writer)))

    def _use(self, read: sessionmaker[Session], write: sessionmaker[Session]) -> Self:
        read.configure(autoflush=False)
        write.configure(expire_on_commit=False)
        self._read, self._write = read, write
        return self


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir.absolute() / "slda.db"))
    is_sqlite = settings.database_url.startswith("sqlite")
    return (make_url if is_sqlite else postgres_url)(settings.database_url)


def find(session: Session, table: type[Row], key: str, *, lock: bool = False) -> Row:
    """The row with that primary key, or a 404. `lock` holds it until the transaction ends."""
    [name] = (column.name for column in table.__table__.primary_key if column.name != "workspace")
    query = select(table).filter_by(**{name: key})
    row = session.scalar(query.with_for_update(of=table) if lock else query)
    if row is None:
        raise Problem("not_found", f"There is no {table.__name__.lower()} {quoted(key)}.")
    return row


def lock_name(connection: Connection, name: str) -> None:
    """Hold `name` until the write transaction ends, for when there is no row to lock yet."""
    if connection.dialect.name == "postgresql":  # SQLite admits one writer anyway
        connection.execute(select(func.pg_advisory_xact_lock(_lock_number(name))))


def _lock_number(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)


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
    connection.execute("PRAGMA secure_delete = ON")
    if not connection.execute("PRAGMA page_count").fetchone()[0]:  # only a new file can take it
        connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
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
    # Behind a pooler, the next transaction may run where a prepared statement is unknown.
    options = {"pool_pre_ping": True, "connect_args": {"prepare_threshold": None}}
    reader, writer = _engine(url, isolation_level="AUTOCOMMIT", **options), _engine(url, **options)

    # A process frozen inside a transaction would hold its row locks for ever.
    limit = f"SET LOCAL idle_in_transaction_session_timeout = {int(max(lease_seconds, 5) * 1000)}"
    share = f"SELECT pg_advisory_xact_lock_shared({_lock_number(SCHEMA_LOCK)})"

    @event.listens_for(writer, "begin")
    def begin(connection: Connection) -> None:
        # Two migrations that both shared the lock would wait for each other to hold it alone.
        if not connection.get_execution_options().get("is_migration"):
            connection.exec_driver_sql(f"{limit}; {share}")

    return reader, writer
