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
from app.analysis.mixes import Mixes
from app.analysis.origins import origins
from app.analysis.schemas import CLEAR
from app.tagging.tagging import Tagging
from app.tagging.tags import Series
from slda_engine.service import Estimates, Rows, q_values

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

    @cached_property
    def averaging(self) -> csr_array:
        """Units x D: takes the weighted mean of each unit's rows."""
        parts = self.row_weights / self.weights[self.units]
        shape = len(self.weights), len(self.tagging.current)
        return csr_array((parts, (self.units, self.rows)), shape)

    def tags(self, matrix: csr_array) -> Rows:
        """The part of each unit that has each tag, from a membership's matrix."""
        parts = self.averaging @ matrix
        parts.data = parts.data.round(12)  # so that a unit's parts add up to exactly 1
        return Rows(lambda rows: parts[rows].toarray(), parts.shape[1], self.weights, True)

    def probabilities(self, series: Series) -> Rows:
        mixes = Mixes.of(self.tagging).added_up(self.averaging, series.members)
        return Rows(mixes.dense, len(series.keys), self.weights)

    def repeated(self, members: csr_array) -> tuple["Sample", NDArray[np.int64]]:
        """With each unit once for each of its groups in `members`, and the group of each copy."""
        rows, groups = members[self.units].nonzero()
        n_groups = members.shape[1]
        keys, units = np.unique(self.units[rows] * n_groups + groups, return_inverse=True)
        return Sample(self.tagging, self.rows[rows], units, self.row_weights[rows]), keys % n_groups


def effective_sizes(totals: NDArray[np.float64], squares: NDArray[Any]) -> NDArray[np.float64]:
    """Kish's, from the sums of weights and of their squares: as many equal ones tell as much."""
    return np.asarray(totals**2 / np.where(squares > 0, squares, 1)).round(6)


def grouped(tagging: Tagging, query: BaseModel, most: int, **changes: object) -> Groups:
    """The rows that `query` asks for, grouped as trends would with these `changes` to it."""
    fields = {name: value for name, value in query if name in TrendQuery.model_fields}
    return group_rows(tagging, TrendQuery().model_copy(update=fields | changes), most)


def named(tagging: Tagging, series: Series) -> list[dict[str, Any]]:
    codebook = tagging.model.codebook
    return [
        {"topic": topic, "name": theme if topic is None else codebook[topic].name, "theme": theme}
        for topic, theme in series.keys
    ]


def only(estimates: Estimates, is_valid: NDArray[np.bool_]) -> Estimates:
    return Estimates(*(np.where(is_valid, figures, np.nan) for figures in estimates))


def within(estimates: Estimates, low: float, high: float) -> Estimates:
    """With no value or interval outside what is possible."""
    value, _, lows, highs, _ = (figures.clip(low, high) for figures in estimates)
    return estimates._replace(value=value, low=lows, high=highs)


def tested(estimates: Estimates) -> dict[str, list[Any]]:
    """The fields of `Tested`, for one family of tests."""
    rates = q_values(estimates.p_value)
    return {
        "standard_error": figures(estimates.standard_error),
        "p_value": figures(estimates.p_value),
        "q_value": figures(rates),
        "clear": (rates <= CLEAR).ravel().tolist(),
    }


def figures(values: NDArray[np.float64]) -> list[Any]:
    """For a reply, in which what is not known is null."""
    return list(np.where(np.isnan(values), None, values).ravel().tolist())  # type: ignore[call-overload]


def intervals(low: NDArray[np.float64], high: NDArray[np.float64]) -> list[list[float] | None]:
    pairs = zip(figures(low), figures(high), strict=True)
    return [None if None in pair else list(pair) for pair in pairs]
