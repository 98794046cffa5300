"""The `slda` command."""

from importlib.metadata import version
from typing import Annotated

import typer

from app.cli import (
    editing,
    findings,
    inference,
    models,
    operations,
    report,
    rows,
    uploading,
    watches,
)

cli = typer.Typer(
    help="Train sparse topic models, serve them, and label words as slab or spike.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
cli.command()(report.report)
cli.add_typer(operations.commands)
for command in (
    uploading.train,
    uploading.append,
    models.topics,
    inference.infer,
    inference.labels,
    rows.find,
    findings.priorities,
    findings.new_subjects,
    findings.compare,
    findings.impact,
    watches.watch,
    watches.watches,
    watches.unwatch,
    watches.alerts,
    watches.alert,
    models.rename,
    models.themes,
    editing.history,
    editing.undo,
    editing.restore,
    editing.alias,
    models.download,
    models.models,
    rows.erase,
):
    cli.command(rich_help_panel="Clients of a running service")(command)
cli.add_typer(editing.commands, name="edit", rich_help_panel="Clients of a running service")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"slda {version('slda')}")
        raise typer.Exit


@cli.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    pass


def main() -> None:
    cli()
