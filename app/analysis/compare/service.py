"""Each topic's share of each group, and its differences. Replies are plain dicts, being large."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.analysis.compare.controls import Controls, load_controls
from app.analysis.compare.grouping import against_rest, find_groups, find_reference
from app.analysis.compare.schemas import CompareQuery
from app.analysis.groups import Groups
from app.analysis.mixes import Mixes
from app.analysis.sample import (
    MIN_DOCUMENTS,
    Sample,
    effective_sizes,
    figures,
    intervals,
    named,
    only,
    tested,
    within,
)
from app.analysis.values import is_date_column, load_weights
from app.core.errors import quoted
from app.core.notices import Notice, notice, warned
from app.http.schemas import invalid
from app.tagging.columns import spelled
from app.tagging.tagging import Tagging
from app.tagging.tags import Membership
from slda_engine.service import Design, Estimates, Rows, contrasts, overlapping_differences

_MAX_GROUPS = 400
_MAX_ITEMS = 100_000


def compare(tagging: Tagging, query: CompareQuery) -> dict[str, Any]:
    if query.column is not None and is_date_column(tagging, query.column):
        query = query.model_copy(update={"column": None})
    listed = set(tagging.series(query.level, query.topic).keys)
    series = tagging.series(query.level)  # all, so that q-values do not depend on `topic`
    groups, warnings = find_groups(tagging, query, min(_MAX_GROUPS, _MAX_ITEMS // len(series.keys)))
    rows = tagging.membership(rows=groups.rows).covered
    weights = load_weights(tagging, query.weight_column, rows, query.decimal)
    rows &= ~np.isnan(weights.values)
    controls = load_controls(tagging, query, rows)
    warnings += [*weights.warnings, *(each for held in controls for each in held.warnings)]
    sample = Sample.of(tagging, rows, weights.values, groups.numbers)
    table = _Table(sample, groups, tagging.membership(query.level, rows), query, controls)
    is_listed = [key in listed for key in series.keys] * len(groups.names)
    return {
        "model_id": tagging.model.id,
        "corpus_id": tagging.corpus.id,
        "column": query.column and spelled(tagging, query.column),
        "by": groups.unit,
        "level": query.level,
        "measure": query.measure,
        "against": query.against,
        "reference": None if table.reference is None else groups.names[table.reference],
        "weight_column": weights.name or None,
        "controls": [{"column": held.column, "kind": held.kind} for held in controls],
        "groups": list(table.groups()),
        "items": [item for item, wanted in zip(table.items(), is_listed, strict=True) if wanted],
        "next_cursor": None,
        **warned([*tagging.warnings(), *groups.warnings(), *warnings, *table.warnings()]),
    }


class _Table:
    """Its estimates are groups x series."""

    def __init__(
        self,
        sample: Sample,
        groups: Groups,
        membership: Membership,
        query: CompareQuery,
        controls: list[Controls],
    ) -> None:
        self._sample, self._groups, self._query = sample, groups, query
        self._series, self._tagged, _ = membership
        n_groups = len(groups.names)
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
        unknown = np.full((n_groups, len(self._series.keys)), np.nan)
        self._means = self._differences = Estimates(*[unknown] * len(Estimates._fields))
        self._is_compared = self._is_confounded = np.zeros(n_groups, np.bool_)
        if len(sample.rows):
            self._estimate(controls)

    def _outcomes(self, sample: Sample) -> Rows:
        if self._query.measure == "share":
            return sample.tags(self._tagged)
        return sample.probabilities(self._series)

    def _estimate(self, controls: list[Controls]) -> None:
        sample, own = self._sample, np.eye(len(self._sizes))
        # A topic with no words has only the prior for a probability, so that is not tested.
        n_words = np.diff(sample.tagging.model.trained.parameters.beta.indptr)
        is_tested = (n_words @ self._series.members > 0) | (self._query.measure == "share")
        copies, numbers = sample.repeated(self._members)
        means = contrasts(self._outcomes(copies), Design(numbers), own)
        self._means = only(within(means, 0, 1), np.outer(self._is_large, is_tested))

        wanted, self._is_compared = self._contrasts(self._query)
        outcomes, held = self._outcomes(sample), [each.of_units(sample) for each in controls]
        if self._groups.combinations is None:
            differences = contrasts(outcomes, Design(self._numbers, held), wanted)
        else:
            differences = overlapping_differences(outcomes, self._members, held, self.reference)
        self._differences = only(within(differences, -1, 1), np.outer(self._is_compared, is_tested))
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
        for number, name in enumerate(self._groups.names):
            yield {
                "group": name,
                "n_documents": int(self._sizes[number]),
                "effective_n": float(self._effective[number]),
                "too_small": not self._is_large[number],
            }

    def items(self) -> Iterator[dict[str, Any]]:
        tagging, rows = self._sample.tagging, self._sample.rows
        names, means, differences = named(tagging, self._series), self._means, self._differences
        weights = np.bincount(rows, self._sample.row_weights, len(tagging.current))
        in_group = self._groups.matrix()
        weighted = csr_array(in_group * weights)
        totals = np.where(self._sizes > 0, self._totals, np.nan)[:, None]
        shares = (weighted @ self._tagged).toarray() / totals
        mixes = Mixes.of(tagging).added_up(weighted, self._series.members).dense() / totals
        columns = {
            "group": [name for name in self._groups.names for _ in names],
            "n_documents": self._sizes.repeat(len(names)).tolist(),
            "count": (in_group @ self._tagged).toarray().astype(np.int64).ravel().tolist(),
            "share": figures(shares.clip(0, 1)),
            "mean_probability": figures(mixes.clip(0, 1)),
            "interval": intervals(means.low, means.high),
            "difference": figures(differences.value),
            "difference_interval": intervals(differences.low, differences.high),
            **tested(differences),
        }
        for place, values in enumerate(zip(*columns.values(), strict=True)):
            yield names[place % len(names)] | dict(zip(columns, values, strict=True))

    def warnings(self) -> Iterator[Notice]:
        if small := self._names(~self._is_large & (self._sizes > 0)):
            yield notice(
                "groups_too_small",
                "Groups of under {least} documents, or that weights make worth fewer, are too "
                "small for intervals and tests: {groups!r}.",
                least=MIN_DOCUMENTS,
                groups=small,
            )
        if confounded := self._names(self._is_confounded):
            yield notice(
                "groups_confounded",
                "Groups that the controls repeat have no difference: {groups!r}.",
                groups=confounded,
            )
        if not self._is_compared.any():
            yield notice(
                "nothing_compared",
                "Nothing is compared: that takes a group and a reference of {least} or more "
                "documents with topics each.",
                least=MIN_DOCUMENTS,
            )

    def _names(self, chosen: NDArray[np.bool_]) -> list[str]:
        """Of these groups, the largest first."""
        order = np.argsort(-self._sizes, kind="stable")
        return [self._groups.names[number] or "(blank)" for number in order[chosen[order]]]
