"""Commands that show a model's history, and move between its versions."""

from typing import Annotated

from typer import Argument, BadParameter, Option

from app.cli import options
from app.cli.terminal import connect, err, fail, one_line, print_json


def history(
    model: options.ModelName,
    as_json: options.AsJson = False,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """List the edits that led to a model, each with the version that it made."""
    with connect(url, api_key) as client:
        reply = client.models.history(model)
        if as_json:
            print_json(reply.model_dump(mode="json"))
            return
        if not reply.items:
            err.print("The model has not been edited.")
        for step in reply.items:
            version = step.model_id if step.available else "(not kept)"
            print(f"{step.created_at:%Y-%m-%d %H:%M}\t{version}\t{one_line(step.description)}")


def undo(model: options.ModelName, url: options.Url = None, api_key: options.ApiKey = None) -> None:
    """Go back to the version before the last edit, and print its id. An alias moves with it."""
    with connect(url, api_key) as client:
        undone = client.models.get(model)
        parent = client.models.undo(undone.id)
        if model != undone.id:
            client.aliases.set(model, parent.id, expected_model_id=undone.id)
        err.print(one_line(f"Undone: {undone.last_edit} To redo it, restore {undone.id}."))
        print(parent.id)


def restore(
    model: options.ModelName, url: options.Url = None, api_key: options.ApiKey = None
) -> None:
    """Make a version the one that stands for its model in lists and pages."""
    with connect(url, api_key) as client:
        print(client.models.restore(model).id)


def alias(
    name: Annotated[str, Argument(help="Such as production.")],
    model: Annotated[str | None, Argument(help="The version to promote.")] = None,
    roll_back: Annotated[
        bool, Option("--roll-back", help="Point it to where it pointed before.")
    ] = False,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Point an alias to a model, or roll it back. Prints the id that it then points to."""
    if roll_back and model:
        raise BadParameter("give a model or --roll-back, not both.")
    with connect(url, api_key) as client:
        found = client.aliases.set(name, model) if model else client.aliases.get(name)
        if roll_back:
            if found.previous_model_id is None:
                fail(f"The alias {name} has pointed to no other model.")
            found = client.aliases.set(
                name, found.previous_model_id, expected_model_id=found.model_id
            )
        print(found.model_id)
