"""`slda train` and `slda append`, which send files and follow the jobs that result."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from app.cli import options
from app.cli.display import print_agreement, print_topics
from app.cli.options import given
from app.cli.options import training as _training
from app.cli.terminal import (
    account_for_files,
    err,
    fail,
    one_line,
    print_json,
    progress_bar,
    tell_reading,
    warn,
)
from slda_client import Client, SldaError
from slda_client.replies import Corpus, Job, Upload

_TABLE_WORDS = 10

# A gateway would give up on one request that reads more than this, so a job reads it.
_BACKGROUND_BYTES = 10 * 2**20


@options.reads_files()
@options.connected
def train(
    client: Client,
    files: Annotated[list[Path], Argument(help="Files, folders, or - for stdin.")],
    topics: Annotated[
        int | None,
        Option("--topics", "-k", min=1, help="How many to find. By default it is chosen."),
    ] = None,
    name: Annotated[str | None, Option(help="For the corpus and the model.")] = None,
    alias: Annotated[str | None, Option(help="Point this alias at the new model.")] = None,
    as_json: options.AsJson = False,
    codebook: options.Codebook = None,
    codebook_sheet: options.CodebookSheet = None,
    label_column: options.LabelColumns = None,
    seed_words: Annotated[
        list[str] | None, _training("NAME=word,word anchors a topic. Repeat it for more.")
    ] = None,
    base: Annotated[str | None, _training("Retrain this model, keeping its topics.")] = None,
    language: options.Language = None,
    stop_words: Annotated[list[str] | None, _training("One more to ignore.", "--stop-word")] = None,
    keep_phrases: Annotated[
        list[str] | None, _training("A phrase to count as one word.", "--keep-phrase")
    ] = None,
    synonyms: Annotated[
        list[str] | None, _training("WORD=other,other counts them all as WORD.", "--synonyms")
    ] = None,
    no_stem: Annotated[
        list[str] | None, _training("A word to keep apart from others of its stem.", "--no-stem")
    ] = None,
    drop_inherited: Annotated[
        list[str] | None, _training("A phrase, synonym or unstemmed word of --base to do without.")
    ] = None,
    embedding: options.Embedding = None,
    tags_per_row: options.TagsPerRow = None,
    seed: Annotated[int | None, _training("The same seed gives the same model.")] = None,
    effort: Annotated[float | None, _training("Above 1: slower, and a closer fit.")] = None,
    method: Annotated[str | None, _training("collapsed, or the paper's vb.")] = None,
    spike_share: Annotated[float | None, _training("0 is plain LDA.")] = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Upload files, train a model on them and print its topics."""
    training = given(
        seed=seed,
        effort=effort,
        method=method,
        spike_share=spike_share,
        tags_per_row=tags_per_row,
        base_model_id=base,
        seed_words=seed_words and [_seed_topic(text) for text in seed_words],
        preprocessing=given(
            language=language,
            extra_stop_words=stop_words,
            keep_phrases=keep_phrases,
            synonyms=synonyms and _synonyms(synonyms),
            no_stem=no_stem,
            drop_inherited=drop_inherited,
        ),
    )
    training |= options.taught(embedding, label_column)
    if codebook:
        training["codebook"] = _read_codebook(client, codebook, codebook_sheet)
    if alias is not None:
        from app.models.aliases import check_alias_name  # slow to import

        check_alias_name(alias)
    corpus = _upload(client, files, reading | given(name=name))
    try:
        model = client.models.create(corpus.id, topics, **given(name=corpus.name), **training)
    except SldaError:
        with suppress(SldaError):  # a refused command leaves nothing behind
            client.corpora.delete(corpus.id)
        raise
    follow(client, model.job_id)
    model = client.models.get(model.id)
    table = client.models.topics(model.id, top_n=_TABLE_WORDS).items
    agreement = client.models.metrics(model.id).label_agreement if model.label_column else None
    warn(model.warnings)
    if as_json:
        listed = [topic.model_dump(mode="json") for topic in table]
        checked = {"label_agreement": agreement.model_dump(mode="json")} if agreement else {}
        print_json(model.model_dump(mode="json") | {"topics": listed} | checked)
    else:
        print_topics(table)
        if agreement:
            print_agreement(agreement)
        print(f"\nModel: {model.id}")
    if alias:
        client.aliases.set(alias, model.id)
        err.print(f"The alias {one_line(alias)} now points to it.")


def _upload(client: Client, paths: list[Path], reading: dict[str, Any]) -> Corpus:
    corpus = client.corpora.get(send_files(client, paths, reading).id)
    tell_reading(corpus.n_documents, corpus.read_as or {}, corpus.warnings)
    return corpus


def _read_codebook(client: Client, path: Path, sheet: str | None) -> list[dict[str, Any]]:
    read = client.models.read_codebook(path, **given(sheet=sheet))
    err.print(f"Codes in {one_line(path.name)}: {len(read.codebook):,}.")
    warn(read.warnings)
    return read.codebook


def _seed_topic(text: str) -> dict[str, Any]:
    name, words = _named_list(text, "--seed-words", "Billing=refund,invoice")
    return {"name": name, "words": words}


def _synonyms(texts: list[str]) -> dict[str, list[str]]:
    synonyms: dict[str, list[str]] = {}
    for text in texts:
        word, others = _named_list(text, "--synonyms", "'refund=reimbursement,money back'")
        synonyms.setdefault(word, []).extend(others)
    return synonyms


def _named_list(text: str, flag: str, example: str) -> tuple[str, list[str]]:
    name, _, listed = text.partition("=")
    words = [word.strip() for word in listed.split(",") if word.strip()]
    if not (name.strip() and words):
        raise BadParameter(f"write it as {example}.", param_hint=flag)
    return name.strip(), words


@options.reads_files(without=("split_words", "on_repeated_row"))
@options.connected
def append(
    client: Client,
    model: options.ModelName,
    files: Annotated[list[Path], Argument(help="Files, folders, or - for stdin.")],
    on_repeated_row: Annotated[
        str, Option(help="auto, skip, replace, add_unclear, add or error.")
    ] = "auto",
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would happen.")] = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Add rows to a model's corpus, and tag them with its topics."""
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


def send_files(client: Client, paths: list[Path], fields: dict[str, Any]) -> Upload:
    """Returns once the rows are stored."""
    from app.cli.files import as_files  # the readers are slow to import

    with as_files(paths) as files, progress_bar() as bar:
        size = sum(file.stat().st_size for file in files)
        task = bar.add_task("uploading", total=size)
        upload = client.corpora.upload(
            *files,
            background=size > _BACKGROUND_BYTES,
            on_sent=lambda n_bytes: bar.advance(task, n_bytes),
            **fields,
        )
    follow(client, upload.job_id if upload.n_added is None else None)
    return upload


def follow(client: Client, job_id: str | None) -> None:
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
