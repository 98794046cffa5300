"""Topics' names through a request's edits. One that a person chose never changes."""

import numpy as np

from app.codebook.entries import CodebookEntry, check_name
from app.codebook.naming.names import name_topics
from app.editing.inputs import EditInputs
from app.models.store import ServedModel
from slda_engine.service import editing

# A word of a name has gone to another part of a split if it is this many times likelier there.
_MISLEADING = 3.0
_RARE = 1e-3  # the probability that stands in for that of a word which a topic lacks


class Names:
    def __init__(self, parent: ServedModel, inputs: EditInputs) -> None:
        self._inputs = inputs
        self.entries = list(parent.codebook)  # A new topic gets its id when it is published.
        self.defaults: dict[int, str] = {}  # of the topics that were added or renamed

    def __getitem__(self, topic: int) -> str:
        return self.entries[topic].name

    def check(self, draft: editing.Draft, topic: int, name: str, field: str) -> None:
        check_name(name, topic, self.entries, draft.parameters.emptied, field)

    def give(self, topic: int, name: str) -> None:
        self._change(topic, name=name, named_by="person")

    def after_adding(self, draft: editing.Draft, name: str | None) -> None:
        topic = len(self.entries)
        self.entries.append(CodebookEntry.automatic(0, str(topic)))
        if name is not None:
            self.give(topic, name)
        self._find(draft, [topic], by_phrase=name is None)

    def after_split(self, draft: editing.Draft, topic: int) -> None:
        """The new parts have the topic's theme and hidden flag."""
        added = list(range(len(self.entries), draft.n_topics))
        self.entries += [self.entries[topic].model_copy(update={"named_by": "model"})] * len(added)
        beta = draft.parameters.beta[[topic, *added]][:, self._words(self[topic])].toarray()
        has_left = beta[1:].max(axis=0) > _MISLEADING * (beta[0] + _RARE)
        misleads = self._is_automatic(topic) and has_left.any()
        self._find(draft, [topic, *added] if misleads else added)

    def after_removal(self, draft: editing.Draft) -> list[int]:
        """Renames the topics that were named by a word which they have lost."""
        stale = [
            topic
            for topic in np.flatnonzero(~draft.parameters.emptied).tolist()
            if self._is_automatic(topic) and self._is_stale(draft, topic, self[topic])
        ]
        if stale:
            self._find(draft, stale)
        return stale

    def _find(self, draft: editing.Draft, topics: list[int], *, by_phrase: bool = True) -> None:
        """A default name for each, unlike any other topic's."""
        others = np.setdiff1d(np.flatnonzero(~draft.parameters.emptied), topics).tolist()
        order = [*others, *topics]
        samples = self._inputs.samples(draft, topics) if by_phrase else {}
        names = name_topics(
            self._inputs.pipeline,
            draft.parameters.beta[order],
            draft.texts.counts,
            [samples.get(topic, []) for topic in order],
            given=[self[topic] for topic in others],
        )
        with_removed_words = []
        for topic, name in zip(topics, names[len(others) :], strict=True):
            self.defaults[topic] = name
            self._change(topic, automatic_name=name)
            if self._is_automatic(topic):
                self._change(topic, name=name)
            if self._is_stale(draft, topic, name):
                with_removed_words.append(topic)
        if by_phrase and with_removed_words:
            self._find(draft, with_removed_words, by_phrase=False)

    def _change(self, topic: int, **changes: str) -> None:
        self.entries[topic] = self.entries[topic].model_copy(update=changes)

    def _is_automatic(self, topic: int) -> bool:
        return self.entries[topic].named_by == "model"

    def _is_stale(self, draft: editing.Draft, topic: int, name: str) -> bool:
        removed = editing.banned(draft.parts, topic)
        return bool(len(removed) and np.isin(self._words(name), removed).any())

    def _words(self, name: str) -> list[int]:
        words: list[int] = self._inputs.pipeline.count([name]).bags.words.tolist()
        return words
