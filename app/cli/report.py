"""`slda report`."""

import os
from itertools import count
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from app.cli import options
from app.cli.findings import (
    Better,
    Controls,
    Decimal,
    Feedback,
    Level,
    NewFrom,
    Themes,
    TimeZone,
    WeightColumn,
    collection_of,
)
from app.cli.options import SERVICE, given
from app.cli.terminal import connect, err, explaining_failures, one_line, warn
from app.core.imports import lasting_imports

_KINDS = {".html": "html", ".htm": "html", ".xlsx": "xlsx"}
_CHOSEN = "Repeatable. By default the likeliest are chosen; none asks for none."


@options.reads_files()
def report(
    files: Annotated[
        list[Path] | None, Argument(help="Files, folders, or - for stdin.", show_default=False)
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="An .html or .xlsx file.", show_default="FILE-report.html"),
    ] = None,
    xlsx: Annotated[bool, Option("--xlsx", help="A workbook, with the tagged rows.")] = False,
    force: Annotated[bool, Option("--force", help="Replace the report if it exists.")] = False,
    compare: Annotated[list[str] | None, Option(help=f"A column of groups. {_CHOSEN}")] = None,
    score: Annotated[list[str] | None, Option(help=f"A column of numbers. {_CHOSEN}")] = None,
    better: Better = None,
    feedback: Feedback = None,
    level: Level = None,
    by: Annotated[
        str | None, Option(help="Such as week or month. By default it is chosen.")
    ] = None,
    weight_column: WeightColumn = None,
    control: Controls = None,
    decimal: Decimal = None,
    title: Annotated[str | None, Option(help="By default the file's name.")] = None,
    search: options.Search = None,
    where: options.Where = None,
    first: options.From = None,
    to: options.To = None,
    new_from: NewFrom = None,
    time_zone: TimeZone = None,
    topic: Annotated[list[int] | None, Option(help="List only this topic. Repeatable.")] = None,
    theme: Themes = None,
    sentiment: options.Sentiment = None,
    status: options.Statuses = None,
    unsure: options.Unsure = None,
    topics: Annotated[
        int | None,
        Option(
            "--topics",
            "-k",
            min=1,
            help="By default it is chosen.",
            rich_help_panel=options.TRAINING,
        ),
    ] = None,
    codebook: options.Codebook = None,
    codebook_sheet: options.CodebookSheet = None,
    label_column: options.LabelColumns = None,
    language: options.Language = None,
    embedding: options.Embedding = None,
    tags_per_row: options.TagsPerRow = None,
    *,
    reading: dict[str, Any],
    model: Annotated[
        str | None,
        Option("--model", "--batch", help="In place of files: its id.", rich_help_panel=SERVICE),
    ] = None,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Write a report of the complaints, praise and topics in files. It needs no service."""
    if bool(files) == bool(model):
        raise BadParameter("name files, or else a service's --model or --batch.")
    training = given(n_topics=topics, tags_per_row=tags_per_row)
    training |= given(preprocessing=language and {"language": language})
    training |= options.taught(embedding, label_column)
    if model and (reading or training or codebook):
        raise BadParameter("the options for reading and training are for files, not for --model.")
    destination = _destination(files or [], model, output, xlsx=xlsx, force=force)
    asked = given(compare=compare, score=score, weight_column=weight_column, control=control)
    asked |= given(decimal=decimal, title=title, format=_KINDS[destination.suffix.lower()])
    asked |= given(better=better, level=level, by=by, new_from=new_from, time_zone=time_zone)
    asked |= given(feedback=feedback, q=search, where=where, to=to, **{"from": first or None})
    asked |= given(topic=topic, theme=theme, sentiment=sentiment, status=status, unsure=unsure)
    if model:
        with connect(url, api_key) as client:
            warn(collection_of(client, model).download_report(model, destination, **asked))
    else:
        with explaining_failures():
            with lasting_imports():
                from app.cli.standalone import make_report, read_codebook

            if codebook:
                training["codebook"] = read_codebook(codebook, codebook_sheet)
            for sentence in make_report(files or [], destination, reading, training, asked):
                print(one_line(sentence))
    err.print(one_line(f"Saved {destination}."))


def _destination(
    files: list[Path], model: str | None, output: Path | None, *, xlsx: bool, force: bool
) -> Path:
    """Never one of `files`. A default name that is taken gets a number."""
    for file in files:
        if str(file) != "-" and not file.exists():
            raise BadParameter(f"there is no {file}. For a service's model, pass --model.")

    def is_input(path: Path) -> bool:
        return path.exists() and any(file.exists() and path.samefile(file) for file in files)

    if output is None:
        name = Path(model) if model else files[0] if str(files[0]) != "-" else Path("stdin")
        stem, suffix = f"{name.absolute().stem[:60]}-report", ".xlsx" if xlsx else ".html"
        paths = (Path(f"{stem}{f'-{n}' * (n > 1)}{suffix}") for n in count(1))
        output = next(path for path in paths if not path.exists() or (force and not is_input(path)))
    kind, fault = _KINDS.get(output.suffix.lower()), None
    if kind is None or (xlsx and kind != "xlsx"):
        fault = f"end its name in {'.xlsx' if xlsx else '.html or .xlsx'}."
    elif is_input(output):
        fault = "it is the file to be read."
    elif output.exists() and not force:
        fault = "it exists. Pass --force to replace it."
    elif not (output.parent.is_dir() and os.access(output.parent, os.W_OK)):
        fault = f"the folder {output.parent.absolute()} does not exist, or cannot be written to."
    if fault:
        raise BadParameter(fault, param_hint="--output")
    return output
