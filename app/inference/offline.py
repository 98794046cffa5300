"""A model's file, answering as the routes do and through their code, with no database."""

from functools import cache, partial
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from app.core.errors import Problem
from app.core.settings import Settings
from app.encoders.offline import fetch_encoder
from app.http.problems import validation_problem
from app.inference.labels import labelled
from app.inference.schemas import InferRequest, LabelsRequest
from app.inference.service import inferred
from app.models import file
from app.models.analyzer import Analyzer
from app.models.store import ServedModel
from app.models.topics import WordChoice, describe_topics
from slda_client.replies import Inference, Labels, Topics

Asked = TypeVar("Asked", bound=BaseModel)


class ModelFile:
    """Replies have the file's name for `model_id`. No limit on a request's size applies."""

    def __init__(self, name: str, data: bytes, encoder: str | PathLike[str] | None) -> None:
        self.name, self._data, self._encoder = name, data, encoder
        settings = _settings()
        trained, labels = file.decode_upload(BytesIO(data), settings)
        get_encoder = None
        if wanted := trained.facts.summary.encoder:
            get_encoder = cache(partial(fetch_encoder, wanted, encoder, settings.embeddings))
        analyzer = Analyzer.of(trained, settings.backend, get_encoder)
        self._model = ServedModel(name, trained, analyzer, labels.topics)
        self._n_threads = settings.job_threads

    @classmethod
    def open(cls, path: str | PathLike[str], encoder: str | PathLike[str] | None) -> Self:
        path = Path(path).expanduser()
        return cls(path.name.encode(errors="replace").decode(), path.read_bytes(), encoder)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self._data, self._encoder)

    def infer(self, documents: list[Any], **options: Any) -> Inference:
        asked = _validated(InferRequest, documents=documents, **options)
        ids, contents = asked.ids(), asked.all_contents()
        reply = inferred(
            self._model, ids, contents, asked.top_n, asked.offset_unit, self._n_threads
        )
        return Inference.model_validate_json(reply)

    def labels(self, documents: list[Any], **options: Any) -> Labels:
        asked = _validated(LabelsRequest, documents=documents, **options)
        ids, contents = asked.ids(), asked.all_contents()
        reply = labelled(
            self._model, ids, contents, asked.topic, asked.offset_unit, self._n_threads
        )
        return Labels.model_validate_json(reply)

    def topics(self, **options: Any) -> Topics:
        reply = describe_topics(self._model, _validated(WordChoice, **options))
        return Topics.model_validate_json(reply.model_dump_json())


def _validated(kind: type[Asked], **fields: Any) -> Asked:
    # A topic's number often comes out of NumPy or pandas, and strict validation wants an `int`.
    plain = {k: v.item() if isinstance(v, np.generic) else v for k, v in fields.items()}
    try:
        return kind.model_validate(plain)
    except ValidationError as error:
        raise validation_problem(error.errors()) from None


def _settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        raise Problem("invalid_request", f"SLDA_{str(fault['loc'][0]).upper()}: {cause}.") from None
