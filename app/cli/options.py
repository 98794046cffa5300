"""Arguments and options that several client commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

SERVICE, READING, TRAINING = "The service", "Reading the files", "Training"

Url = Annotated[
    str | None,
    Option(envvar="SLDA_URL", show_default="http://127.0.0.1:8000", rich_help_panel=SERVICE),
]
ApiKey = Annotated[str | None, Option(envvar="SLDA_API_KEY", rich_help_panel=SERVICE)]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
ModelName = Annotated[str, Argument(help="A model's id or an alias.")]
InputFile = Annotated[
    Path, Argument(help="A file in any format that uploads take, a folder, or - for stdin.")
]

Format = Annotated[
    str | None,
    Option("--format", help="Such as csv, lines or text (one document).", rich_help_panel=READING),
]
Encoding = Annotated[str | None, Option(help="Such as windows-1252.", rich_help_panel=READING)]
Delimiter = Annotated[str | None, Option(help="One character, or tab.", rich_help_panel=READING)]
Sheet = Annotated[str | None, Option(help="A name, or a number from 1.", rich_help_panel=READING)]
HeaderRow = Annotated[int | None, Option(help="From 1; 0 for none.", rich_help_panel=READING)]
HeaderRows = Annotated[int | None, Option(help="Of a stacked header.", rich_help_panel=READING)]
SplitAnswers = Annotated[
    bool | None,
    Option("--split-answers/--join-answers", help="A document for each.", rich_help_panel=READING),
]
StripHtml = Annotated[
    bool | None, Option("--strip-html/--keep-html", help="In cells.", rich_help_panel=READING)
]
TextColumns = Annotated[
    list[str] | None,
    Option("--text-column", help="Repeat it to join several.", rich_help_panel=READING),
]
IdColumn = Annotated[str | None, Option(help="A name, or none.", rich_help_panel=READING)]
DateColumn = Annotated[str | None, Option(help="A name, or none.", rich_help_panel=READING)]
DateOrder = Annotated[str | None, Option(help="dmy, mdy or ymd.", rich_help_panel=READING)]
OnDuplicateId = Annotated[
    str | None, Option(help="error, skip or replace.", rich_help_panel=READING)
]
Vocabulary = Annotated[
    Path | None, Option(help="The words of a file of counts.", rich_help_panel=READING)
]
