"""`slda train`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from app.cli import options
from app.cli.display import print_agreement, print_topics
from app.cli.options import TRAINING, given
from app.cli.terminal import connect, err, one_line, print_json, tell_reading, warn
from app.cli.uploading import follow, send_files
from slda_client import Client, SldaError
from slda_client.replies import Corpus

_TABLE_WORDS = 10


def _training(help: str, *names: str) -> Any:
    return Option(*names, help=help, rich_help_panel=TRAINING)


@options.reads_files()
def train(
    files: Annotated[list[Path], Argument(help="Files, folders, or - for stdin.")],
    topics: Annotated[
        int | None,
        Option("--topics", "-k", min=1, help="How many to find. By default it is chosen."),
    ] = None,
    name: Annotated[str | None, Option(help="For the corpus and the model.")] = None,
    alias: Annotated[str | None, Option(help="Point this alias at the new model.")] = None,
    as_json: options.AsJson = False,
    label_column: Annotated[
        str | None, _training("A column in which some rows have a label. They become the topics.")
    ] = None,
    seed_words: Annotated[
        list[str] | None, _training("NAME=word,word anchors a topic. Repeat it for more.")
    ] = None,
    base: Annotated[str | None, _training("Retrain this model, keeping its topics.")] = None,
    language: Annotated[str | None, _training("Such as de. By default it is detected.")] = None,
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
    embedding: Annotated[
        str | None,
        _training("A sentence encoder's name, auto (the default), or none for words only."),
    ] = None,
    seed: Annotated[int | None, _training("The same seed gives the same model.")] = None,
    effort: Annotated[float | None, _training("Above 1: slower, and a closer fit.")] = None,
    method: Annotated[str | None, _training("collapsed, or the paper's vb.")] = None,
    spike_share: Annotated[float | None, _training("0 is plain LDA.")] = None,
    *,
    reading: dict[str, Any],
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Upload files, train a model on them and print its topics."""
    training = given(
        seed=seed,
        effort=effort,
        method=method,
        spike_share=spike_share,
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
    if embedding:
        training["embedding"] = None if embedding.lower() == "none" else embedding
    if label_column is not None:
        training["label_column"] = label_column or None  # "" drops the base's
    with connect(url, api_key) as client:
        if alias is not None:
            from app.models.aliases.service import check_alias_name  # slow to import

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
