"""Ridding SQLite's files of what was deleted.

`secure_delete` zeroes a deleted row, but not its copies in the log, nor those that SQLite leaves in
a page's unused middle when it moves rows between pages. Only a rewrite of the file removes these.
Until then an empty file beside the database notes that one is owed, so that no crash forgets it.
"""

import shutil
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from app.core.storage.database import Database
from app.core.storage.disk import empty_log, give_back_room, read_pragma, sqlite_file

_SMALL_BYTES = 32 * 2**20
# A rewrite holds up writers. Waiting a second for each MB keeps that near 1% of the time.
_BYTES_PER_SECOND = 2**20
_LOCK_WAIT_SECONDS = 2


def wipe(db: Database) -> bool:
    """Call it after a delete. False if a long read keeps the log from being emptied for now.

    `finish_wiping` does what is left, which includes the rewrite of a large file.
    """
    if (file := sqlite_file(db)) is None:
        return True
    owe_wipe(db)
    give_back_room(db)
    if not empty_log(db):
        return False
    if file.stat().st_size <= _SMALL_BYTES:
        _rewrite(db, file)
    return True


def owe_wipe(db: Database) -> None:
    """Call it before a delete, so that the sweep wipes even if this process is killed."""
    if file := sqlite_file(db):
        _owed(file).open("a").close()  # which keeps the time of an earlier note


def finish_wiping(db: Database, *, is_idle: bool) -> None:
    if (file := sqlite_file(db)) is None or (age := _age_of_notes(file)) is None:
        return
    is_due = age >= file.stat().st_size / _BYTES_PER_SECOND
    if empty_log(db, n_tries=1) and is_due and is_idle:
        _rewrite(db, file)


def convert_old_file(db: Database) -> None:
    """Rewrite a file from before `auto_vacuum`, which cannot shrink and may hold deleted rows."""
    if sqlite_file(db) and not read_pragma(db, "auto_vacuum"):
        wipe(db)


def _rewrite(db: Database, file: Path) -> None:
    # It needs room for a temporary copy, and for another in the log.
    if shutil.disk_usage(file.parent).free < 3 * file.stat().st_size:
        return
    # The note changes its name, so that a delete from now on leaves one of its own.
    _begun(file).touch()
    _owed(file).unlink(missing_ok=True)
    with (
        suppress(sqlite3.OperationalError),  # a lock or a full disk, so the note stays
        closing(sqlite3.connect(file, timeout=_LOCK_WAIT_SECONDS)) as connection,
    ):
        connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
        connection.execute("VACUUM")
        if empty_log(db):
            _begun(file).unlink(missing_ok=True)


def _age_of_notes(file: Path) -> float | None:
    for note in (_begun(file), _owed(file)):
        with suppress(FileNotFoundError):
            return time.time() - note.stat().st_mtime
    return None


def _owed(file: Path) -> Path:
    return file.with_suffix(".wipe")


def _begun(file: Path) -> Path:
    return file.with_suffix(".wiping")
