"""Tags as columns, as /infer gives them and a tagging stores them."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray

Sentiment = Literal["positive", "negative", "neutral", "mixed"]
# Stored tags hold positions in this tuple. The first is for a model that cannot read tone.
SENTIMENTS: tuple[Sentiment | None, ...] = (None, *get_args(Sentiment))
NO_TONE, POSITIVE, NEGATIVE, NEUTRAL, MIXED = range(5)
EVIDENCE_WORDS = 5


@dataclass(frozen=True, eq=False)
class Tags:
    """T tags, by row, and the strongest first within a row. They have S spans, by tag.

    A row has from none to many, and at most one for each topic. A tag has at least one span.
    The fields' names and types are a stored format.
    """

    rows: NDArray[np.intp]  # T
    topics: NDArray[np.int32]  # T
    probabilities: NDArray[np.float32]  # T
    unsure: NDArray[np.bool_]  # T: whether a person should check it
    by_person: NDArray[np.bool_]  # T: an edit or a label gave it, and not the model
    sentiments: NDArray[np.uint8]  # T: positions in SENTIMENTS
    evidence: NDArray[np.int32]  # T x EVIDENCE_WORDS: numbers of its spans' slab words, then -1
    n_spans: NDArray[np.int32]  # T
    span_starts: NDArray[np.int32]  # S: in code points
    span_ends: NDArray[np.int32]  # S
    span_sentiments: NDArray[np.uint8]  # S

    @classmethod
    def empty(cls) -> Self:
        numbers, flags, tones = np.zeros(0, np.int32), np.zeros(0, np.bool_), np.zeros(0, np.uint8)
        return cls(
            rows=np.zeros(0, np.intp),
            topics=numbers,
            probabilities=np.zeros(0, np.float32),
            unsure=flags,
            by_person=flags,
            sentiments=tones,
            evidence=np.zeros((0, EVIDENCE_WORDS), np.int32),
            n_spans=numbers,
            span_starts=numbers,
            span_ends=numbers,
            span_sentiments=tones,
        )

    @property
    def columns(self) -> dict[str, NDArray[Any]]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def first_spans(self) -> NDArray[np.int64]:
        """T: where each tag's spans begin."""
        return np.cumsum(self.n_spans, dtype=np.int64) - self.n_spans

    def only(self, kept: NDArray[np.bool_]) -> Self:
        return self.take(np.flatnonzero(kept))

    def take(self, tags: NDArray[np.intp]) -> Self:
        spans = runs(self.first_spans[tags], self.n_spans[tags])
        return type(self)(
            **{k: v[spans if k.startswith("span_") else tags] for k, v in self.columns.items()}
        )

    def of_rows(self, rows: NDArray[np.intp]) -> Self:
        """Those of these rows, which are numbered anew in this order."""
        starts, ends = self.rows.searchsorted(rows), self.rows.searchsorted(rows, "right")
        taken = self.take(runs(starts, ends - starts))
        return replace(taken, rows=np.arange(len(rows)).repeat(ends - starts))


def runs(starts: NDArray[np.integer], sizes: NDArray[np.integer]) -> NDArray[np.intp]:
    """The positions of these runs, one after another."""
    shifts = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    return np.asarray(np.arange(sizes.sum()) + shifts)
