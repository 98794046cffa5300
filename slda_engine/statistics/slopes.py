"""How a score goes with each topic: one weighted regression for each, on that topic alone.

A row's topics add up to one, so a slope is the difference between a row that is wholly on the
topic and one on the usual mix of the others.
"""

import numpy as np

from slda_engine.statistics.estimates import Estimates, Sums, estimates, left_out_residuals
from slda_engine.statistics.rows import Floats, Rows


def slopes(topics: Rows, scores: Floats) -> Estimates:
    """One for each column of `topics`; NaN for one that does not vary."""
    outcome = Rows.of(scores[:, None], topics.weights).moments
    shares = (topics.weights / topics.weights.sum())[:, None]
    y = (scores - outcome.mean)[:, None]
    mean, spread, _ = topics.moments
    value = np.zeros(topics.n_columns)
    for rows, block in topics.blocks():
        value += (shares[rows] * y[rows])[:, 0] @ (block - mean) / spread
    sums = np.zeros((len(Sums._fields), topics.n_columns))
    for rows, block in topics.blocks():
        x = block - mean
        a, fitted = shares[rows] * x / spread, value * x
        residuals = left_out_residuals(y[rows] - fitted, shares[rows] + a * x)
        a2 = a * a
        terms = (a2 * residuals * residuals, a2, a2 * a, a2 * a2, a2 * a * fitted)
        sums += [term.sum(axis=0) for term in terms]
    return estimates(value, Sums(*sums), outcome)
