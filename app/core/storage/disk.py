"""SQLite's files: room to delete in when the disk is full, and giving room back.

A delete is a write, and needs room in the log. So a file beside the database holds some back.
"""

import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from app.core.storage.database import Database

# SQLite's lock is not fair: back-to-back transactions would keep other writers out.
PAUSE_SECONDS = 0.02

_RESERVE_BYTES = 64 * 2**20
_BLOCK_BYTES = 2**20
_PAGES_PER_STEP = 500
_CHECKPOINT_SECONDS, _CHECKPOINT_TRIES = 0.25, 6


def keep_reserve(db: Database, at_least: int = 0) -> None:
    """Grows the reserve with the database, but never to more than half of the room left."""
    if (file := sqlite_file(db)) is None:
        return
    with suppress(OSError), _reserve(file).open("ab", buffering=0) as reserve:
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
        n_reserved = _reserve(file).stat().st_size
        _reserve(file).unlink()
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


def _reserve(file: Path) -> Path:
    return file.with_suffix(".reserve")
