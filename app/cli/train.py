"""`slda train`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from app.cli import options
from app.cli.display import print_topics
from app.cli.options import READING, TRAINING
from app.cli.terminal import connect, err, one_line, print_json, progress_bar, warn
from slda_client import Client, SldaError
from slda_client.replies import Corpus, Job

# A gateway would give up on one request that reads more than this, so a job reads it.
_BACKGROUND_BYTES = 10 * 2**20
_TABLE_WORDS = 10


def _training(help: str, *names: str) -> Any:
    return Option(*names, help=help, rich_help_panel=TRAINING)


def _reading(help: str) -> Any:
    return Option(help=help, rich_help_panel=READING)


def train(
    files: Annotated[list[Path], Argument(help="Files, folders, or - for stdin.")],
    topics: Annotated[int | None, Option("--topics", "-k", min=1, help="How many to find.")] = None,
    name: Annotated[str | None, Option(help="For the corpus and the model.")] = None,
    alias: Annotated[str | None, Option(help="Point this alias at the new model.")] = None,
    as_json: options.AsJson = False,
    seed_words: Annotated[
        list[str] | None, _training("NAME=word,word anchors a topic. Repeat it for more.")
    ] = None,
    base: Annotated[str | None, _training("Retrain this model, keeping its topics.")] = None,
    language: Annotated[str | None, _training("Such as de. By default it is detected.")] = None,
    stop_words: Annotated[list[str] | None, _training("One more to ignore.", "--stop-word")] = None,
    seed: Annotated[int | None, _training("The same seed gives the same model.")] = None,
    effort: Annotated[float | None, _training("Above 1: slower, and a closer fit.")] = None,
    method: Annotated[str | None, _training("collapsed, or the paper's vb.")] = None,
    spike_share: Annotated[float | None, _training("0 is plain LDA.")] = None,
    file_format: options.Format = None,
    text_columns: options.TextColumns = None,
    id_column: options.IdColumn = None,
    date_column: Annotated[str | None, _reading("A name, or none.")] = None,
    date_order: Annotated[str | None, _reading("dmy, mdy or ymd.")] = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    sheet: options.Sheet = None,
    header_row: options.HeaderRow = None,
    vocabulary: options.Vocabulary = None,
    split_words: Annotated[int | None, _reading("Cut texts into passages this long.")] = None,
    on_duplicate_id: Annotated[str | None, _reading("error, skip or replace.")] = None,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Upload files, train a model on them and print its topics."""
    if topics is None and base is None:
        raise BadParameter("say how many; 10 to 50 suit most corpora.", param_hint="--topics")
    reading = _given(
        name=name,
        format=file_format,
        text_columns=text_columns,
        id_column=id_column,
        date_column=date_column,
        date_order=date_order,
        encoding=encoding,
        delimiter=delimiter,
        sheet=sheet,
        header_row=header_row,
        vocabulary=vocabulary,
        split_words=split_words,
        on_duplicate_id=on_duplicate_id,
    )
    training = _given(
        seed=seed,
        effort=effort,
        method=method,
        spike_share=spike_share,
        base_model_id=base,
        seed_words=seed_words and [_seed_topic(text) for text in seed_words],
        preprocessing=_given(language=language, extra_stop_words=stop_words),
    )
    with connect(url, api_key) as client:
        if alias is not None:
            from app.models.aliases.service import check_alias_name  # slow to import

            check_alias_name(alias)
        corpus = _upload(client, files, reading)
        try:
            model = client.models.create(corpus.id, topics, **_given(name=corpus.name), **training)
        except SldaError:
            with suppress(SldaError):  # a refused command leaves nothing behind
                client.corpora.delete(corpus.id)
            raise
        _follow(client, model.job_id)
        model = client.models.get(model.id)
        table = client.models.topics(model.id, top_n=_TABLE_WORDS).items
        warn(model.warnings)
        if as_json:
            listed = [topic.model_dump(mode="json") for topic in table]
            print_json(model.model_dump(mode="json") | {"topics": listed})
        else:
            print_topics(table)
            print(f"\nModel: {model.id}")
        if alias:
            client.aliases.set(alias, model.id)
            err.print(f"The alias {one_line(alias)} now points to it.")


def _upload(client: Client, paths: list[Path], reading: dict[str, Any]) -> Corpus:
    from app.cli.files import as_files  # the readers are slow to import

    with as_files(paths) as files, progress_bar() as bar:
        size = sum(file.stat().st_size for file in files)
        task = bar.add_task("uploading", total=size)
        upload = client.corpora.upload(
            *files,
            background=size > _BACKGROUND_BYTES,
            on_sent=lambda n_bytes: bar.advance(task, n_bytes),
            **reading,
        )
    _follow(client, upload.job_id)
    corpus = client.corpora.get(upload.id)
    read_as = corpus.read_as or {}
    columns = ", ".join(read_as.get("text_columns", []))
    formats = ", ".join(dict.fromkeys(file["format"] for file in read_as.get("files", [])))
    how = f"as {formats}" + (f", with the text in: {columns}" if columns else "")
    err.print(one_line(f"Read {corpus.n_documents:,} documents {how}."))
    warn(corpus.warnings)
    return corpus


def _follow(client: Client, job_id: str | None) -> None:
    """Show the job's progress until it succeeds. Ctrl-C cancels it."""
    if job_id is None:
        return
    with progress_bar() as bar:
        task = bar.add_task("queued", total=1)

        def show(job: Job) -> None:
            bar.update(task, completed=job.progress, description=job.stage or job.status)

        try:
            client.jobs.wait(job_id, on_progress=show)
        except KeyboardInterrupt:
            client.jobs.cancel(job_id)
            raise


def _seed_topic(text: str) -> dict[str, Any]:
    name, _, listed = text.partition("=")
    words = [word.strip() for word in listed.split(",") if word.strip()]
    if not (name.strip() and words):
        raise BadParameter("write it as Billing=refund,invoice.", param_hint="--seed-words")
    return {"name": name.strip(), "words": words}


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
