import builtins
from collections.abc import Iterator
from pathlib import Path
from typing import Unpack

from slda_client import replies
from slda_client._editing import Editable
from slda_client._requests import FilePath, ModelOptions, TopicChanges, WordOptions
from slda_client._transport import given, route, training_body


class Models(Editable):
    """`model` is a model's id or an alias."""

    _collection = "models"

    def create(
        self, corpus_id: str, n_topics: int | None = None, **options: Unpack[ModelOptions]
    ) -> replies.Model:
        """Queues the training; see `Client.wait`."""
        body = training_body(corpus_id=corpus_id, n_topics=n_topics, **options)
        return self._transport.create(replies.Model, route("models"), json=body)

    def get(self, model: str) -> replies.Model:
        return self._transport.get(replies.Model, route("models", model))

    def list(
        self, corpus_id: str | None = None, *, superseded: bool | None = None
    ) -> Iterator[replies.Model]:
        """With `superseded=False`, each model once: by its current version."""
        return self._transport.pages(
            replies.Model, route("models"), corpus_id=corpus_id, superseded=superseded
        )

    def rename(self, model: str, name: str | None) -> replies.Model:
        path = route("models", model)
        return self._transport.change(replies.Model, "PATCH", path, {"name": name})

    def metrics(self, model: str) -> replies.Metrics:
        return self._transport.get(replies.Metrics, route("models", model, "metrics"))

    def topics(self, model: str, **options: Unpack[WordOptions]) -> replies.Topics:
        return self._transport.get(replies.Topics, route("models", model, "topics"), **options)

    def topic(self, model: str, topic: int, **options: Unpack[WordOptions]) -> replies.Topic:
        path = route("models", model, "topics", topic)
        return self._transport.get(replies.Topic, path, **options)

    def change_topic(
        self, model: str, topic: int, **changes: Unpack[TopicChanges]
    ) -> replies.Topic:
        path = route("models", model, "topics", topic)
        return self._transport.change(replies.Topic, "PATCH", path, changes)

    def background(self, model: str, *, top_n: int | None = None) -> replies.Background:
        path = route("models", model, "background")
        return self._transport.get(replies.Background, path, top_n=top_n)

    def map(self, model: str) -> replies.TopicMap:
        return self._transport.get(replies.TopicMap, route("models", model, "map"))

    def topic_documents(
        self, model: str, topic: int, *, max_chars: int | None = None, latest: bool | None = None
    ) -> Iterator[replies.RankedDocument]:
        path = route("models", model, "topics", topic, "documents")
        return self._transport.pages(
            replies.RankedDocument, path, max_chars=max_chars, latest=latest
        )

    def similar(
        self,
        model: str,
        *,
        text: str | None = None,
        document_id: str | None = None,
        top_n: int | None = None,
        max_chars: int | None = None,
        latest: bool | None = None,
    ) -> replies.Similar:
        body = given(
            text=text, document_id=document_id, top_n=top_n, max_chars=max_chars, latest=latest
        )
        return self._transport.compute(replies.Similar, route("models", model, "similar"), body)

    def download_topic_terms(
        self, model: str, destination: FilePath, *, top_n: int | None = None
    ) -> None:
        self._transport.download(route("models", model, "topic-terms"), destination, top_n=top_n)

    def download_bundle(
        self, model: str, destination: FilePath, *, latest: bool | None = None
    ) -> builtins.list[str]:
        """Saves a zip of the full matrices, for pandas, R and pyLDAvis. Returns any warnings."""
        return self._transport.download(
            route("models", model, "bundle"), destination, latest=latest
        )

    def export_file(self, model: str, destination: FilePath) -> None:
        self._transport.download(route("models", model, "export"), destination)

    def import_file(self, file: FilePath, *, name: str | None = None) -> replies.Model:
        with Path(file).open("rb") as content:
            form = {"files": {"file": content}, "data": given(name=name)}
            return self._transport.create(replies.Model, route("models", "import"), None, **form)
