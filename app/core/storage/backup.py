"""A consistent copy of a SQLite database that is in use."""

import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL

from app.core.errors import Problem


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
