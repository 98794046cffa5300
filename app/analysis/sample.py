"""The tagged rows as a statistical sample."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.sparse import csr_array
from sqlalchemy import select

from app.analysis.groups import Groups, TrendQuery, group_rows
from app.analysis.mixes import Mixes
from app.analysis.schemas import CLEAR
from app.corpora.rows import read_in_steps
from app.corpora.tables import DocumentRow
from app.tagging.membership import Series
from app.tagging.tagging import Tagging
from slda_engine.service import Estimates, Rows, q_values

MIN_DOCUMENTS = 5  # fewer give no interval and no test

# Uploads add these cells, with `_` in front if the file has a column of that name.
_PASSAGE_CELLS = ("source_id", "source_start", "source_end")
_QUESTION = "question"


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


def origins(tagging: Tagging) -> NDArray[np.int64]:
    """D: equal for the passages and answers that an upload cut from one row."""
    names = {name.lstrip("_") for name in tagging.corpus.columns}
    if not (names.issuperset(_PASSAGE_CELLS) or _QUESTION in names):
        return np.arange(len(tagging.assignments.serials))
    key = ("origins", tagging.tagging_id, tagging.corpus.version)
    return tagging.context.cache.get(key, lambda: _read_origins(tagging))


def _read_origins(tagging: Tagging) -> NDArray[np.int64]:
    row, serials = DocumentRow, tagging.assignments.serials
    query = select(row.serial, row.document_id, row.date, row.meta)
    query = query.where(row.corpus_id == tagging.corpus.id)
    places = {name: place for place, name in enumerate(tagging.corpus.columns)}
    by_serial, codes = np.zeros(serials.max() + 1, np.int64), dict[str, int]()
    last_name, last_row, last_place = "", None, 0
    found = read_in_steps(tagging.context.db, query, sorted(serials.tolist()), in_order=True)
    for serial, name, date, metadata in found:
        added = _added_cells(metadata)
        if added.keys() >= set(_PASSAGE_CELLS):
            name = str(added["source_id"])
        place = places.get(str(added.get(_QUESTION)))
        if place is not None and name not in codes:
            # Where the file had no ids, a row's answers follow each other with the same cells.
            whole, colon, _ = name.rpartition(":")
            shared = date, {k: v for k, v in metadata.items() if k.lstrip("_") not in added}
            if not colon:
                whole = last_name if shared == last_row and place > last_place else name
            codes[name] = codes.setdefault(whole, len(codes))
            last_name, last_row, last_place = name, shared, place
        by_serial[serial] = codes.setdefault(name, len(codes))
    return by_serial[serials]


def _added_cells(metadata: dict[str, Any]) -> dict[str, Any]:
    """The upload's own come last, so they replace a file's cells of those names."""
    cells = ((name.lstrip("_"), cell) for name, cell in metadata.items())
    return {name: cell for name, cell in cells if name in (*_PASSAGE_CELLS, _QUESTION)}
