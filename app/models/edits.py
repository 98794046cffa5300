"""What edits leave in a version: its history, and its copy of the decisions that are in force."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from app.http.schemas import Reply


class Step(Reply):
    """One edit. It holds no row's text or id."""

    op: str
    description: str = Field(description="A sentence, with the topics' names as they were then.")
    model_id: str = Field(description="The version that it made, with the rest of its request.")
    parent_model_id: str
    created_at: datetime
    topic: int | None = Field(None, description="For `add_topic`, the new one.")
    topics: list[int] | None = Field(None, description="Those merged, or the parts of a split.")
    n_parts: int | None = None
    word: str | None = None
    words: list[str] | None = None
    name: str | None = None
    previous_name: str | None = Field(None, description="A given name that a merge's replaced.")
    n_documents: int | None = None
    n_examples: int | None = None
    undoes: str | None = Field(None, description="The version whose request was taken back.")

    @property
    def added_topics(self) -> list[int]:
        if self.op == "add_topic" and self.topic is not None:
            return [self.topic]
        return self.topics[1:] if self.op == "split" and self.topics else []


def in_short(steps: Sequence[Step]) -> str:
    """One request's edits, as a sentence or two."""
    first, *others = steps
    if others and all(step.op == "assign" for step in steps):
        return f"Moved or confirmed {sum(step.n_documents or 0 for step in steps):,} rows."
    return first.description + (f" And {len(others):,} more." if others else "")


@dataclass(frozen=True, eq=False)
class Edits:
    """A text is known only by its digest, so its copies have its topic wherever they appear."""

    history: Sequence[Step] = ()
    digests: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64))  # rising
    topics: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    # Whether it came from `label_column`, which a retraining reads again, and not from an edit.
    is_label: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, np.bool_))

    def assigned(self, digests: NDArray[np.uint64]) -> NDArray[np.int32]:
        """The topic that a person gave each text, or -1."""
        if not len(self.digests):
            return np.full(len(digests), -1, np.int32)
        places = np.searchsorted(self.digests, digests).clip(max=len(self.digests) - 1)
        return np.where(self.digests[places] == digests, self.topics[places], np.int32(-1))

    def assigning(
        self, digests: NDArray[np.uint64], topics: ArrayLike, *, is_label: bool = False
    ) -> Self:
        """With these too, in place of what they had. A topic of -1 sets a text free."""
        every, first = np.unique(np.r_[digests, self.digests], return_index=True)
        given = np.broadcast_to(np.asarray(topics, np.int32), len(digests))
        joined = replace(
            self,
            digests=every,
            topics=np.r_[given, self.topics][first],
            is_label=np.r_[np.full(len(digests), is_label), self.is_label][first],
        )
        return joined.only(joined.topics >= 0)

    def only(self, kept: NDArray[np.bool_]) -> Self:
        return replace(
            self, digests=self.digests[kept], topics=self.topics[kept], is_label=self.is_label[kept]
        )

    def following(self, owners: NDArray[np.int32], emptied: NDArray[np.bool_]) -> Self:
        """Texts go where their topic was merged, and are free if it was dissolved."""
        topics = owners[self.topics]
        return replace(self, topics=topics).only(~emptied[topics])

    def validate(self, emptied: NDArray[np.bool_]) -> None:
        if not len(self.digests) == len(self.topics) == len(self.is_label):
            raise ValueError("It does not have a topic for each assigned text.")
        if (self.digests[:-1] >= self.digests[1:]).any():
            raise ValueError("Its assigned texts are out of order.")
        if not np.isin(self.topics, np.flatnonzero(~emptied)).all():
            raise ValueError("A text is assigned to a topic that is not there.")
