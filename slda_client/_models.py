"""Models, and the batches that they tag."""

import builtins
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Unpack

from slda_client import replies
from slda_client._corpora import file_form
from slda_client._errors import ApiError
from slda_client._options import (
    AssignmentOptions,
    CompareOptions,
    FilePath,
    FilterOptions,
    ImpactOptions,
    ModelOptions,
    PriorityOptions,
    ReportOptions,
    RowOptions,
    SheetOptions,
    TopicChanges,
    TrendOptions,
    WordOptions,
)
from slda_client._transport import Resource, given, training_body

_MOST_IDS = 10_000  # that one edit takes


class Tagged(Resource):
    """What a model and a batch both have: a corpus whose documents carry topics."""

    def find(
        self, resource_id: str, /, *, limit: int | None = None, **options: Unpack[RowOptions]
    ) -> replies.Rows:
        """The first rows that pass the filters, with counts of all that do."""
        return self._api.get(replies.Rows, resource_id, "documents", limit=limit, **options)

    def documents(
        self, resource_id: str, /, **options: Unpack[RowOptions]
    ) -> Iterator[replies.TaggedDocument]:
        """Every row that passes the filters."""
        return self._api.pages(
            replies.TaggedDocument, resource_id, "documents", limit=1000, **options
        )

    def trends(self, resource_id: str, /, **options: Unpack[TrendOptions]) -> replies.Trends:
        return self._api.get(replies.Trends, resource_id, "trends", **options)

    def new_subjects(
        self,
        resource_id: str,
        /,
        *,
        from_: str | None = None,
        time_zone: str | None = None,
        latest: bool | None = None,
        timeout: float | None = None,
    ) -> replies.NewSubjects:
        """Waits for the search, or raises `WaitTimeout`."""
        query = given(from_=from_, time_zone=time_zone, latest=latest, timeout=timeout)
        return self._api.get(replies.NewSubjects, resource_id, "new-subjects", **query)

    def priorities(
        self, resource_id: str, /, **options: Unpack[PriorityOptions]
    ) -> replies.Priorities:
        """What people complain of and what they praise, the costliest complaint first."""
        return self._api.get(replies.Priorities, resource_id, "priorities", **options)

    def compare(self, resource_id: str, /, **options: Unpack[CompareOptions]) -> replies.Comparison:
        """Between the values of a `column`, or between periods."""
        return self._api.get(replies.Comparison, resource_id, "compare", **options)

    def impact(
        self, resource_id: str, /, column: str, **options: Unpack[ImpactOptions]
    ) -> replies.Impact:
        """How the score in `column` goes with each topic."""
        return self._api.get(replies.Impact, resource_id, "impact", column=column, **options)

    def columns(
        self, resource_id: str, /, *, latest: bool | None = None
    ) -> replies.SuitableColumns:
        return self._api.get(replies.SuitableColumns, resource_id, "columns", latest=latest)

    def download_report(
        self, resource_id: str, /, destination: FilePath, **options: Unpack[ReportOptions]
    ) -> list[str]:
        """Saves the report, as a workbook if the suffix is .xlsx, and returns any warnings."""
        is_workbook = Path(destination).suffix.lower() == ".xlsx"
        options.setdefault("format", "xlsx" if is_workbook else "html")
        return self._api.download(destination, resource_id, "report", **options)

    def download_assignments(
        self, resource_id: str, /, destination: FilePath, **options: Unpack[AssignmentOptions]
    ) -> list[str]:
        """Saves the uploaded rows with their tags, and returns any warnings.

        The format defaults to that of the suffix: csv, xlsx, jsonl or parquet.
        """
        options.setdefault("format", Path(destination).suffix.lstrip(".").lower() or "csv")
        return self._api.download(destination, resource_id, "assignments", **options)

    def download_doc_topics(
        self, resource_id: str, /, destination: FilePath, **options: Unpack[FilterOptions]
    ) -> list[str]:
        return self._api.download(destination, resource_id, "doc-topics", **options)

    def delete(self, resource_id: str, /) -> None:
        self._api.delete(resource_id)


class Models(Tagged):
    """`model` is a model's id or an alias.

    An edit returns a new version: pass it to `Client.wait`, as for a training. Only the current
    version can be edited. If someone else got there first, the `ApiError` has the code `conflict`,
    and its `problem` has `current_model_id` and any `job_id` to wait for.
    """

    def create(
        self, corpus_id: str, n_topics: int | None = None, **options: Unpack[ModelOptions]
    ) -> replies.Model:
        """Queues the training; see `Client.wait`."""
        body = training_body(corpus_id=corpus_id, n_topics=n_topics, **options)
        return self._api.create(replies.Model, json=body)

    def read_codebook(self, file: FilePath, **options: Unpack[SheetOptions]) -> replies.Codebook:
        """The codes in a sheet, a JSON file or a text, for `create`. Nothing is stored."""
        form = file_form([file], options)
        return self._api.under("codebooks").create(replies.Codebook, "read", **form)

    def get(self, model: str) -> replies.Model:
        return self._api.get(replies.Model, model)

    def list(
        self, corpus_id: str | None = None, *, superseded: bool | None = None
    ) -> Iterator[replies.Model]:
        """With `superseded=False`, each model once: by its current version."""
        return self._api.pages(replies.Model, corpus_id=corpus_id, superseded=superseded)

    def rename(self, model: str, name: str | None) -> replies.Model:
        return self._api.change(replies.Model, "PATCH", model, json={"name": name})

    def metrics(self, model: str) -> replies.Metrics:
        return self._api.get(replies.Metrics, model, "metrics")

    def topics(self, model: str, **options: Unpack[WordOptions]) -> replies.Topics:
        return self._api.get(replies.Topics, model, "topics", **options)

    def topic(self, model: str, topic: int, **options: Unpack[WordOptions]) -> replies.Topic:
        return self._api.get(replies.Topic, model, "topics", topic, **options)

    def change_topic(
        self, model: str, topic: int, **changes: Unpack[TopicChanges]
    ) -> replies.Topic:
        return self._api.change(replies.Topic, "PATCH", model, "topics", topic, json=changes)

    def change_theme(self, model: str, theme: str | None, name: str | None) -> replies.Topics:
        """Another theme's name joins the two, and None leaves the topics without a theme."""
        change = {"theme": theme, "name": name}
        return self._api.change(replies.Topics, "PATCH", model, "themes", json=change)

    def background(self, model: str, *, top_n: int | None = None) -> replies.Background:
        return self._api.get(replies.Background, model, "background", top_n=top_n)

    def map(self, model: str) -> replies.TopicMap:
        return self._api.get(replies.TopicMap, model, "map")

    def topic_documents(
        self, model: str, topic: int, *, max_chars: int | None = None, latest: bool | None = None
    ) -> Iterator[replies.RankedDocument]:
        path = model, "topics", topic, "documents"
        return self._api.pages(replies.RankedDocument, *path, max_chars=max_chars, latest=latest)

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
        return self._api.compute(replies.Similar, model, "similar", json=body)

    def download_topic_terms(
        self, model: str, destination: FilePath, *, top_n: int | None = None
    ) -> None:
        self._api.download(destination, model, "topic-terms", top_n=top_n)

    def download_bundle(
        self, model: str, destination: FilePath, *, latest: bool | None = None
    ) -> builtins.list[str]:
        """Saves a zip of the full matrices, for pandas, R and pyLDAvis. Returns any warnings."""
        return self._api.download(destination, model, "bundle", latest=latest)

    def export_file(self, model: str, destination: FilePath) -> None:
        self._api.download(destination, model, "export")

    def import_file(self, file: FilePath, *, name: str | None = None) -> replies.Model:
        with Path(file).open("rb") as content:
            form = {"files": {"file": content}, "data": given(name=name)}
            return self._api.create(replies.Model, "import", **form)

    def edit(
        self,
        model: str,
        edits: Iterable[Mapping[str, Any]],
        *,
        name: str | None = None,
        corpus_id: str | None = None,
    ) -> replies.Model:
        """Makes all the edits or none. `corpus_id` gives rows to a model that has none."""
        body = given(edits=[dict(edit) for edit in edits], name=name, corpus_id=corpus_id)
        return self._api.create(replies.Model, model, "edits", json=body)

    def merge(self, model: str, topics: Iterable[int], name: str | None = None) -> replies.Model:
        """The first topic takes the others, and the name if one is given."""
        return self._edit(model, op="merge", topics=[int(topic) for topic in topics], name=name)

    def split(self, model: str, topic: int, n_parts: int = 2) -> replies.Model:
        return self._edit(model, op="split", topic=int(topic), n_parts=n_parts)

    def dissolve(self, model: str, topic: int) -> replies.Model:
        return self._edit(model, op="dissolve", topic=int(topic))

    def add_word(self, model: str, word: str, topic: int) -> replies.Model:
        return self._edit(model, op="add_word", word=word, topic=int(topic))

    def remove_word(self, model: str, word: str, topic: int | None = None) -> replies.Model:
        """Without a topic, from all of them."""
        number = None if topic is None else int(topic)
        return self._edit(model, op="remove_word", word=word, topic=number)

    def assign(self, model: str, topic: int, document_ids: Iterable[str | int]) -> replies.Model:
        return self._edit(model, op="assign", topic=int(topic), document_ids=_texts(document_ids))

    def tag(self, model: str, topic: int, document_ids: Iterable[str | int]) -> replies.Model:
        """The rows keep their other tags."""
        return self._edit(model, op="tag", topic=int(topic), document_ids=_texts(document_ids))

    def untag(self, model: str, topic: int, document_ids: Iterable[str | int]) -> replies.Model:
        return self._edit(model, op="untag", topic=int(topic), document_ids=_texts(document_ids))

    def set_sentiment(
        self, model: str, topic: int, document_ids: Iterable[str | int], sentiment: str
    ) -> replies.Model:
        """`sentiment` is "positive", "negative", "neutral" or "mixed"."""
        rows = {"topic": int(topic), "document_ids": _texts(document_ids)}
        return self._edit(model, op="set_sentiment", sentiment=sentiment, **rows)

    def add_topic(
        self,
        model: str,
        name: str | None = None,
        *,
        document_ids: Iterable[str | int] | None = None,
        corpus_id: str | None = None,
        examples: Iterable[str] | None = None,
        words: Iterable[str] | None = None,
    ) -> replies.Model:
        """`corpus_id` is that of the rows, if they are not the model's own."""
        starts = given(document_ids=document_ids, examples=examples, words=words)
        lists = {field: _texts(values) for field, values in starts.items()}
        return self._edit(model, op="add_topic", name=name, corpus_id=corpus_id, **lists)

    def make_topics(
        self, found: replies.NewSubjects, *subjects: replies.NewSubject
    ) -> replies.Model:
        """Adds a topic for each of these items of `found` to the model that it came from."""
        edit = {"op": "add_topic", "corpus_id": found.corpus_id}
        edits = [
            edit | {"name": s.name, "document_ids": s.document_ids[:_MOST_IDS]} for s in subjects
        ]
        return self.edit(found.model_id, edits)

    def history(self, model: str) -> replies.History:
        return self._api.get(replies.History, model, "history")

    def versions(self, model: str) -> Iterator[replies.Model]:
        """Of the model's lineage, newest first."""
        lineage_id = self.get(model).lineage_id
        return self._api.pages(replies.Model, lineage_id=lineage_id)

    def restore(self, model: str, *, expected_model_id: str | None = None) -> replies.Model:
        """Makes this version current. With `expected_model_id`, only if that one is current now."""
        body = given(expected_model_id=expected_model_id)
        return self._api.change(replies.Model, "POST", model, "restore", json=body)

    def undo(self, model: str) -> replies.Model:
        """Takes back the request that made this version, and keeps later ones, whoever sent them.

        Returns the version that is then current, or about to be: pass it to `Client.wait`.
        """
        try:
            made = self.get(model)
            model, current_id = made.id, made.current_model_id
        except ApiError as error:  # A version that is no longer kept can still be undone.
            if error.problem.current_model_id is None:
                raise
            current_id = error.problem.current_model_id
        return self._edit(current_id, op="undo", model_id=model)

    def delete_lineage(self, model: str) -> None:
        """Deletes every version."""
        self._api.delete(model, lineage=True)

    def _edit(self, model: str, **edit: Any) -> replies.Model:
        return self.edit(model, [given(**edit)])


class Batches(Tagged):
    def create(self, model: str, corpus_id: str) -> replies.Batch:
        body = {"corpus_id": corpus_id}
        return self._api.under("models").create(replies.Batch, model, "batches", json=body)

    def get(self, batch_id: str) -> replies.Batch:
        return self._api.get(replies.Batch, batch_id)

    def list(
        self, *, model: str | None = None, corpus_id: str | None = None
    ) -> Iterator[replies.Batch]:
        return self._api.pages(replies.Batch, model_id=model, corpus_id=corpus_id)


def _texts(values: Iterable[object]) -> list[str]:
    if isinstance(values, str):
        raise TypeError("Pass a list of strings, not one string.")
    return [str(value) for value in values]
