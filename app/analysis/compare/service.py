"""Each topic's share of each group, and its differences. Replies are plain dicts, being large."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.analysis.compare.controls import Controls, load_controls
from app.analysis.compare.grouping import against_rest, find_groups, find_reference
from app.analysis.compare.schemas import CompareQuery
from app.analysis.groups import Groups
from app.analysis.sample import (
    MIN_DOCUMENTS,
    Sample,
    effective_sizes,
    figures,
    has_words,
    intervals,
    named,
    only,
)
from app.analysis.shares import Series, listed_series
from app.analysis.values.categories import is_date_column
from app.analysis.values.quantities import load_weights
from app.core.errors import quoted
from app.http.schemas import invalid
from app.tagging.columns import examples, spelled
from app.tagging.tagging import Tagging
from slda_engine.service import Design, Estimates, contrasts, overlapping_differences, q_values

_MAX_GROUPS = 400
_MAX_ITEMS = 100_000


def compare(tagging: Tagging, query: CompareQuery) -> dict[str, Any]:
    if query.column is not None and is_date_column(tagging, query.column):
        query = query.model_copy(update={"column": None})
    listed = set(listed_series(tagging, query.level, query.topic).keys)
    series = listed_series(tagging, query.level)  # all, so that q-values do not depend on `topic`
    groups, warnings = find_groups(tagging, query, min(_MAX_GROUPS, _MAX_ITEMS // len(series.keys)))
    rows = groups.rows & tagging.has_topics
    weights = load_weights(tagging, query.weight_column, rows, query.decimal)
    rows &= ~np.isnan(weights.values)
    controls = load_controls(tagging, query, rows)
    sample = Sample.of(tagging, rows, weights.values, groups.numbers)
    table = _Table(sample, groups, series, query, controls)
    is_listed = [key in listed for key in series.keys] * len(groups.labels)
    return {
        "model_id": tagging.model.id,
        "corpus_id": tagging.corpus.id,
        "column": query.column and spelled(tagging, query.column),
        "by": groups.unit,
        "level": query.level,
        "against": query.against,
        "reference": None if table.reference is None else groups.labels[table.reference],
        "weight_column": weights.name or None,
        "controls": [{"column": held.column, "kind": held.kind} for held in controls],
        "groups": list(table.groups()),
        "items": [item for item, wanted in zip(table.items(), is_listed, strict=True) if wanted],
        "next_cursor": None,
        "warnings": [
            *tagging.warnings(),
            *groups.warnings(),
            *warnings,
            *weights.warnings,
            *(warning for held in controls for warning in held.warnings),
            *table.warnings(),
        ],
    }


class _Table:
    """Its estimates are groups x series."""

    def __init__(
        self,
        sample: Sample,
        groups: Groups,
        series: Series,
        query: CompareQuery,
        controls: list[Controls],
    ) -> None:
        self._sample, self._groups, self._series = sample, groups, series
        n_groups = len(groups.labels)
        self._numbers = sample.of_units(groups.numbers)
        self._members = groups.members(self._numbers)  # units x groups
        self._sizes = self._members[sample.units].sum(axis=0).astype(np.int64)
        self._totals, self._squares = (self._members.T @ sample.weights**n for n in (1, 2))
        self._effective = effective_sizes(self._totals, self._squares)
        self._is_large = self._effective >= MIN_DOCUMENTS
        self.reference = None
        if query.against == "reference":
            self.reference = find_reference(
                sample.tagging, query, groups, self._sizes, self._is_large
            )
        unknown = np.full((n_groups, len(series.keys)), np.nan)
        self._means = self._differences = Estimates(*[unknown] * len(Estimates._fields))
        self._is_compared = self._is_confounded = np.zeros(n_groups, np.bool_)
        if len(sample.rows):
            self._estimate(query, controls)

    def _estimate(self, query: CompareQuery, controls: list[Controls]) -> None:
        sample, own = self._sample, np.eye(len(self._sizes))
        is_tested = has_words(sample.tagging, self._series)
        copies, numbers = sample.repeated(self._members)
        means = contrasts(copies.probabilities(self._series), Design(numbers), own)
        self._means = only(means, np.outer(self._is_large, is_tested))._replace(value=means.value)

        wanted, self._is_compared = self._contrasts(query)
        outcomes, held = sample.probabilities(self._series), [c.of_units(sample) for c in controls]
        if self._groups.combinations is None:
            differences = contrasts(outcomes, Design(self._numbers, held), wanted)
        else:
            differences = overlapping_differences(outcomes, self._members, held, self.reference)
        self._differences = only(differences, np.outer(self._is_compared, is_tested))
        self._is_confounded = self._is_compared & np.isnan(differences.value[:, 0]) & bool(held)
        if self._is_confounded.any() and (self._is_confounded == self._is_compared).all():
            names = " with ".join(quoted(each.column) for each in controls)
            raise invalid(
                "control",
                f"{names} tells which group a row is in, so no difference is left once it is held "
                "constant. Leave out the control that repeats the groups.",
            )

    def _contrasts(self, query: CompareQuery) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Groups x groups, and the groups for which both sides are large enough."""
        own, is_large = np.eye(len(self._sizes)), self._is_large
        if query.against == "rest":
            weights = self._sample.weights
            rest = effective_sizes(weights.sum() - self._totals, weights @ weights - self._squares)
            return against_rest(self._totals), is_large & (rest >= MIN_DOCUMENTS)
        others = np.arange(len(own))
        if query.against == "previous":
            others = np.maximum(others - 1, 0)
        elif self.reference is not None:
            others[:] = self.reference
        return own - own[others], is_large & is_large[others] & (others != np.arange(len(own)))

    def groups(self) -> Iterator[dict[str, Any]]:
        for number, label in enumerate(self._groups.labels):
            yield {
                "group": label,
                "n_documents": int(self._sizes[number]),
                "effective_n": float(self._effective[number]),
                "too_small": not self._is_large[number],
            }

    def items(self) -> Iterator[dict[str, Any]]:
        tagging, rows = self._sample.tagging, self._sample.rows
        names, means, differences = named(tagging, self._series), self._means, self._differences
        tops = self._series.members[tagging.assignments.top_topics()[rows]]
        counts = (self._members[self._sample.units].T @ tops).toarray().astype(np.int64)
        columns = {
            "group": [label for label in self._groups.labels for _ in names],
            "n_documents": self._sizes.repeat(len(names)).tolist(),
            "count": counts.ravel().tolist(),
            "mean_probability": figures(means.value.clip(0, 1)),
            "interval": intervals(means.low.clip(0, 1), means.high.clip(0, 1)),
            "difference": figures(differences.value),
            "difference_interval": intervals(differences.low, differences.high),
            "standard_error": figures(differences.standard_error),
            "p_value": figures(differences.p_value),
            "q_value": figures(q_values(differences.p_value)),
        }
        for place, values in enumerate(zip(*columns.values(), strict=True)):
            yield names[place % len(names)] | dict(zip(columns, values, strict=True))

    def warnings(self) -> Iterator[str]:
        if small := self._some(~self._is_large & (self._sizes > 0)):
            yield (
                f"Groups of under {MIN_DOCUMENTS} documents, or that weights make worth fewer, "
                f"are too small for intervals and tests: {small}."
            )
        if confounded := self._some(self._is_confounded):
            yield f"Groups that the controls repeat have no difference: {confounded}."
        if not self._is_compared.any():
            yield (
                f"Nothing is compared: that takes a group and a reference of {MIN_DOCUMENTS} or "
                "more documents with topics each."
            )

    def _some(self, chosen: NDArray[np.bool_]) -> str:
        sizes = {self._groups.labels[n] or "": self._sizes[n] for n in np.flatnonzero(chosen)}
        return f"{len(sizes):,}{examples(sizes)}" if sizes else ""
