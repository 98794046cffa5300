"""Commands for whoever runs the service. They open the database themselves, so they need no key.

Each imports what it needs, so that `slda --help` is quick.
"""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from app.cli.options import AsJson
from app.cli.terminal import explaining_failures, print_json, progress_bar
from app.core.imports import lasting_imports
from app.http.access import KeyScope

if TYPE_CHECKING:
    from app.core.context import Context
    from app.server.keys.service import ApiKey

keys_commands = typer.Typer(help="Make, list and revoke API keys.", no_args_is_help=True)

_FIRST_KEY = (
    "This is the first key, so every request needs one from now on, from this machine too. "
    "The pages ask for it, and the commands read SLDA_API_KEY."
)

encoder_commands = typer.Typer(help="Store and list sentence encoders.", no_args_is_help=True)

commands = typer.Typer()
commands.add_typer(keys_commands, name="keys")
commands.add_typer(encoder_commands, name="encoders")


@contextmanager
def database_context() -> Iterator["Context"]:
    from app.server.startup import load_settings, open_database

    with open_database(load_settings()) as context:
        yield context


def _print_items(items: list[dict[str, Any]], as_json: bool, if_none: str) -> None:
    """A table that cuts nothing short, since its cells are ids and hashes."""
    if as_json or not items:
        print(json.dumps({"items": items}) if as_json else if_none)
        return
    rows = [list(items[0]), *(list(map(_cell, item.values())) for item in items)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


@keys_commands.command("create")
def create_key(
    name: Annotated[str, Option(help="Who or what will use it.")] = "unnamed",
    scope: Annotated[
        KeyScope,
        Option(help="infer cannot read stored documents, read can, and write can do everything."),
    ] = KeyScope.WRITE,
    workspace: Annotated[
        str, Option(help="The key sees nothing outside it. A new name starts an empty workspace.")
    ] = "default",
    as_json: AsJson = False,
) -> None:
    """Make a key and print it. It is stored hashed, so it cannot be shown again."""
    from app.server.keys import service
    from app.server.startup import describe_database

    if not (name.strip() and name.isprintable() and len(name) <= 200):
        raise typer.BadParameter("give 1 to 200 printable characters.", param_hint="--name")
    workspace = workspace.strip().lower()
    if not service.WORKSPACE_NAME.fullmatch(workspace):
        raise typer.BadParameter(
            "give up to 63 ASCII letters, digits, dots, hyphens and underscores, "
            "starting with a letter or a digit.",
            param_hint="--workspace",
        )
    with database_context() as context:
        closes = context.settings.auth is None and not service.has_keys(context.db)
        key, secret = service.create_key(context.db, name, scope, workspace)
    if closes:
        time.sleep(service.TRUST_SECONDS)  # after which every replica asks for keys
        print(_FIRST_KEY, file=sys.stderr)
    if as_json:
        print_json(_fields(key) | {"key": secret})
        return
    where = describe_database(context.settings)
    made = f"Made {key.id} with the scope {scope}, for the workspace {workspace}, in {where}."
    print(f"{made} It is shown once:", file=sys.stderr)
    print(secret)


@keys_commands.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List the keys of all workspaces, revoked ones too."""
    from app.server.keys import service

    with database_context() as context:
        keys = [_fields(key) for key in service.list_keys(context.db)]
    _print_items(keys, as_json, "There are no keys. Make one with `slda keys create`.")


@keys_commands.command("revoke")
def revoke_key(key: Annotated[str, Argument(help="Its id, its name or the key itself.")]) -> None:
    """Revoke a key. Once this returns, no replica accepts it."""
    from app.server.keys import service

    with database_context() as context:
        revoked = service.revoke_key(context.db, key)
    time.sleep(service.TRUST_SECONDS)
    print(f"Revoked {revoked.id} ({revoked.name}).")


def _fields(key: "ApiKey") -> dict[str, str | None]:
    return {
        "id": key.id,
        "name": key.name,
        "scope": key.scopes[-1],
        "workspace": key.workspace,
        "created_at": _time(key.created_at),
        "revoked_at": _time(key.revoked_at),
    }


def _time(moment: datetime | None) -> str | None:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}" if moment else None


@encoder_commands.command("add")
def add_encoder(
    name: Annotated[
        str | None,
        Argument(help="A hub name or a folder.", show_default="the first of SLDA_EMBEDDINGS"),
    ] = None,
    copy: Annotated[
        Path | None,
        Option("--from", help="Read its files from this folder, with no network."),
    ] = None,
) -> None:
    """Store an encoder in the database, so that no training or import has to download it."""
    from app.core.settings import checked_encoder
    from app.encoders import store
    from app.encoders.sources import open_source

    with database_context() as context:
        entry = name or next(iter(context.settings.embeddings), "")
        if name and copy is None and Path(name).is_dir():
            entry = str(Path(name).absolute())
        try:
            checked_encoder(entry)
        except ValueError as error:
            raise typer.BadParameter(f"it {error}.", param_hint="NAME") from error
        with progress_bar() as bar:
            task = bar.add_task("downloading", total=1)
            id = store.add_encoder(
                context, open_source(entry, copy), lambda done: bar.update(task, completed=done)
            ).id
    print(f"Stored {id.name}, with {id.dimensions} dimensions and the SHA-256 {id.sha256}.")


@encoder_commands.command("list")
def list_encoders(as_json: AsJson = False) -> None:
    """List the encoders that are stored, and those that are allowed."""
    from app.core.settings import encoder_name
    from app.encoders.store import list_records

    with database_context() as context:
        allowed = [encoder_name(entry) for entry in context.settings.embeddings]
        records = list_records(context.db)
    items: list[dict[str, Any]] = [
        {
            "name": record.id.name,
            "allowed": record.id.name in allowed,
            "stored": True,
            "bytes": sum(record.sizes.values()),
            "dimensions": record.id.dimensions,
            "arithmetic": "int8" if record.recipe.int8 else "float32",
            "sha256": record.id.sha256,
            "languages": record.languages,
        }
        for record in records
    ]
    stored = {record.id.name for record in records}
    unknown = dict.fromkeys(("bytes", "dimensions", "arithmetic", "sha256", "languages"))
    items += [
        {"name": name, "allowed": True, "stored": False, **unknown}
        for name in allowed
        if name not in stored
    ]
    _print_items(items, as_json, "No encoder is stored or allowed. See SLDA_EMBEDDINGS.")


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (",".join(value) if isinstance(value, list) else str(value or "")) or "-"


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
    from app.core.storage.database import database_url
    from app.core.storage.disk import copy_sqlite
    from app.server.startup import load_settings

    with explaining_failures():
        copy_sqlite(database_url(load_settings()), file)
    print(f"Saved {file}.")
