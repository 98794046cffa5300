"""`slda append`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from app.cli import options
from app.cli.terminal import account_for_files, connect, err, fail, warn
from app.cli.uploading import send_files
from slda_client import Client


@options.reads_files(without=("split_words", "on_repeated_row"))
def append(
    model: options.ModelName,
    files: Annotated[list[Path], Argument(help="Files, folders, or - for stdin.")],
    on_repeated_row: Annotated[
        str, Option(help="auto, skip, replace, add_unclear, add or error.")
    ] = "auto",
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would happen.")] = False,
    *,
    reading: dict[str, Any],
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Add rows to a model's corpus, and tag them with its topics."""
    with connect(url, api_key) as client:
        found = client.models.get(model)
        if found.corpus_id is None:
            fail("This model was imported, so it has no corpus to add to.")
        fields = reading | {"append_to": found.corpus_id, "on_repeated_row": on_repeated_row}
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
        client.models.find(found.id, limit=1)  # It answers once every row is tagged.
        err.print(f"To see what changed: slda new-subjects {found.id}")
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
