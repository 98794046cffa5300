"""The tagged rows as a statistical sample."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.sparse import csr_array

from app.analysis.exploring.schemas import TrendQuery
from app.analysis.groups import Groups, group_rows
from app.analysis.origins import origins
from app.analysis.shares import Mixes, Series
from app.tagging.tagging import Tagging
from slda_engine.service import Estimates, Rows

MIN_DOCUMENTS = 5  # fewer give no interval and no test


@dataclass(frozen=True)
class Sample:
    """Its units are independent: parts that an upload cut from one row are one unit again."""

    tagging: Tagging
    rows: NDArray[np.intp]  # R: of the assignments
    units: NDArray[np.intp]  # R: from 0
    row_weights: NDArray[np.float64]  # R

    @classmethod
    def of(
        cls,
        tagging: Tagging,
        chosen: NDArray[np.bool_],
        weights: NDArray[np.float64],
        apart: NDArray[np.int64] | None = None,
    ) -> "Sample":
        """Rows that differ in `apart` are never one unit."""
        rows = np.flatnonzero(chosen)
        keys = origins(tagging)[rows]
        if apart is not None:
            keys = keys * (apart.max() + 1) + apart[rows]
        units = np.unique(keys, return_inverse=True)[1]
        return cls(tagging, rows, units, weights[rows] / weights[rows].max(initial=0))

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        return np.asarray(np.bincount(self.units, self.row_weights), np.float64)

    def of_units(self, values: NDArray[Any]) -> NDArray[Any]:
        """`values`, which has one for each tagged row and the same throughout a unit."""
        result = np.empty(len(self.weights), values.dtype)
        result[self.units] = values[self.rows]
        return result

    def probabilities(self, series: Series) -> Rows:
        shares = self.row_weights / self.weights[self.units]
        shape = len(self.weights), len(self.tagging.current)
        means = csr_array((shares, (self.units, self.rows)), shape)
        mixes = Mixes.of(self.tagging).added_up(means, series.members)
        return Rows(mixes.dense, len(series.keys), self.weights)

    def repeated(self, members: csr_array) -> tuple["Sample", NDArray[np.int64]]:
        """With each unit once for each of its groups in `members`, and the group of each copy."""
        rows, groups = members[self.units].nonzero()
        n_groups = members.shape[1]
        keys, units = np.unique(self.units[rows] * n_groups + groups, return_inverse=True)
        return Sample(self.tagging, self.rows[rows], units, self.row_weights[rows]), keys % n_groups

    def totals(self, groups: NDArray[np.int64], n_groups: int) -> NDArray[np.float64]:
        """Each group's weight. `groups` is by tagged row."""
        return np.asarray(np.bincount(self.of_units(groups), self.weights, n_groups), np.float64)


def effective_sizes(totals: NDArray[np.float64], squares: NDArray[Any]) -> NDArray[np.float64]:
    """Kish's, from the sums of weights and of their squares: as many equal ones tell as much."""
    return np.asarray(totals**2 / np.where(squares > 0, squares, 1)).round(6)


def grouped(tagging: Tagging, query: BaseModel, most: int, **changes: object) -> Groups:
    """The rows that `query` asks for, grouped as trends would with these `changes` to it."""
    fields = {name: value for name, value in query if name in TrendQuery.model_fields}
    return group_rows(tagging, TrendQuery().model_copy(update=fields | changes), most)


def top_series(tagging: Tagging, series: Series) -> NDArray[np.int64]:
    """D: the place in `series`, which has all topics, of each row's top topic; -1 for none."""
    places = series.members @ np.arange(1, len(series.keys) + 1) - 1
    return np.asarray(np.append(places, -1)[tagging.assignments.top_topics()], np.int64)


def has_words(tagging: Tagging, series: Series) -> NDArray[np.bool_]:
    """S: false for the empty topics, such as merged and dissolved ones, which are not tested."""
    n_words = np.diff(tagging.model.trained.parameters.beta.indptr)
    return np.asarray(n_words @ series.members > 0)


def named(tagging: Tagging, series: Series) -> list[dict[str, Any]]:
    labels = tagging.model.codebook
    return [
        {"topic": topic, "name": theme if topic is None else labels[topic].name, "theme": theme}
        for topic, theme in series.keys
    ]


def only(estimates: Estimates, is_valid: NDArray[np.bool_]) -> Estimates:
    return Estimates(*(np.where(is_valid, figures, np.nan) for figures in estimates))


def figures(values: NDArray[np.float64]) -> list[Any]:
    """For a reply, in which what is not known is null."""
    return list(np.where(np.isnan(values), None, values).ravel().tolist())  # type: ignore[call-overload]


def intervals(low: NDArray[np.float64], high: NDArray[np.float64]) -> list[list[float] | None]:
    pairs = zip(figures(low), figures(high), strict=True)
    return [None if None in pair else list(pair) for pair in pairs]
