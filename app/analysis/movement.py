"""How each topic's share moved from the old rows to the new, among those that pass a filter."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.sparse import vstack

from app.analysis.causes import Cause, Causes
from app.analysis.columns import load_weights
from app.analysis.sample import MIN_DOCUMENTS, Sample, tested
from app.analysis.subjects.sides import Side, Sides, find_sides, usual_start
from app.core.errors import Problem
from app.corpora.values.numbers import Mark
from app.corpora.values.periods import parse_period
from app.http.schemas import Reply
from app.models.tags import Sentiment
from app.tagging.columns import find_zone, local_days
from app.tagging.filters import RowFilter, matching
from app.tagging.membership import Level
from app.tagging.tagging import Tagging
from slda_engine.service import Design, Rows, contrasts

NewFrom = Annotated[
    str | None,
    Field(
        description="The first new day, or a period such as `2024-03`. By default it is `from`, "
        "and the old rows are those before it. Without either, it is as for new subjects."
    ),
]


class Movement(Reply):
    n_old: int = Field(description="Old rows that have it.")
    n_new: int
    old_share: float = Field(description="Weighted, of the old rows that pass the filters.")
    new_share: float
    q_value: float | None = Field(description="The false discovery rate, over all topics.")
    clear: bool
    cause: Cause | None = Field(description="Only of a clear change within one corpus.")


class Movements:
    """The two sides are those of new subjects, so that a topic has one share for one time."""

    def __init__(
        self,
        tagging: Tagging,
        asked: RowFilter,
        new_from: str | None,
        weight_column: str | None,
        decimal: Mark | None,
    ) -> None:
        self._weight_column, self._decimal = weight_column, decimal
        if new_from:
            parse_period(new_from, "new_from", find_zone(asked.time_zone))
        sides = find_sides(tagging, new_from or asked.first, asked.time_zone)
        earlier = asked if new_from else asked.model_copy(update={"first": None})
        self._samples = self._both(sides, earlier, asked)
        if not self._samples and not new_from:  # The filter has left one side empty.
            days = local_days(tagging, find_zone(asked.time_zone))
            days = days[matching(tagging, asked, by_tags=False).rows & ~np.isnat(days)]
            if start := usual_start(np.sort(days)):
                sides = find_sides(tagging, str(start), asked.time_zone)
                self._samples = self._both(sides, asked, asked)
        self.start = sides.start if self._samples else None

    def _both(self, sides: Sides, old: RowFilter, new: RowFilter) -> list[Sample]:
        try:
            samples = [self._sample(sides.old, old), self._sample(sides.new, new)]
        except Problem:  # A batch's old rows are another corpus's, which may lack a column.
            if sides.old.tagging is sides.new.tagging:
                raise
            return []
        is_enough = all(len(sample.weights) >= MIN_DOCUMENTS for sample in samples)
        return samples if is_enough and not sides.obstacle else []

    def _sample(self, side: Side, asked: RowFilter) -> Sample:
        rows = side.membership().covered & matching(side.tagging, asked, by_tags=False).rows
        weights = load_weights(side.tagging, self._weight_column, rows, self._decimal).values
        return Sample.of(side.tagging, rows & ~np.isnan(weights), weights)

    def of(self, level: Level, sentiment: Sentiment | None, causes: Causes) -> list[Movement]:
        """One for each of the level's series, or none."""
        if not self._samples:
            return []
        parts, counts, shares = [], [], []
        for sample in self._samples:
            tagging = sample.tagging
            matrix = tagging.membership(level, tags=tagging.of_tone(sentiment)).matrix
            parts.append(sample.averaging @ matrix)
            counts.append(matrix[sample.rows].sum(axis=0))
            shares.append((sample.weights @ parts[-1] / sample.weights.sum()).clip(max=1))
        both = vstack(parts, format="csr")
        weights: NDArray[np.float64] = np.concatenate([each.weights for each in self._samples])
        tags = Rows(lambda rows: both[rows].toarray().round(12), both.shape[1], weights, True)
        design = Design(np.repeat([0, 1], [part.shape[0] for part in parts]))
        found = tested(contrasts(tags, design, np.array([[-1.0, 1.0]])))
        why: list[Cause | None] = [None] * both.shape[1]
        if self._samples[0].tagging is tagging:
            old, new = (
                np.bincount(each.rows, each.row_weights, matrix.shape[0]).astype(np.float64)
                for each in self._samples
            )
            for at in np.flatnonzero(found["clear"]):
                why[at] = causes.of_shift(matrix[:, [at]].toarray()[:, 0] > 0, old, new)
        columns = zip(*counts, *shares, found["q_value"], found["clear"], why, strict=True)
        return [Movement(**dict(zip(Movement.model_fields, row, strict=True))) for row in columns]
