"""Each topic's share of each group or period, and how surely it differs from the others.

Replies are plain dicts, since they are large.
"""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.sparse import csr_array

from app.analysis.columns import (
    is_date_column,
    load_categories,
    load_cells,
    load_weights,
)
from app.analysis.controls import Control, HeldColumn, load_controls
from app.analysis.groups import Groups, TrendQuery
from app.analysis.mixes import Mixes
from app.analysis.obvious import namesakes
from app.analysis.sample import (
    MIN_DOCUMENTS,
    Sample,
    effective_sizes,
    figures,
    grouped,
    intervals,
    named,
    only,
    tested,
    within,
)
from app.analysis.schemas import Controls, Decimal, FromCorpus, Interval, Tested, WeightColumn
from app.core.errors import quoted
from app.core.notices import Notice, notice, warned
from app.corpora.values.periods import Unit
from app.corpora.values.spellings import plain_form
from app.http.pagination import Page
from app.http.schemas import Reply, invalid
from app.tagging.columns import load_column, load_grouping, spelled
from app.tagging.membership import Level, Membership, Series
from app.tagging.tagging import Tagging
from slda_engine.service import Design, Estimates, Rows, contrasts, overlapping_differences

Against = Literal["reference", "rest", "previous"]
Measure = Literal["share", "probability"]


_CHOICES_LISTED = 100
_CHOICES_NAMED = 10

_MAX_GROUPS = 400
_MAX_ITEMS = 100_000


class CompareQuery(TrendQuery):
    column: str | None = Field(
        None,
        description="Compare its values. Without it, or with the date column, compare periods.",
        examples=["channel"],
    )
    reference: str | None = Field(
        None, description="A value or a period. By default the largest group, or the first period."
    )
    against: Against = Field(
        "reference",
        description="`rest` holds each group against all the others, and `previous` each period "
        "against the one before.",
    )
    weight_column: WeightColumn = None
    control: Controls = Field([])
    decimal: Decimal = None
    measure: Measure = Field(
        "share", description="`probability` gives intervals and differences of `mean_probability`."
    )


class ComparedGroup(Reply):
    group: str | None = Field(description="A period, or a column's value; null for a blank one.")
    n_documents: int = Field(description="Its rows that were read, and have a weight.")
    effective_n: float = Field(description="How many of equal weight would tell as much.")
    too_small: bool = Field(description="Under 5 of those: it has no intervals and no tests.")


class Comparison(Tested):
    group: str | None
    n_documents: int = Field(description="The group's.")
    count: int = Field(description="Those that have the tag. Weights play no part.")
    share: float | None = Field(description="The weighted share of rows that have the tag.")
    mean_probability: float | None = Field(
        description="The topic's weighted part of their mixes, whatever its tone."
    )
    interval: Interval = Field(description="Of the `measure`, at 95%. Controls do not change it.")
    difference: float | None = Field(
        description="From the reference, with the controls held constant. Null for the reference."
    )
    difference_interval: Interval
    obvious: bool = Field(
        description="Whether a group's name explains it, as with the topic `fire stick` and the "
        "product `Fire TV Stick`. Such a difference is shown, but not put into a sentence."
    )


class CompareReply(Page[Comparison], FromCorpus):
    column: str | None = Field(description="Null for periods.")
    by: Unit | Literal["all"] | None
    level: Level
    measure: Measure
    against: Against
    reference: str | None
    weight_column: str | None
    controls: list[Control]
    groups: list[ComparedGroup]


def _find_groups(tagging: Tagging, query: CompareQuery, most: int) -> tuple[Groups, list[Notice]]:
    if query.against == "previous" and query.column is not None:
        raise invalid("against", "only periods have a `previous` one. Choose `by`, not `column`.")
    if query.reference is not None and query.against != "reference":
        raise invalid("reference", f"leave it out with `against={query.against}`.")
    if query.column is None:
        return grouped(tagging, query, most), []
    cells = load_cells(tagging, query.column, "column")
    groups = grouped(tagging, query, most)
    load_categories(
        tagging, cells, "column", grouped(tagging, query, 1, column=None, by="all").rows
    )
    if None not in groups.names:
        return groups, []
    n_blank = int(groups.members(groups.numbers[groups.rows]).sum(axis=0)[-1])
    warning = notice(
        "blanks_are_a_group",
        "Rows whose {column!r} is blank are a group: {n_rows:,}.",
        column=cells.name,
        n_rows=n_blank,
    )
    return groups, [warning]


def _find_reference(
    tagging: Tagging,
    query: CompareQuery,
    groups: Groups,
    sizes: NDArray[np.int64],
    is_large: NDArray[np.bool_],
) -> int | None:
    if (wanted := query.reference) is None:
        named = [n for n in np.flatnonzero(is_large).tolist() if groups.names[n] is not None]
        if not named:
            return None
        return int(named[0] if groups.unit else max(named, key=sizes.__getitem__))
    name = wanted
    if query.column is not None:
        grouping = load_grouping(tagging, load_column(tagging, query.column))
        name = name if (place := grouping.find(wanted)) is None else grouping.names[place]
    forms = [plain_form(name or "") for name in groups.names]
    if plain_form(name) not in forms:
        choices = [name for name in groups.names if name][:_CHOICES_LISTED]
        known = f" Some are {', '.join(map(quoted, choices[:_CHOICES_NAMED]))}." if choices else ""
        raise invalid("reference", f"there is no group {quoted(wanted)}.{known}", choices=choices)
    return forms.index(plain_form(name))


def _against_rest(totals: NDArray[np.float64]) -> NDArray[np.float64]:
    """Groups x groups: each, less the mean of the others. `totals` are their weights."""
    others = np.where(np.eye(len(totals)), 0, totals)
    sums = others.sum(axis=1, keepdims=True)
    return np.asarray(np.eye(len(totals)) - others / np.where(sums > 0, sums, 1))


def compare(tagging: Tagging, query: CompareQuery, *, as_one: bool = False) -> dict[str, Any]:
    """With `as_one`, each group has one item, which is of any topic that is not hidden."""
    if query.column is not None and is_date_column(tagging, query.column):
        query = query.model_copy(update={"column": None})
    if query.sentiment and query.measure == "probability":
        raise invalid("sentiment", "a probability has no tone. Leave out `measure=probability`.")
    listed = set(tagging.series(query.level, query.topic).keys)
    series = tagging.series(query.level)  # all, so that q-values do not depend on `topic`
    groups, warnings = _find_groups(
        tagging, query, min(_MAX_GROUPS, _MAX_ITEMS // len(series.keys))
    )
    rows = tagging.membership(rows=groups.rows).covered
    weights = load_weights(tagging, query.weight_column, rows, query.decimal)
    rows &= ~np.isnan(weights.values)
    controls = load_controls(tagging, query, query.control, rows, query.decimal)
    warnings += [*weights.warnings, *(each for held in controls for each in held.warnings)]
    sample = Sample.of(tagging, rows, weights.values, groups.numbers)
    tagged = tagging.membership(query.level, rows, tags=tagging.of_tone(query.sentiment))
    if as_one:
        tagged = _as_one(tagging, rows, query)
        series, listed = tagged.series, set(tagged.series.keys)
    table = _Table(sample, groups, tagged, query, controls)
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


def _as_one(tagging: Tagging, rows: NDArray[np.bool_], query: CompareQuery) -> Membership:
    tagged = tagging.membership(
        rows=rows, topics=query.topic, tags=tagging.of_tone(query.sentiment)
    )
    members = np.array([[not entry.hidden] for entry in tagging.model.codebook], np.float64)
    matrix = csr_array(np.sign(tagged.matrix @ (tagged.series.members.T @ members)))
    return Membership(Series([(None, None)], csr_array(members)), matrix, tagged.covered)


class _Table:
    """Its estimates are groups x series."""

    def __init__(
        self,
        sample: Sample,
        groups: Groups,
        membership: Membership,
        query: CompareQuery,
        controls: list[HeldColumn],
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
            self.reference = _find_reference(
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

    def _estimate(self, controls: list[HeldColumn]) -> None:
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
            return _against_rest(self._totals), is_large & (rest >= MIN_DOCUMENTS)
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
            "obvious": self._obvious().ravel().tolist(),
        }
        for place, values in enumerate(zip(*columns.values(), strict=True)):
            yield names[place % len(names)] | dict(zip(columns, values, strict=True))

    def _obvious(self) -> NDArray[np.bool_]:
        """A topic is commoner in the groups that it is named for, and so rarer in the others."""
        names = self._groups.names if self._query.column else [None] * len(self._sizes)
        is_named = namesakes(self._sample.tagging, self._series, names)
        difference = self._differences.value
        is_more = is_named & ~(difference <= 0)  # also in the reference, which has no difference
        return np.asarray((is_more & (difference > 0)) | (is_more.any(axis=0) & (difference < 0)))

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
