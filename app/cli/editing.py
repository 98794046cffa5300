"""Commands that edit a model and move between its versions.

Each edit prints the new version's id, for the next command to take.
"""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Annotated, Any, Literal

import typer
from typer import Argument, BadParameter, Option

from app.cli import options
from app.cli.options import given
from app.cli.terminal import err, fail, one_line, print_json
from app.cli.uploading import follow
from slda_client import Client

commands = typer.Typer(
    help="Correct a model's topics. Each edit makes a new version.", no_args_is_help=True
)

Edit = dict[str, Any]
Topic = Annotated[int, Argument(min=0, help="A topic's number.")]
Ids = Annotated[list[str], Argument(help="The rows' ids.")]
Sentiment = Literal["positive", "negative", "neutral", "mixed"]
Word = Annotated[str, Argument(help="In any of its forms.")]


@options.connected
def _send(
    client: Client,
    edit: Edit,
    model: options.ModelName,
    alias: Annotated[str | None, Option(help="Point this alias to the new version.")] = None,
    corpus: Annotated[
        str | None, Option(help="The id of a corpus, for a model that has none.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    if alias is not None:
        from app.models.aliases import check_alias_name  # slow to import

        check_alias_name(alias)
    queued = client.models.edit(model, [edit], corpus_id=corpus)
    follow(client, queued.job_id)
    made = client.models.get(queued.id)
    err.print(one_line(made.last_edit or ""))
    if as_json:
        print_json(made.model_dump(mode="json"))
    else:
        print(made.id)
    if alias is not None:
        client.aliases.set(alias, made.id)
        err.print(f"The alias {alias} now points to it.")


def _command(make_edit: Callable[..., Edit]) -> None:
    """Add a command that sends the edit which `make_edit` returns, with the options of `_send`."""
    own = signature(make_edit).parameters
    _, model, *shared = signature(_send).parameters.values()

    @wraps(make_edit)
    def run(**values: Any) -> None:
        _send(edit=make_edit(**{name: values.pop(name) for name in own}), **values)

    commands.command()(options.taking(run, [model, *own.values(), *shared]))


@_command
def merge(
    topics: Annotated[list[int], Argument(min=0, help="Two or more. The first takes the others.")],
    name: Annotated[str | None, Option(help="By default, the first topic's.")] = None,
) -> Edit:
    """Make one topic of several."""
    if len(topics) < 2:
        raise BadParameter("name two topics or more.", param_hint="TOPICS")
    return given(op="merge", topics=topics, name=name)


@_command
def split(
    topic: Topic,
    parts: Annotated[int, Option(min=2, help="The largest keeps the topic's number.")] = 2,
) -> Edit:
    """Make several topics of one."""
    return given(op="split", topic=topic, n_parts=parts)


@_command
def dissolve(topic: Topic) -> Edit:
    """Give a topic's rows to the other topics."""
    return given(op="dissolve", topic=topic)


@_command
def add_word(word: Word, topic: Topic) -> Edit:
    """Make a word one of a topic's first."""
    return given(op="add_word", word=word, topic=topic)


@_command
def remove_word(
    word: Word,
    topic: Annotated[int | None, Argument(min=0, help="By default, every topic.")] = None,
) -> Edit:
    """Take a word out of a topic."""
    return given(op="remove_word", word=word, topic=topic)


@_command
def assign(topic: Topic, ids: Ids) -> Edit:
    """Make a topic the only tag of rows. The model learns from them."""
    return given(op="assign", topic=topic, document_ids=ids)


@_command
def tag(topic: Topic, ids: Ids) -> Edit:
    """Give rows a tag, or confirm it, and leave their others."""
    return given(op="tag", topic=topic, document_ids=ids)


@_command
def untag(topic: Topic, ids: Ids) -> Edit:
    """Take a tag from rows, and leave their others."""
    return given(op="untag", topic=topic, document_ids=ids)


@_command
def set_sentiment(
    topic: Topic, sentiment: Annotated[Sentiment, Argument(help="The tone.")], ids: Ids
) -> Edit:
    """Set the tone of a tag in rows."""
    return given(op="set_sentiment", topic=topic, document_ids=ids, sentiment=sentiment)


@_command
def add_topic(
    name: Annotated[str | None, Argument(help="By default, a phrase from its rows.")] = None,
    ids: Annotated[list[str] | None, Option("--id", help="A row of it. Repeatable.")] = None,
    examples: Annotated[list[str] | None, Option("--example", help="A text. Repeatable.")] = None,
    words: Annotated[list[str] | None, Option("--word", help="A word of it. Repeatable.")] = None,
    ids_from: Annotated[str | None, Option(help="The rows' corpus, if not the model's.")] = None,
) -> Edit:
    """Add a topic from rows, examples or words."""
    if not (ids or examples or words):
        raise BadParameter("give --id, --example or --word.")
    return given(
        op="add_topic",
        name=name,
        document_ids=ids,
        corpus_id=ids_from,
        examples=examples,
        words=words,
    )


@options.connected
def history(client: Client, model: options.ModelName, as_json: options.AsJson = False) -> None:
    """List the edits that led to a model, each with the version that it made."""
    reply = client.models.history(model)
    if as_json:
        print_json(reply.model_dump(mode="json"))
        return
    if not reply.items:
        err.print("The model has not been edited.")
    for step in reply.items:
        version = step.model_id if step.available else "(not kept)"
        print(f"{step.created_at:%Y-%m-%d %H:%M}\t{version}\t{one_line(step.description)}")


@options.connected
def undo(client: Client, model: options.ModelName) -> None:
    """Take back the edit that made a version, and keep later ones. Prints the resulting version.

    An alias of the current version moves to it.
    """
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


@options.connected
def restore(client: Client, model: options.ModelName) -> None:
    """Make a version the current one, to go back to it or to branch from it."""
    print(client.models.restore(model).id)


@options.connected
def alias(
    client: Client,
    name: Annotated[str, Argument(help="Such as production.")],
    model: Annotated[str | None, Argument(help="The version to promote.")] = None,
    roll_back: Annotated[
        bool, Option("--roll-back", help="Point it to where it pointed before.")
    ] = False,
) -> None:
    """Point an alias to a model, or roll it back. Prints the id that it then points to."""
    if roll_back and model:
        raise BadParameter("give a model or --roll-back, not both.")
    found = client.aliases.set(name, model) if model else client.aliases.get(name)
    if roll_back:
        if found.previous_model_id is None:
            fail(f"The alias {name} has pointed to no other model.")
        found = client.aliases.set(name, found.previous_model_id, expected_model_id=found.model_id)
    print(found.model_id)
