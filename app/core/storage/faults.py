"""Tells an outage of the database or the disk from a bug."""

import errno
import sqlite3

from sqlalchemy import exc

from app.core.errors import Problem
from app.core.storage.revisions import NewerSchema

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
