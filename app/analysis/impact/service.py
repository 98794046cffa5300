"""How a score goes with each topic."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.analysis.compare.grouping import against_rest
from app.analysis.impact.schemas import ImpactQuery
from app.analysis.sample import (
    MIN_DOCUMENTS,
    Sample,
    effective_sizes,
    figures,
    grouped,
    has_words,
    intervals,
    named,
    only,
    top_series,
)
from app.analysis.shares import Series, listed_series
from app.analysis.values.quantities import Quantity, load_quantity, load_weights
from app.core.errors import quoted
from app.tagging.tagging import Tagging
from slda_engine.service import Design, Estimates, Rows, contrasts, q_values, slopes


def impact(tagging: Tagging, query: ImpactQuery) -> dict[str, Any]:
    listed = set(listed_series(tagging, query.level, query.topic).keys)
    series = listed_series(tagging, query.level)
    asked = grouped(tagging, query, 1, column=None, by="all")
    rows = asked.rows & tagging.has_topics
    scores = load_quantity(tagging, query.column, "column", rows, query.decimal)
    rows &= ~np.isnan(scores.values)
    weights = load_weights(tagging, query.weight_column, rows, query.decimal)
    rows &= ~np.isnan(weights.values)
    columns = _figures(tagging, series, rows, scores.values, weights.values)
    items = [
        name | dict(zip(columns, values, strict=True))
        for name, *values in zip(named(tagging, series), *columns.values(), strict=True)
    ]
    mean = np.average(scores.values[rows], weights=weights.values[rows]) if rows.any() else None
    return {
        "model_id": tagging.model.id,
        "corpus_id": tagging.corpus.id,
        "column": scores.name,
        "unit": scores.unit,
        "level": query.level,
        "weight_column": weights.name or None,
        "n_documents": int(rows.sum()),
        "mean": None if mean is None else float(mean),
        "n_blank": scores.n_faults["blank"] + scores.n_faults["no_answer"],
        "n_unreadable": scores.n_faults["unreadable"],
        "n_ambiguous": scores.n_faults["ambiguous"],
        "items": [item for item, key in zip(items, series.keys, strict=True) if key in listed],
        "next_cursor": None,
        "warnings": [
            *tagging.warnings(),
            *asked.warnings(),
            *scores.warnings,
            *weights.warnings,
            *_warnings(scores, rows, items),
        ],
    }


def _figures(
    tagging: Tagging,
    series: Series,
    rows: NDArray[np.bool_],
    scores: NDArray[np.float64],
    weights: NDArray[np.float64],
) -> dict[str, list[Any]]:
    tops, n_series = top_series(tagging, series), len(series.keys)
    effects = means = changes = Estimates(*np.full((len(Estimates._fields), n_series), np.nan))
    if rows.any():
        whole, by_top = Sample.of(tagging, rows, weights), Sample.of(tagging, rows, weights, tops)
        squares = np.bincount(by_top.of_units(tops), by_top.weights**2, n_series)
        sizes = effective_sizes(by_top.totals(tops, n_series), squares)
        is_tested = has_words(tagging, series) & (
            np.minimum(sizes, sizes.sum() - sizes) >= MIN_DOCUMENTS
        )
        effects = only(slopes(whole.probabilities(series), whole.of_units(scores)), is_tested)
        all_means, changes = _by_top_topic(by_top, tops, scores, n_series)
        means = only(all_means, is_tested)._replace(value=all_means.value)
        changes = only(changes, is_tested)._replace(value=changes.value)
    return {
        "n_documents": np.bincount(tops[rows], minlength=n_series).tolist(),
        "effect": figures(effects.value),
        "interval": intervals(effects.low, effects.high),
        "standard_error": figures(effects.standard_error),
        "p_value": figures(effects.p_value),
        "q_value": figures(q_values(effects.p_value)),
        "mean_score": figures(means.value),
        "mean_score_interval": intervals(means.low, means.high),
        "change_without": figures(changes.value),
        "change_without_interval": intervals(changes.low, changes.high),
    }


def _by_top_topic(
    sample: Sample, tops: NDArray[np.int64], scores: NDArray[np.float64], n_series: int
) -> tuple[Estimates, Estimates]:
    """The mean score of each topic's rows, and how the overall mean would move without them."""
    outcome = Rows.of(sample.of_units(scores)[:, None], sample.weights)
    design = Design(sample.of_units(tops))
    totals = sample.totals(tops, n_series)
    shares = np.where(totals < totals.sum(), totals / totals.sum(), 0)
    wanted = np.vstack([np.eye(n_series), -shares[:, None] * against_rest(totals)])
    both = np.array(contrasts(outcome, design, wanted))[:, :, 0]
    return Estimates(*both[:, :n_series]), Estimates(*both[:, n_series:])


def _warnings(
    scores: Quantity, rows: NDArray[np.bool_], items: list[dict[str, Any]]
) -> Iterator[str]:
    if not rows.any():
        yield "None of these rows has both topics and a score."
    elif np.ptp(scores.values[rows]) == 0:
        yield f"{quoted(scores.name)} is the same in every row, so no topic goes with it."
    elif n_small := sum(item["effect"] is None and item["n_documents"] > 0 for item in items):
        yield (
            f"Topics with under {MIN_DOCUMENTS} scored documents, or with as few outside them, "
            f"have no effect or interval: {n_small:,}."
        )
