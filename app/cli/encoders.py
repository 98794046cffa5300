"""`slda encoders`. These commands open the database themselves, as `slda keys` does."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from app.cli.local import database_context, print_table
from app.cli.options import AsJson
from app.cli.terminal import print_json, progress_bar

commands = typer.Typer(help="Store and list sentence encoders.", no_args_is_help=True)


@commands.command("add")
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


@commands.command("list")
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
            "sha256": record.id.sha256,
            "languages": record.languages,
        }
        for record in records
    ]
    stored = {record.id.name for record in records}
    unknown = dict.fromkeys(("bytes", "dimensions", "sha256", "languages"))
    items += [
        {"name": name, "allowed": True, "stored": False, **unknown}
        for name in allowed
        if name not in stored
    ]
    if as_json:
        print_json({"items": items})
    elif not items:
        print("No encoder is stored or allowed. See SLDA_EMBEDDINGS.")
    else:
        print_table([{key: _cell(value) for key, value in item.items()} for item in items])


def _cell(value: object) -> str | None:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ",".join(value)
    return None if value is None else str(value)
