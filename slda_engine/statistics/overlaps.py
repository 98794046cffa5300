"""Differences between groups that share rows, as the options of "tick all that apply" do.

Each group has a regression of its own: the outcome on whether a row is in it, and on the controls.
Its slope is the difference from the rows outside it. Its mean, with the controls held constant, is
the overall mean plus the slope times the share outside. Two such means differ with the variance of
the difference of their influences, row by row, so a row that is in both is not counted twice.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, diags_array

from slda_engine.statistics.contrasts import Control, Design, invert, regressors
from slda_engine.statistics.estimates import Estimates, Sums, estimates, left_out_residuals
from slda_engine.statistics.rows import Floats, Rows

_IDENTIFIED = 1e-8  # of a group's variance, which the controls must leave


def overlapping_differences(
    outcomes: Rows, members: csr_array, controls: Sequence[Control], reference: int | None
) -> Estimates:
    """Groups x outcomes: each against `reference`, or else against the rows outside it.

    `members` is rows x groups, of 0s and 1s. A group that the controls repeat gets NaN.
    """
    shares, mean = outcomes.weights / outcomes.weights.sum(), outcomes.moments.mean
    z = regressors(Design(np.zeros(len(shares), np.int64), controls), 1, shares)
    weighted = csr_array(diags_array(shares) @ z)
    inverse = invert((z.T @ weighted).toarray()).matrix
    # Frisch, Waugh and Lovell: the controls are first taken out of the groups and the outcomes.
    totals, inside = (weighted.T @ members).toarray(), members.T @ shares
    x_fit = inverse @ totals
    spread = inside - (totals * x_fit).sum(axis=0)
    is_whole = inside > 1 - _IDENTIFIED  # its mean is the overall one, so it can be compared
    is_known = spread > _IDENTIFIED * inside
    spread[~is_known] = np.inf
    y_totals, products = np.zeros((2, 1, outcomes.n_columns))
    for rows, block in outcomes.blocks():
        y_totals = y_totals + weighted[rows].T @ (block - mean)
        products = products + members[rows].T @ (shares[rows, None] * (block - mean))
    y_fit = inverse @ y_totals
    slopes = (products - totals.T @ y_fit) / spread[:, None]

    outside = np.ones(len(inside)) if reference is None else 1 - inside
    base = [0 if reference is None else reference]
    has_base = float(reference is not None)
    others = slopes if reference is None else slopes[base]
    sums = np.zeros((len(Sums._fields), *slopes.shape))
    for rows, block in outcomes.blocks(max(members.shape[1], len(inverse))):
        part, w, is_in = z[rows], shares[rows, None], members[rows].toarray()
        x, fitted = is_in - part @ x_fit, part @ y_fit
        y, own = block - mean - fitted, w * x / spread
        leverages = weighted[rows].multiply(part @ inverse).sum(axis=1)[:, None] + own * x
        # A row's influence on a group's figure is  c * y - d * slope.
        c = left_out_residuals(outside * own, leverages)
        d = c * x + has_base * w * (is_in - inside)
        a = outside * own - has_base * (outside * own)[:, base]
        c, t = c - has_base * c[:, base], has_base * d[:, base] * slopes[base]
        sums[0] += _squared(c, y, d, slopes, t)
        a2 = a * a
        a3 = a2 * a
        sums[1:4] += np.array([a2, a3, a2 * a2]).sum(axis=1)[:, :, None]
        other_x = x if reference is None else x[:, base]
        sums[4] += a3.T @ fitted + slopes * (a3.clip(min=0) * x).sum(axis=0)[:, None]
        sums[4] += others * (a3.clip(max=0) * other_x).sum(axis=0)[:, None]

    means = outside[:, None] * slopes
    if reference is not None:
        is_known = (is_known | is_whole) & (is_known | is_whole)[reference]
    is_known &= sums[1, :, 0] > _IDENTIFIED * shares.min()  # or the two have the same rows
    value = means - has_base * means[base]
    value[~is_known] = sums[1, ~is_known] = np.nan
    return estimates(value, Sums(sums[0].clip(min=0), *sums[1:]), outcomes)


def _squared(c: Floats, y: Floats, d: Floats, slopes: Floats, t: Floats) -> Floats:
    """The rows' sum of (c * y - d * slope + t)^2, without a table of rows x groups x outcomes."""
    plain = (c * c).T @ (y * y) + 2 * c.T @ (y * t) + (t * t).sum(axis=0)
    mixed = (c * d).T @ y + d.T @ t
    return np.asarray(plain - 2 * slopes * mixed + slopes**2 * (d * d).sum(axis=0)[:, None])
