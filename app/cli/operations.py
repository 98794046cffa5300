"""Commands that run the service. Each imports what it needs, so that `slda --help` is quick."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from app.cli import encoders, keys
from app.cli.terminal import explaining_failures
from app.core.imports import lasting_imports

commands = typer.Typer()
commands.add_typer(keys.commands, name="keys")
commands.add_typer(encoders.commands, name="encoders")


@commands.command()
def serve(
    host: Annotated[
        str | None,
        Option(help="Beyond loopback, requests need an API key.", show_default="127.0.0.1"),
    ] = None,
    port: Annotated[int | None, Option(help="0 picks a free one.", show_default="8000")] = None,
    workers: Annotated[
        int | None, Option(help="The number of API processes.", show_default="1")
    ] = None,
    no_worker: Annotated[
        bool, Option("--no-worker", help="Run no jobs here; leave them to `slda worker`.")
    ] = False,
    demo: Annotated[
        bool, Option("--demo", help="Train the example corpus if the database is empty.")
    ] = False,
    root_path: Annotated[
        str | None, Option(help="The path prefix that a gateway strips, such as /topics.")
    ] = None,
) -> None:
    """Migrate, then run the API and a training worker."""
    with lasting_imports():
        from app.server import running, startup

    settings = startup.load_settings(host=host, port=port, workers=workers, root_path=root_path)
    running.serve(settings, with_worker=not no_worker, with_demo=demo)


@commands.command()
def worker() -> None:
    """Run one more worker, which takes one job at a time."""
    with lasting_imports():
        from app.server import running, startup

    running.work(startup.load_settings())


@commands.command()
def migrate() -> None:
    """Create the database's tables, or bring them up to date."""
    from app.server import startup

    settings = startup.load_settings()
    with startup.open_database(settings):
        print(f"The database at {startup.describe_database(settings)} is up to date.")


@commands.command()
def backup(file: Annotated[Path, Argument(help="The copy to make. It must not exist.")]) -> None:
    """Copy a SQLite database while the service runs. For Postgres, use pg_dump."""
    from app.core.storage.backup import copy_sqlite
    from app.core.storage.database import database_url
    from app.server.startup import load_settings

    with explaining_failures():
        copy_sqlite(database_url(load_settings()), file)
    print(f"Saved {file}.")
