"""Topics' names through a request's edits."""

import numpy as np

from app.core.documents import Content
from app.models.trained import TopicLabel
from app.text.pipeline import TextPipeline
from app.training.naming.names import name_topics
from slda_engine.service import editing

# A name belongs to another part of a split if its words are this many times likelier there.
_MISLEADING = 2.0


class Names:
    def __init__(self, labels: list[TopicLabel], defaults: list[str]) -> None:
        self.defaults = list(defaults)
        self._labels, self._renamed = list(labels), set[int]()

    def __getitem__(self, topic: int) -> str:
        return self._labels[topic].name

    def add(self, name: str, like: int | None = None) -> None:
        """With the theme and the hidden flag of the topic `like`."""
        label = TopicLabel(name=name) if like is None else self._labels[like]
        self._labels.append(label.model_copy(update={"name": name}))
        self.defaults.append(name)

    def rename(self, topic: int, name: str) -> None:
        self._labels[topic] = self._labels[topic].model_copy(update={"name": name})
        self.defaults[topic] = name
        self._renamed.add(topic)

    def labels(self, parents: list[TopicLabel]) -> list[TopicLabel]:
        """`parents` are the parent's as they are now."""
        labels = [*parents, *self._labels[len(parents) :]]
        for topic in self._renamed:
            labels[topic] = labels[topic].model_copy(update={"name": self[topic]})
        return labels

    def misleads(
        self, pipeline: TextPipeline, draft: editing.Draft, topic: int, others: list[int]
    ) -> bool:
        """Whether a name that no person gave describes one of the parts that were split off."""
        words = pipeline.count([self[topic]]).bags.words
        if self[topic] != self.defaults[topic] or not len(words):
            return False
        beta = draft.parameters.beta[[topic, *others]][:, words].toarray()
        likelihoods = np.log(beta + 1e-3).sum(axis=1)
        return bool(likelihoods[1:].max() - likelihoods[0] > np.log(_MISLEADING))

    def suggest(
        self,
        pipeline: TextPipeline,
        draft: editing.Draft,
        topics: list[int],
        samples: list[list[Content]],
    ) -> list[str]:
        """For these topics, unlike any other's. `samples` has texts of every topic."""
        others = np.setdiff1d(np.flatnonzero(~draft.parameters.emptied), topics).tolist()
        order = [*others, *topics]
        return name_topics(
            pipeline,
            draft.parameters.beta[order],
            draft.texts.counts,
            [samples[topic] for topic in order],
            given=[self[topic] for topic in others],
        )[len(others) :]
