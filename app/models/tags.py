"""Tags as columns, as /infer gives them and a tagging stores them."""

from dataclasses import dataclass
from typing import Literal, Self, get_args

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

    A row has from none to many, and at most one for each topic.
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

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in vars(self).values())

    def only(self, kept: NDArray[np.bool_]) -> Self:
        of_spans = np.repeat(kept, self.n_spans)
        return type(self)(
            **{k: v[of_spans if k.startswith("span_") else kept] for k, v in vars(self).items()}
        )
