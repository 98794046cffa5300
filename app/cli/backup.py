"""`slda backup`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from app.cli.terminal import fail


def backup(file: Annotated[Path, Argument(help="The copy to make. It must not exist.")]) -> None:
    """Copy a SQLite database while the service runs. For Postgres, use pg_dump."""
    from app.core.errors import Problem
    from app.core.storage.backup import copy_sqlite
    from app.core.storage.database import database_url
    from app.server.startup import load_settings

    try:
        copy_sqlite(database_url(load_settings()), file)
    except Problem as problem:
        fail(problem.detail)
    print(f"Saved {file}.")
