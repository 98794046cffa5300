"""`slda append`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from app.cli import options
from app.cli.terminal import account_for_files, connect, fail, warn
from app.cli.uploading import follow, given, send_files
from slda_client import Client


def append(
    model: options.ModelName,
    files: Annotated[list[Path], Argument(help="Files, folders, or - for stdin.")],
    on_repeated_row: Annotated[
        str, Option(help="error, skip or add: for rows without ids that are already there.")
    ] = "error",
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would happen.")] = False,
    on_duplicate_id: options.OnDuplicateId = None,
    file_format: options.Format = None,
    text_columns: options.TextColumns = None,
    id_column: options.IdColumn = None,
    date_column: options.DateColumn = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    sheet: options.Sheet = None,
    header_row: options.HeaderRow = None,
    header_rows: options.HeaderRows = None,
    split_answers: options.SplitAnswers = None,
    strip_html: options.StripHtml = None,
    vocabulary: options.Vocabulary = None,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Add rows to a model's corpus, and tag them with its topics."""
    with connect(url, api_key) as client:
        found = client.models.get(model)
        if found.corpus_id is None:
            fail("This model was imported, so it has no corpus to add to.")
        fields = given(
            append_to=found.corpus_id,
            on_repeated_row=on_repeated_row,
            on_duplicate_id=on_duplicate_id,
            format=file_format,
            text_columns=text_columns,
            id_column=id_column,
            date_column=date_column,
            date_order=date_order,
            encoding=encoding,
            delimiter=delimiter,
            sheet=sheet,
            header_row=header_row,
            header_rows=header_rows,
            split_answers=split_answers,
            strip_html=strip_html,
            vocabulary=vocabulary,
        )
        if dry_run:
            _try(client, files, fields)
            return
        before = client.corpora.get(found.corpus_id)
        upload = send_files(client, files, fields)
        after = client.corpora.get(found.corpus_id)
        if upload.n_added is None:  # a job, which leaves its report only with the corpus
            account_for_files(after.last_read_as or {})
            warn(warning for warning in after.warnings if warning not in before.warnings)
        else:
            account_for_files(upload.read_as or {})
            warn(upload.warnings)
        follow(client, client.batches.create(found.id, after.id).job_id)
        print(f"Rows before: {before.n_documents:,}. Now, all tagged: {after.n_documents:,}.")


def _try(client: Client, paths: list[Path], fields: dict[str, Any]) -> None:
    from app.cli.files import as_files  # the readers are slow to import

    with as_files(paths) as files:
        tried = client.corpora.dry_run(*files, **fields)
    account_for_files(tried.read_as)
    warn(tried.warnings)
    print(
        f"Would add {tried.n_documents:,}, skip {tried.n_skipped:,} and replace "
        f"{tried.n_replaced:,}, of which {tried.n_redated:,} with another date."
    )
