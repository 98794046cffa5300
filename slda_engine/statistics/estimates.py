"""Intervals and p-values of estimates that are weighted sums of rows: sum(a_i * y_i).

They start from the robust variance HC3 (MacKinnon and White 1985). That is measured at the
estimate, so a small group that happens to lack a rare topic looks certain to lack it. As in
Wilson's interval for a proportion, a value is therefore also judged by the variance that would
hold if it were true, and the wider of the two bounds counts.

That variance comes from the two-point distribution with y's first three moments, whose variance
at the mean m is  variance + skew * (m - mean) - (m - mean)^2.  This is exact for a y of 0s and 1s.
To move the estimate by t, least squares moves each row's mean by t * a_i / sum(a^2), and so the
estimate's variance by  tilt * t - bend * t^2.  Both terms vanish in large samples.

Two groups that both lack a tag would still seem certain to be equal. So the error of a share is
never taken as less than sum(a^2), which is what one row on each side would add to the estimate.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from slda_engine.statistics.rows import Floats, Rows

_UPPER_QUANTILE = 0.975
_Z = ndtri(_UPPER_QUANTILE)
_MAX_LEVERAGE = 1 - 1e-6  # a row that is fitted exactly has no residual to scale up


class Estimates(NamedTuple):
    """Arrays of one shape, with NaN for what the rows cannot tell."""

    value: Floats
    standard_error: Floats  # HC3
    low: Floats
    high: Floats
    p_value: Floats  # of a true value of zero


class Sums(NamedTuple):
    """Over the rows. They broadcast to the shape of the estimates."""

    variance: Floats  # a^2 * (residual / (1 - leverage))^2
    squares: Floats  # a^2
    cubes: Floats  # a^3
    fourths: Floats  # a^4
    cubes_by_fit: Floats  # a^3 * (fitted - mean)


def left_out_residuals(residuals: Floats, leverages: Floats) -> Floats:
    """Each row's residual from a fit to the other rows."""
    return np.asarray(residuals / (1 - np.minimum(leverages, _MAX_LEVERAGE)))


def estimates(value: Floats, sums: Sums, outcomes: Rows) -> Estimates:
    tilt = (outcomes.moments.skew * sums.cubes - 2 * sums.cubes_by_fit) / sums.squares
    bend = sums.fourths / sums.squares**2
    # Satterthwaite's degrees of freedom: n - 1 for a mean of n rows.
    freedom = np.maximum(1 / bend - 1, 1)
    error, least_error = np.sqrt(sums.variance), sums.squares * outcomes.are_shares
    margin = np.maximum(stdtrit(freedom, _UPPER_QUANTILE) * error, _Z * least_error)

    # The roots of  t^2 = 1.96^2 * (variance + tilt * t - bend * t^2).
    leading = 1 / _Z**2 + bend
    middle = tilt / (2 * leading)
    reach = np.sqrt(middle**2 + sums.variance / leading)
    low = value + np.minimum(middle - reach, -margin)
    high = value + np.maximum(middle + reach, margin)

    at_zero = np.sqrt(np.maximum(sums.variance - tilt * value - bend * value**2, least_error**2))
    with np.errstate(divide="ignore", invalid="ignore"):
        below = -np.abs(value)
        p_value = 2 * np.fmax(stdtr(freedom, below / error), ndtr(below / at_zero))
    p_value = np.where(np.isnan(tilt + outcomes.moments.variance), np.nan, p_value)
    return Estimates(value, np.where(np.isnan(tilt), np.nan, error), low, high, p_value)


def q_values(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's false discovery rates, over all that are not NaN.

    SciPy has this in `scipy.stats`, whose import would add half a second to the service's start.
    """
    flat, result = p_values.ravel(), np.full(p_values.size, np.nan)
    order = np.argsort(flat)[: np.count_nonzero(~np.isnan(flat))]
    rates = flat[order] * len(order) / np.arange(1, len(order) + 1)
    result[order] = np.minimum.accumulate(rates[::-1])[::-1]
    return result.reshape(p_values.shape)
