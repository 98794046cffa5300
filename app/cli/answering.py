"""Where `infer`, `labels` and `topics` get their answers: from a service, or a model's file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from typer import BadParameter

from app.cli.terminal import connect, explaining_failures, warn
from slda_client import Client
from slda_client.replies import Inference, Labels, Topics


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
