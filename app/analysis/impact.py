"""How a score goes with each topic."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from app.analysis.columns import Quantity, load_quantity, load_weights
from app.analysis.direction import Better, better_end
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
from app.analysis.schemas import Decimal, FromCorpus, Interval, Tested, WeightColumn
from app.core.notices import Notice, notice, warned
from app.http.download import DelimiterName
from app.http.pagination import Page
from app.tagging.filters import RowFilter
from app.tagging.membership import Level, Membership
from app.tagging.tagging import Tagging
from slda_engine.service import Estimates, Rows, effects


class ImpactQuery(RowFilter):
    column: str = Field(
        description="Of numbers, such as `4`, `4,5`, `4/5` or `9 - very likely`.",
        examples=["satisfaction"],
    )
    weight_column: WeightColumn = None
    decimal: Decimal = None
    level: Level = "topic"
    topic: list[int] = Field([], description="List only these topics, or their themes.")
    format: Literal["json", "csv"] = "json"
    delimiter: DelimiterName = Field("comma", description="For CSV.")


class TopicImpact(Tested):
    n_documents: int = Field(description="The rows with a score that have the tag.")
    effect: float | None = Field(
        description="The mean score of rows with the tag, less that of the other rows. It goes "
        "with the topic, and need not be caused by it."
    )
    interval: Interval
    mean_score: float | None = Field(description="Of the `n_documents`.")
    mean_score_interval: Interval
    change_without: float | None = Field(
        description="How much higher the overall `mean` would be without the `n_documents`."
    )
    change_without_interval: Interval


class ImpactReply(Page[TopicImpact], FromCorpus):
    column: str
    unit: str | None = Field(description="If the cells name one, such as `hours` or `out of 5`.")
    level: Level
    weight_column: str | None
    n_documents: int = Field(description="The rows that were read, with a score and a weight.")
    mean: float | None
    better: Better | None = Field(description="The good end, if the tones or its name tell.")
    n_blank: int = Field(
        description="Rows left out for no answer: an empty score, `N/A`, `Don't know`, or a code "
        "such as 9 on a scale of 1 to 5."
    )
    n_unreadable: int = Field(description="Rows left out for a score that is not a number.")
    n_ambiguous: int = Field(
        description="Rows left out for an unclear decimal mark, unit or scale."
    )


def impact(tagging: Tagging, query: ImpactQuery) -> dict[str, Any]:
    listed = set(tagging.series(query.level, query.topic).keys)
    asked = grouped(tagging, query, 1, column=None, by="all")
    rows = tagging.membership(rows=asked.rows).covered
    scores = load_quantity(tagging, query.column, "column", rows, query.decimal)
    rows &= ~np.isnan(scores.values)
    weights = load_weights(tagging, query.weight_column, rows, query.decimal)
    rows &= ~np.isnan(weights.values)
    # All topics are tested, so that q-values do not depend on which are listed.
    membership = tagging.membership(query.level, rows, tags=tagging.of_tone(query.sentiment))
    series, sample = membership.series, Sample.of(tagging, rows, weights.values)
    columns = _figures(sample, membership, scores.values)
    items = [
        name | dict(zip(columns, values, strict=True))
        for name, *values in zip(named(tagging, series), *columns.values(), strict=True)
    ]
    mean = np.average(scores.values[rows], weights=weights.values[rows]) if rows.any() else None
    warnings = [*scores.warnings, *weights.warnings, *_warnings(scores, rows, items)]
    return {
        "model_id": tagging.model.id,
        "corpus_id": tagging.corpus.id,
        "column": scores.name,
        "unit": scores.unit,
        "level": query.level,
        "weight_column": weights.name or None,
        "n_documents": int(rows.sum()),
        "mean": None if mean is None else float(mean),
        "better": better_end(tagging, scores),
        "n_blank": scores.n_faults["blank"] + scores.n_faults["no_answer"],
        "n_unreadable": scores.n_faults["unreadable"],
        "n_ambiguous": scores.n_faults["ambiguous"],
        "items": [item for item, key in zip(items, series.keys, strict=True) if key in listed],
        "next_cursor": None,
        **warned([*tagging.warnings(), *asked.warnings(), *warnings]),
    }


def _figures(
    sample: Sample, membership: Membership, scores: NDArray[np.float64]
) -> dict[str, list[Any]]:
    weights = sample.weights
    parts = sample.averaging @ membership.matrix  # units x series
    inside, squares = weights @ parts, weights**2 @ parts.power(2)
    outside = weights.sum() - inside
    other_squares = weights @ weights - 2 * weights**2 @ parts + squares
    sizes = np.minimum(effective_sizes(inside, squares), effective_sizes(outside, other_squares))
    is_tested = (sizes >= MIN_DOCUMENTS) & (membership.counts < membership.n_covered)
    means = found = Estimates(*np.full((len(Estimates._fields), len(inside)), np.nan))
    if len(weights):
        y = sample.of_units(scores)[:, None]
        is_yes_or_no = set(np.unique(y)) == {0, 1}
        outcome = Rows.of(y, weights, are_shares=is_yes_or_no)
        means, found = effects(sample.tags(membership.matrix), outcome)
        means, found = within(means, y.min(), y.max()), within(found, -np.ptp(y), np.ptp(y))
    # Without a tag's rows, the overall mean moves against the effect by their share.
    pull = -inside / (weights.sum() or 1)
    shown, ranges = only(found, is_tested), only(means, is_tested)
    return {
        "n_documents": membership.counts.tolist(),
        "effect": figures(shown.value),
        "interval": intervals(shown.low, shown.high),
        **tested(shown),
        "mean_score": figures(means.value),
        "mean_score_interval": intervals(ranges.low, ranges.high),
        "change_without": figures(pull * found.value),
        "change_without_interval": intervals(pull * shown.high, pull * shown.low),
    }


def _warnings(
    scores: Quantity, rows: NDArray[np.bool_], items: list[dict[str, Any]]
) -> Iterator[Notice]:
    if not rows.any():
        yield notice("no_scored_rows", "None of these rows has both topics and a score.")
    elif np.ptp(scores.values[rows]) == 0:
        yield notice(
            "constant_score",
            "{column!r} is the same in every row, so no topic goes with it.",
            column=scores.name,
        )
    elif n_small := sum(item["effect"] is None and item["n_documents"] > 0 for item in items):
        yield notice(
            "topics_too_small",
            "Topics with under {least} scored documents, or with as few outside them, have no "
            "effect or interval: {n_topics:,}.",
            least=MIN_DOCUMENTS,
            n_topics=n_small,
        )
