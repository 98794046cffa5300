"""A model's history, and the texts whose topics people have set."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.models.edits.schemas import Step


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
