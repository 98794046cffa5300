"""`slda backup`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from app.cli.terminal import fail


def backup(file: Annotated[Path, Argument(help="The copy to make. It must not exist.")]) -> None:
    """Copy a SQLite database while the service runs. For Postgres, use pg_dump."""
    from app.errors import Problem
    from app.server.startup import load_settings
    from app.storage.backup import copy_sqlite
    from app.storage.database import database_url

    try:
        copy_sqlite(database_url(load_settings()), file)
    except Problem as problem:
        fail(problem.detail)
    print(f"Saved {file}.")
