"""Edits and versions. An edit returns a new model: pass it to `Client.wait`, as for a training.

Only a model's current version can be edited. If someone else got there first, the `ApiError` has
the code `conflict`, and its `problem` has `current_model_id` and any `job_id` to wait for.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from slda_client._errors import ApiError
from slda_client._tagged import Tagged
from slda_client._transport import given, route
from slda_client.replies import History, Model, NewSubject, NewSubjects

_MOST_IDS = 10_000  # that one edit takes


class Editable(Tagged):
    def edit(
        self,
        model: str,
        edits: Iterable[Mapping[str, Any]],
        *,
        name: str | None = None,
        corpus_id: str | None = None,
    ) -> Model:
        """Makes all the edits or none. `corpus_id` gives rows to a model that has none."""
        body = given(edits=[dict(edit) for edit in edits], name=name, corpus_id=corpus_id)
        return self._transport.create(Model, route("models", model, "edits"), json=body)

    def merge(self, model: str, topics: Iterable[int], name: str | None = None) -> Model:
        """The first topic takes the others, and the name if one is given."""
        return self._edit(model, op="merge", topics=[int(topic) for topic in topics], name=name)

    def split(self, model: str, topic: int, n_parts: int = 2) -> Model:
        return self._edit(model, op="split", topic=int(topic), n_parts=n_parts)

    def dissolve(self, model: str, topic: int) -> Model:
        return self._edit(model, op="dissolve", topic=int(topic))

    def add_word(self, model: str, word: str, topic: int) -> Model:
        return self._edit(model, op="add_word", word=word, topic=int(topic))

    def remove_word(self, model: str, word: str, topic: int | None = None) -> Model:
        """Without a topic, from all of them."""
        number = None if topic is None else int(topic)
        return self._edit(model, op="remove_word", word=word, topic=number)

    def assign(self, model: str, topic: int, document_ids: Iterable[str | int]) -> Model:
        return self._edit(model, op="assign", topic=int(topic), document_ids=_texts(document_ids))

    def add_topic(
        self,
        model: str,
        name: str | None = None,
        *,
        document_ids: Iterable[str | int] | None = None,
        corpus_id: str | None = None,
        examples: Iterable[str] | None = None,
        words: Iterable[str] | None = None,
    ) -> Model:
        """`corpus_id` is that of the rows, if they are not the model's own."""
        starts = given(document_ids=document_ids, examples=examples, words=words)
        lists = {field: _texts(values) for field, values in starts.items()}
        return self._edit(model, op="add_topic", name=name, corpus_id=corpus_id, **lists)

    def make_topics(self, found: NewSubjects, *subjects: NewSubject) -> Model:
        """Adds a topic for each of these items of `found` to the model that it came from."""
        edit = {"op": "add_topic", "corpus_id": found.corpus_id}
        edits = [
            edit | {"name": s.name, "document_ids": s.document_ids[:_MOST_IDS]} for s in subjects
        ]
        return self.edit(found.model_id, edits)

    def history(self, model: str) -> History:
        return self._transport.get(History, route("models", model, "history"))

    def versions(self, model: str) -> Iterator[Model]:
        """Of the model's lineage, newest first."""
        lineage_id = self._transport.get(Model, route("models", model)).lineage_id
        return self._transport.pages(Model, route("models"), lineage_id=lineage_id)

    def restore(self, model: str, *, expected_model_id: str | None = None) -> Model:
        """Makes this version current. With `expected_model_id`, only if that one is current now."""
        body = given(expected_model_id=expected_model_id)
        return self._transport.change(Model, "POST", route("models", model, "restore"), body)

    def undo(self, model: str) -> Model:
        """Takes back the request that made this version, and keeps later ones, whoever sent them.

        Returns the version that is then current, or about to be: pass it to `Client.wait`.
        """
        try:
            made = self._transport.get(Model, route("models", model))
            model, current_id = made.id, made.current_model_id
        except ApiError as error:  # A version that is no longer kept can still be undone.
            if error.problem.current_model_id is None:
                raise
            current_id = error.problem.current_model_id
        return self._edit(current_id, op="undo", model_id=model)

    def delete_lineage(self, model: str) -> None:
        """Deletes every version."""
        path = route("models", model)
        self._transport.send("DELETE", path, is_repeatable=False, params={"lineage": True})

    def _edit(self, model: str, **edit: Any) -> Model:
        return self.edit(model, [given(**edit)])


def _texts(values: Iterable[object]) -> list[str]:
    if isinstance(values, str):
        raise TypeError("Pass a list of strings, not one string.")
    return [str(value) for value in values]
