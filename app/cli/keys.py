"""`slda keys`. These commands open the database themselves, so the first key needs no key."""

import sys
import time
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from app.cli.local import database_context, print_table
from app.cli.options import AsJson
from app.cli.terminal import print_json
from app.http.access import KeyScope

if TYPE_CHECKING:
    from app.server.keys.tables import ApiKey

commands = typer.Typer(help="Make, list and revoke API keys.", no_args_is_help=True)

_FIRST_KEY = (
    "This is the first key, so every request needs one from now on, from this machine too. "
    "The pages ask for it, and the commands read SLDA_API_KEY."
)


@commands.command("create")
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


@commands.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List the keys of all workspaces, revoked ones too."""
    from app.server.keys import service

    with database_context() as context:
        keys = [_fields(key) for key in service.list_keys(context.db)]
    if as_json:
        print_json({"items": keys})
    elif not keys:
        print("There are no keys. Make one with `slda keys create`.")
    else:
        print_table(keys)


@commands.command("revoke")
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
