"""Arguments and options that several client commands take."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from app.cli.terminal import connect

SERVICE, READING, TRAINING = "The service", "Reading the files", "Training"

Url = Annotated[
    str | None,
    Option(envvar="SLDA_URL", show_default="http://127.0.0.1:8000", rich_help_panel=SERVICE),
]
ApiKey = Annotated[str | None, Option(envvar="SLDA_API_KEY", rich_help_panel=SERVICE)]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
ModelName = Annotated[str, Argument(help="A model's id or an alias.")]
ModelOrFile = Annotated[
    str, Argument(help="A model's id or an alias. Or its .slda file, which needs no service.")
]
Encoder = Annotated[
    str | None, Option(help="For a model's file: its encoder's folder, or name on the hub.")
]
InputFile = Annotated[
    Path, Argument(help="A file in any format that uploads take, a folder, or - for stdin.")
]
Search = Annotated[str | None, Option(help="Only rows with these words.")]
Topics = Annotated[list[int] | None, Option(help="Only rows of this topic. Repeatable.")]
Sentiment = Annotated[
    str | None, Option(help="Only tags of this tone: positive, negative, neutral or mixed.")
]
Statuses = Annotated[
    list[str] | None, Option(help="Only rows of this status, such as off_topic. Repeatable.")
]
Where = Annotated[list[str] | None, Option(help="Only rows with COLUMN:VALUE. Repeatable.")]
From = Annotated[str | None, Option("--from", help="A day, or a period such as 2024-03.")]
To = Annotated[str | None, Option(help="Likewise, and included.")]
MovedSince = Annotated[
    str | None, Option(help="A version's id: only the rows whose tags differ from its tags.")
]
Unsure = Annotated[bool | None, Option("--unsure/--sure", help="Only rows with such a tag.")]


def training(help: str, *names: str) -> Any:
    return Option(*names, help=help, rich_help_panel=TRAINING)


Codebook = Annotated[
    Path | None,
    Option(
        help="A sheet of your own codes, or a text with one on each line. They become topics.",
        rich_help_panel=TRAINING,
        exists=True,
        dir_okay=False,
    ),
]
CodebookSheet = Annotated[str | None, training("The workbook's sheet that has them.")]
LabelColumns = Annotated[
    list[str] | None,
    training("A column in which some rows have labels. Repeat it for more columns."),
]
Language = Annotated[str | None, training("Such as de. By default it is detected.")]
Embedding = Annotated[
    str | None, training("A sentence encoder's name, auto (the default), or none for words only.")
]
TagsPerRow = Annotated[str | None, training("auto (the default), one or several.")]


def taught(embedding: str | None, label_column: list[str] | None) -> dict[str, Any]:
    """The fields of a training in which null has a meaning."""
    fields: dict[str, Any] = {}
    if embedding:
        fields["embedding"] = None if embedding.lower() == "none" else embedding
    if label_column:
        first, *more = label_column
        fields["label_column"] = label_column if more else first or None  # "" drops the base's
    return fields


Command = Callable[..., None]


def _reading(kind: Any, help: str, *flags: str) -> Any:
    return Annotated[kind | None, Option(*flags, help=help, rich_help_panel=READING)]


# By the upload field that each sets.
_READING = {
    "format": _reading(str, "Such as csv, lines or text (one document)."),
    "text_columns": _reading(list[str], "Repeat it to join several.", "--text-column"),
    "id_column": _reading(str, "A name, or none."),
    "date_column": _reading(str, "A name, or none."),
    "date_order": _reading(str, "dmy, mdy or ymd."),
    "encoding": _reading(str, "Such as windows-1252."),
    "delimiter": _reading(str, "One character, or tab."),
    "sheet": _reading(str, "A name, or a number from 1."),
    "header_row": _reading(int, "From 1; 0 for none."),
    "header_rows": _reading(int, "Of a stacked header."),
    "split_answers": _reading(bool, "A document for each.", "--split-answers/--join-answers"),
    "strip_html": _reading(bool, "In cells.", "--strip-html/--keep-html"),
    "vocabulary": _reading(Path, "The words of a file of counts."),
    "split_words": _reading(int, "Cut texts into passages this long."),
    "on_duplicate_id": _reading(str, "auto, add (under a new id), replace, skip or error."),
    "on_repeated_row": _reading(str, "auto, skip, replace, add_unclear, add or error."),
}


def reads_files(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Put the reading options in place of a command's `reading`, which gets those given."""
    added = [_optional(name, kind) for name, kind in _READING.items() if name not in without]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**values: Any) -> None:
            reading = {each.name: values.pop(each.name) for each in added}
            command(**values, reading=given(**reading))

        own = signature(command).parameters.values()
        return taking(
            run, [p for each in own for p in (added if each.name == "reading" else [each])]
        )

    return decorate


def connected(command: Command) -> Command:
    """Take --url and --api-key, and pass the command a client as its first argument."""

    @wraps(command)
    def run(url: str | None, api_key: str | None, **values: Any) -> None:
        with connect(url, api_key) as client:
            command(client, **values)

    _, *own = signature(command).parameters.values()
    return taking(run, [*own, _optional("url", Url), _optional("api_key", ApiKey)])


def _optional(name: str, kind: Any) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind)


def taking(command: Command, parameters: list[Parameter]) -> Command:
    """Declare the parameters that Typer is to find on a command that takes `**values`."""
    vars(command)["__signature__"] = Signature(parameters)
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
