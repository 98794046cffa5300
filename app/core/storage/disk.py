"""SQLite's files: room to delete in when the disk is full, wiping what was deleted, and backups.

A delete is a write, and needs room in the log. So a file beside the database holds some back.

`secure_delete` zeroes a deleted row, but not its copies in the log, nor those that SQLite leaves in
a page's unused middle when it moves rows between pages. Only a rewrite of the file removes these.
Until then an empty file beside the database notes that one is owed, so that no crash forgets it.
"""

import os
import shutil
import sqlite3
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import URL

from app.core.errors import Problem
from app.core.storage.database import Database

# SQLite's lock is not fair: back-to-back transactions would keep other writers out.
PAUSE_SECONDS = 0.02

_RESERVE, _OWED, _BEGUN = ".reserve", ".wipe", ".wiping"  # the files beside the database
_RESERVE_BYTES = 64 * 2**20
_BLOCK_BYTES = 2**20
_PAGES_PER_STEP = 500
_CHECKPOINT_SECONDS, _CHECKPOINT_TRIES = 0.25, 6

_SMALL_BYTES = 32 * 2**20
# A rewrite holds up writers. Waiting a second for each MB keeps that near 1% of the time.
_BYTES_PER_SECOND = 2**20
_LOCK_WAIT_SECONDS = 2


def keep_reserve(db: Database, at_least: int = 0) -> None:
    """Grows the reserve with the database, but never to more than half of the room left."""
    if (file := sqlite_file(db)) is None:
        return
    with suppress(OSError), file.with_suffix(_RESERVE).open("ab", buffering=0) as reserve:
        used = file.stat().st_size + Path(f"{file}-wal").stat().st_size
        room = shutil.disk_usage(file.parent).free + reserve.tell()
        while reserve.tell() < max(at_least, min(_RESERVE_BYTES, used, room // 2)):
            reserve.write(os.urandom(_BLOCK_BYTES))  # which no file system can compress


@contextmanager
def room_to_delete(db: Database) -> Iterator[None]:
    file = sqlite_file(db)
    if file is None or shutil.disk_usage(file.parent).free >= _RESERVE_BYTES:
        yield
        return
    n_reserved = 0
    with suppress(FileNotFoundError):
        n_reserved = file.with_suffix(_RESERVE).stat().st_size
        file.with_suffix(_RESERVE).unlink()
    empty_log(db)
    try:
        yield
        give_back_room(db)
        empty_log(db)
    finally:
        keep_reserve(db, n_reserved)  # or each delete on a full disk would halve it


def give_back_room(db: Database) -> None:
    """Shrinks the file by its free pages."""
    if sqlite_file(db) is None:
        return
    while read_pragma(db, "auto_vacuum") and read_pragma(db, "freelist_count"):
        with db.writer.begin() as connection:
            for _ in range(_PAGES_PER_STEP):  # the driver stops the statement after one page
                connection.exec_driver_sql("PRAGMA incremental_vacuum(1)")
        time.sleep(PAUSE_SECONDS)


def empty_log(db: Database, n_tries: int = _CHECKPOINT_TRIES) -> bool:
    """Empty the log, which keeps deleted pages. Return False if a long read is in the way."""
    if (file := sqlite_file(db)) is None:
        return True
    # Writers wait while this does, so it is far less patient than the pool's connections.
    with closing(sqlite3.connect(file, timeout=_CHECKPOINT_SECONDS)) as connection:
        for _ in range(n_tries):
            with suppress(sqlite3.OperationalError):  # a full disk, which the caller may yet mend
                if not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    return True
            time.sleep(_CHECKPOINT_SECONDS)
    return False


def read_pragma(db: Database, pragma: str) -> int:
    with db.reader.connect() as connection:
        result = connection.exec_driver_sql(f"PRAGMA {pragma}")
        return int(result.scalar_one())


def sqlite_file(db: Database) -> Path | None:
    return Path(db.url.database or "") if db.url.get_backend_name() == "sqlite" else None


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
        file.with_suffix(_OWED).open("a").close()  # which keeps the time of an earlier note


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
    file.with_suffix(_BEGUN).touch()
    file.with_suffix(_OWED).unlink(missing_ok=True)
    with (
        suppress(sqlite3.OperationalError),  # a lock or a full disk, so the note stays
        closing(sqlite3.connect(file, timeout=_LOCK_WAIT_SECONDS)) as connection,
    ):
        connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
        connection.execute("VACUUM")
        if empty_log(db):
            file.with_suffix(_BEGUN).unlink(missing_ok=True)


def _age_of_notes(file: Path) -> float | None:
    for note in map(file.with_suffix, (_BEGUN, _OWED)):
        with suppress(FileNotFoundError):
            return time.time() - note.stat().st_mtime
    return None


def copy_sqlite(url: URL, target: Path) -> None:
    """`target` appears only when it is whole."""
    if url.get_backend_name() != "sqlite":
        raise Problem("invalid_request", "The database is Postgres: back it up with pg_dump.")
    source = Path(url.database or "")
    if not source.is_file():
        raise Problem("not_found", f"There is no database at {source}. Set SLDA_DATA_DIR.")
    if target.exists():
        raise Problem("conflict", f"{target} exists. Name a new file.")
    partial = target.absolute().with_name(f".{uuid.uuid4().hex}.part")
    try:
        with closing(sqlite3.connect(source, timeout=60)) as connection:
            connection.execute("PRAGMA auto_vacuum = INCREMENTAL")  # for the copy
            connection.execute("VACUUM INTO ?", [str(partial)])
        partial.replace(target)
    except (sqlite3.Error, OSError) as error:
        raise Problem("database_unavailable", f"{target} was not written: {error}.") from error
    finally:
        partial.unlink(missing_ok=True)
