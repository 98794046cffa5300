"""`slda infer` and `slda labels`. Like `slda topics`, they ask a service or a model's file."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Protocol, TypeVar

from typer import BadParameter, Option

from app.cli import options
from app.cli.display import print_labelled, print_passages, print_result
from app.cli.terminal import connect, explaining_failures, out, progress_bar, warn
from app.core.documents import Document
from slda_client import Client
from slda_client.replies import Inference, Labels, Topics

Reply = TypeVar("Reply", Inference, Labels)

_TOP_N = 3
_reads_files = options.reads_files(
    without=("date_column", "date_order", "split_words", "on_duplicate_id", "on_repeated_row")
)


@_reads_files
def infer(
    model: options.ModelOrFile,
    file: options.InputFile,
    top_n: Annotated[
        int | None, Option(min=0, help="Print so many topics of the mix, not the tags; 0 for all.")
    ] = None,
    passages: Annotated[
        bool, Option("--passages", help="Print a line for each tag, with what earned it.")
    ] = False,
    as_json: options.AsJson = False,
    *,
    reading: dict[str, Any],
    encoder: options.Encoder = None,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Print the tags of each document in a file."""
    with answering(model, url, api_key, encoder) as source:
        answers = _ask(
            file, reading, partial(source.infer, top_n=_TOP_N if top_n is None else top_n)
        )
        if as_json:
            _print_as_one_reply(reply for _, reply in answers)
            return
        for number, text, result in _numbered(answers):
            if passages:
                print_passages(number, text, result)
            else:
                print_result(number, result, as_mix=top_n is not None)


@_reads_files
def labels(
    model: options.ModelOrFile,
    file: options.InputFile,
    topic: Annotated[int | None, Option(min=0, help="Label under this one topic.")] = None,
    as_json: options.AsJson = False,
    *,
    reading: dict[str, Any],
    encoder: options.Encoder = None,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Print a file's text with its slab words in their topics' colours."""
    with answering(model, url, api_key, encoder) as source:
        table = source.topics(top_n=1)
        answers = _ask(file, reading, partial(source.labels, topic=topic))
        if as_json:
            _print_as_one_reply(reply for _, reply in answers)
            return
        names = {item.topic: item.name for item in table.items}
        for number, text, result in _numbered(answers):
            print_labelled(number, text, result, names)


def _numbered(answers: Iterator[tuple[list[Document], Reply]]) -> Iterator[tuple[int, str, Any]]:
    """Each document's number from 1, its text and its result."""
    pairs = (pair for batch, reply in answers for pair in zip(batch, reply.results, strict=True))
    for number, (document, result) in enumerate(pairs, 1):
        text = document.text if document.tokens is None else " ".join(document.tokens)
        yield number, text, result


def _ask(
    file: Path, reading: dict[str, Any], send: Callable[[list[dict[str, Any]]], Reply]
) -> Iterator[tuple[list[Document], Reply]]:
    from app.cli.files import as_request, read_in_batches  # the readers are slow to import

    done = 0
    with progress_bar(disable=out.is_terminal) as bar:  # there the results are the progress
        task = bar.add_task("reading", total=None)
        for batch in read_in_batches(file, reading):
            reply = send([as_request(document) for document in batch])
            done += len(batch)
            bar.update(task, description=f"{done:,} documents")
            yield batch, reply


def _print_as_one_reply(replies: Iterator[Inference | Labels]) -> None:
    """Print replies in the shape of one, as they come, so a large file needs little memory."""
    separator = ""
    for number, reply in enumerate(replies):
        if number == 0:
            sys.stdout.write(f'{{"model_id": {json.dumps(reply.model_id)}, "results": [')
        for result in reply.results:
            sys.stdout.write(f"{separator}\n{json.dumps(result.model_dump(mode='json'))}")
            separator = ","
    print("\n]}")


class Answering(Protocol):
    def infer(self, documents: list[Any], **options: Any) -> Inference: ...
    def labels(self, documents: list[Any], **options: Any) -> Labels: ...
    def topics(self, **options: Any) -> Topics: ...


class _Remote:
    """Asks a service. It keeps to the model that answered first, in case its alias moves."""

    def __init__(self, client: Client, model: str) -> None:
        self._client, self._model = client, model

    def infer(self, documents: list[Any], **options: Any) -> Inference:
        reply = self._client.infer(self._model, documents, **options)
        self._model = reply.model_id
        return reply

    def labels(self, documents: list[Any], **options: Any) -> Labels:
        reply = self._client.labels(self._model, documents, **options)
        self._model = reply.model_id
        return reply

    def topics(self, **options: Any) -> Topics:
        reply = self._client.models.topics(self._model, **options)
        self._model = reply.model_id
        return reply


@contextmanager
def answering(
    model: str, url: str | None, api_key: str | None, encoder: str | None = None
) -> Iterator[Answering]:
    if _is_file(model):
        from app.inference.offline import ModelFile  # slow to import

        with explaining_failures():
            yield ModelFile.open(model, encoder)
        return
    if encoder is not None:
        raise BadParameter("only a model's file needs it.", param_hint="--encoder")
    with connect(url, api_key) as client:
        yield _Remote(client, model)


def _is_file(model: str) -> bool:
    """Tell a file by its spelling, so that a stray one cannot stand in for an alias."""
    path = Path(model)
    if model and path.name != model:
        return True
    if path.suffix.lower() != ".slda":
        return False
    if not path.exists():
        warn([f"There is no file {model}, so it is taken for an alias."])
    return path.exists()
