"""How a score goes with each tag: the mean of the rows that have it, and of the other rows."""

import numpy as np

from slda_engine.statistics.estimates import Estimates, Sums, estimates, left_out_residuals
from slda_engine.statistics.rows import Floats, Rows


def effects(tags: Rows, scores: Rows) -> tuple[Estimates, Estimates]:
    """For each column of `tags`: the mean score with it, and that less the mean without it.

    A cell is the part of the row's weight that has the tag, which is 0 or 1 unless the row stands
    for several passages. `scores` has one column. A side with no rows gives NaN.
    """
    weights, mean = tags.weights[:, None], scores.moments.mean
    y = scores.read(slice(None)) - mean
    # The first axis is the side: with the tag, and without it.
    totals, means = np.zeros((2, 2, 1, tags.n_columns))
    for rows, block in tags.blocks():
        parts = weights[rows] * np.array([block, 1 - block])
        totals += parts.sum(axis=1, keepdims=True)
        means += y[rows].T @ parts
    totals[totals <= 0] = np.nan
    means /= totals
    of_mean, of_effect = np.zeros((2, len(Sums._fields), tags.n_columns))
    for rows, block in tags.blocks():
        a = weights[rows] * np.array([block, 1 - block]) / totals
        moves = a * left_out_residuals(y[rows] - means, a)
        of_mean += _sums(a[0], moves[0], means[0])
        fitted = means[1] + block * (means[0] - means[1])
        of_effect += _sums(a[0] - a[1], moves[0] - moves[1], fitted)
    inside, outside = means[:, 0]
    return (
        estimates(inside + mean, Sums(*of_mean), scores),
        estimates(inside - outside, Sums(*of_effect), scores),
    )


def _sums(a: Floats, moves: Floats, fitted: Floats) -> list[Floats]:
    """`moves` is how far the estimate would move if each row were left out."""
    a2 = a * a
    return [term.sum(axis=0) for term in (moves * moves, a2, a2 * a, a2 * a2, a2 * a * fitted)]
