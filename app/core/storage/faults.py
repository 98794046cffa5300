"""Tells an outage of the database or the disk, and a schema that is too new, from a bug."""

import errno
import sqlite3
from pathlib import Path

from sqlalchemy import Connection, exc, inspect
from sqlalchemy.exc import SQLAlchemyError

from app.core.errors import Problem

_PACKAGE = Path(__file__).parents[2]
_IN_WHEEL, _IN_CHECKOUT = _PACKAGE / "_migrations", _PACKAGE.parent / "migrations"
MIGRATIONS = _IN_WHEEL if _IN_WHEEL.is_dir() else _IN_CHECKOUT

# A file's name starts with its revision, which spares each job's process the import of Alembic.
_KNOWN = {file.name.partition("_")[0] for file in MIGRATIONS.glob("versions/[0-9]*.py")}
OWN_REVISION = max(_KNOWN)

_SQLITE_OUTAGES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_READONLY,
}
_POSTGRES_DISK_FULL = "53100"
_POSTGRES_READ_ONLY = "25006"
_POSTGRES_LOCKED = ("55P03", "40P01")  # a lock's timeout, and a deadlock


class NewerSchema(SQLAlchemyError):
    """It is one of SQLAlchemy's errors, so whatever handles an outage handles this too."""

    def __init__(self, revision: str) -> None:
        super().__init__(
            f"The database is at schema revision {revision}, which this version does not know. "
            "It was upgraded by a newer version of slda, so this process must be upgraded too."
        )


def check_revision(connection: Connection) -> str | None:
    """The database's revision, or None if it has no tables yet. Raises `NewerSchema`."""
    if not connection.info.get("has_revision"):
        if not inspect(connection).has_table("alembic_version"):
            return None
        connection.info["has_revision"] = True
    revision: str | None
    revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if revision is not None and revision not in _KNOWN:
        raise NewerSchema(revision)
    return revision


def storage_problem(error: BaseException) -> Problem | None:
    """The 503 that `error` stands for, or None if it is not an outage."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return _full(error.strerror)
    if isinstance(error, NewerSchema):
        return Problem("database_unavailable", str(error))
    if isinstance(error, exc.TimeoutError):
        return _unavailable("all connections are busy")
    if not isinstance(error, exc.DBAPIError):
        return None
    cause = str(error.orig).partition("\n")[0]
    if isinstance(error.orig, sqlite3.Error):
        code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_FULL:
            return _full(cause)
        return _unavailable(cause) if code in _SQLITE_OUTAGES else None
    state = getattr(error.orig, "sqlstate", None)
    if state == _POSTGRES_DISK_FULL:
        return _full(cause)
    lost = error.connection_invalidated or isinstance(error, exc.OperationalError)
    return _unavailable(cause) if lost or state == _POSTGRES_READ_ONLY else None


def is_lock_refused(error: exc.DBAPIError) -> bool:
    """Whether another transaction was in the way, so that the same one may pass later."""
    code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
    return code == sqlite3.SQLITE_BUSY or getattr(error.orig, "sqlstate", None) in _POSTGRES_LOCKED


def _full(cause: str | None) -> Problem:
    return Problem("storage_full", f"There is no room to write ({cause}). Free some disk space.")


def _unavailable(cause: str) -> Problem:
    return Problem("database_unavailable", f"The database failed ({cause}). Try again shortly.")
