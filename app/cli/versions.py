"""Commands that show a model's history, and move between its versions."""

from typing import Annotated

from typer import Argument, BadParameter, Option

from app.cli import options
from app.cli.terminal import connect, err, fail, one_line, print_json
from app.cli.uploading import follow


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
    """Take back the edit that made a version, and keep later ones. Prints the resulting version.

    An alias of the current version moves to it.
    """
    with connect(url, api_key) as client:
        aliased = None if model.startswith("mod_") else client.models.get(model)
        undone_id = aliased.id if aliased else model
        result = client.models.undo(undone_id)
        if result.status != "succeeded":
            follow(client, result.job_id)
        is_new = result.id > undone_id  # Ids sort by age.
        former_id = result.parent_model_id if is_new else undone_id
        err.print(f"Undone. To redo it, restore {former_id}.")
        if aliased and former_id == aliased.id:
            client.aliases.set(model, result.id, expected_model_id=aliased.id)
        elif aliased:  # Moving it would promote edits that nobody has promoted.
            err.print(f"The alias {model} stays where it was, since the result has later edits.")
        print(result.id)


def restore(
    model: options.ModelName, url: options.Url = None, api_key: options.ApiKey = None
) -> None:
    """Make a version the current one, to go back to it or to branch from it."""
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
