"""Keeps a process away from a schema that is newer than its own."""

from pathlib import Path

from sqlalchemy import Connection, inspect
from sqlalchemy.exc import SQLAlchemyError

_PACKAGE = Path(__file__).parents[2]
_IN_WHEEL, _IN_CHECKOUT = _PACKAGE / "_migrations", _PACKAGE.parent / "migrations"
MIGRATIONS = _IN_WHEEL if _IN_WHEEL.is_dir() else _IN_CHECKOUT

# A file's name starts with its revision, which spares each job's process the import of Alembic.
_KNOWN = {file.name.partition("_")[0] for file in MIGRATIONS.glob("versions/[0-9]*.py")}
OWN_REVISION = max(_KNOWN)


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
