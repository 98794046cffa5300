"""What topics say about a corpus's groups and scores, and how surely.

`contrasts` compares groups by weighted least squares, `overlapping_differences` compares groups
that share rows, and `effects` says how a score goes with each tag.

Each estimate is a weighted sum of rows, sum(a_i * y_i), and `estimates` gives its interval.
It starts from the robust variance HC3 (MacKinnon and White 1985). That is measured at the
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

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, hstack
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from slda_engine.parameters import Floats

_BLOCK_CELLS = 2**17  # a block and its temporaries stay in the processor's cache
_MIN_BLOCK_ROWS = 256  # or matrix products would be slow
_ROUNDING = 1e-7  # of probabilities in single precision

_UPPER_QUANTILE = 0.975
_Z = ndtri(_UPPER_QUANTILE)
_MAX_LEVERAGE = 1 - 1e-6  # a row that is fitted exactly has no residual to scale up

_COLLINEAR = 1e-10  # of the largest eigenvalue
_IDENTIFIED = 1e-5


# For each of N rows: whole numbers from 0 are categories, and floats are a quantity, with NaN for
# none. A matrix has a column of 0s and 1s for each of several options.
Control: TypeAlias = NDArray[np.int64] | Floats | csr_array

_LEAST_VARIANCE_LEFT = 1e-8  # of a group's variance, which the controls must leave


class Moments(NamedTuple):
    """Weighted, for each column."""

    mean: Floats
    variance: Floats  # NaN for a column that does not vary
    skew: Floats  # the third central moment over the second


@dataclass(frozen=True)
class Rows:
    """A table that is read a block at a time, so that rows x topics is never in memory."""

    read: Callable[[slice], Floats]  # these rows, with all columns
    n_columns: int
    weights: Floats  # N, all positive
    are_shares: bool = False  # a cell is 0 or 1, or a mean of those

    @classmethod
    def of(cls, table: Floats, weights: Floats, *, are_shares: bool = False) -> "Rows":
        return cls(table.__getitem__, table.shape[1], weights, are_shares)

    def blocks(self, other_width: int = 0) -> Iterator[tuple[slice, Floats]]:
        size = max(_BLOCK_CELLS // max(self.n_columns, other_width), _MIN_BLOCK_ROWS)
        for start in range(0, len(self.weights), size):
            rows = slice(start, start + size)
            yield rows, self.read(rows)

    @cached_property
    def moments(self) -> Moments:
        shares = self.weights / self.weights.sum()
        mean, second, third = np.zeros((3, self.n_columns))
        for rows, block in self.blocks():
            mean += shares[rows] @ block
        for rows, block in self.blocks():
            centred = block - mean
            squares = centred * centred
            second += shares[rows] @ squares
            third += shares[rows] @ (squares * centred)
        second[second <= (_ROUNDING * mean) ** 2] = np.nan
        # The skew of 0s and 1s follows from their mean, even if only one of the two was seen.
        is_unseen = self.are_shares & np.isnan(second)
        return Moments(mean, second, np.where(is_unseen, 1 - 2 * mean, third / second))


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


class Design(NamedTuple):
    groups: NDArray[np.int64]  # N: each row's group, from 0
    controls: Sequence[Control] = ()


class Inverse(NamedTuple):
    matrix: Floats
    scales: Floats  # of the regressors
    unknown: Floats  # the directions of the scaled regressors in which the rows do not vary


def contrasts(outcomes: Rows, design: Design, wanted: Floats) -> Estimates:
    """C x outcomes, for `wanted`: C x groups, each row a sum of the groups' coefficients.

    Without controls, a coefficient is the group's mean. A contrast is NaN if it names an empty
    group, or if the controls leave no way to tell its groups apart.
    """
    weights, n_wanted = outcomes.weights, len(wanted)
    x = regressors(design, wanted.shape[1], weights)
    weighted = csr_array(diags_array(weights) @ x)
    gram = (x.T @ weighted).toarray()
    inverse, scales, null_space = invert(gram)
    wanted = np.pad(wanted, ((0, 0), (0, len(gram) - wanted.shape[1])))
    scaled = wanted / scales
    unknown = np.linalg.norm(scaled @ null_space, axis=1)
    is_known = unknown < _IDENTIFIED * np.linalg.norm(scaled, axis=1)

    # Centred, so that a score such as a Unix time loses no digits.
    mean = outcomes.moments.mean
    totals = sum(weighted[rows].T @ (block - mean) for rows, block in outcomes.blocks())
    coefficients, influence = inverse @ totals, inverse @ wanted.T
    variance = np.zeros((n_wanted, outcomes.n_columns))
    squares, cubes, fourths = np.zeros((3, n_wanted, 1))
    cubes_by_x = np.zeros((len(gram), n_wanted))
    for rows, block in outcomes.blocks(max(len(gram), n_wanted)):
        part = x[rows]
        leverages = weighted[rows].multiply(part @ inverse).sum(axis=1)[:, None]
        residuals = left_out_residuals(block - mean - part @ coefficients, leverages)
        a = weighted[rows] @ influence
        a2 = a * a
        a3 = a2 * a
        variance += a2.T @ (residuals * residuals)
        cubes_by_x += part.T @ a3
        for total, power in ((squares, a2), (cubes, a3), (fourths, a2 * a2)):
            total[:, 0] += power.sum(axis=0)
    squares[~is_known] = np.nan
    value = wanted @ coefficients + np.outer(wanted.sum(axis=1), mean)
    value[~is_known] = np.nan
    sums = Sums(variance, squares, cubes, fourths, cubes_by_x.T @ coefficients)
    return estimates(value, sums, outcomes)


def invert(gram: Floats) -> Inverse:
    """A pseudo-inverse, since regressors may repeat each other."""
    scales = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
    values, vectors = np.linalg.eigh(gram / np.outer(scales, scales))
    is_kept = values > _COLLINEAR * values[-1]
    basis = vectors[:, is_kept] / scales[:, None]
    return Inverse(basis / values[is_kept] @ basis.T, scales, vectors[:, ~is_kept])


def regressors(design: Design, n_groups: int, weights: Floats) -> csr_array:
    """N x P. Columns may repeat each other, since only contrasts are read."""
    parts = [_indicators(design.groups, n_groups)]
    for control in design.controls:
        if isinstance(control, csr_array):
            parts.append(control)
        elif control.dtype.kind == "i":
            parts.append(_indicators(control, int(control.max()) + 1))
        elif (known := ~np.isnan(control)).any():
            centred = control - np.average(control[known], weights=weights[known])
            parts.append(csr_array(np.column_stack([np.where(known, centred, 0), ~known])))
    return csr_array(hstack(parts))


def _indicators(codes: NDArray[np.int64] | Floats, n_codes: int) -> csr_array:
    return csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)), (len(codes), n_codes))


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


def overlapping_differences(
    outcomes: Rows, members: csr_array, controls: Sequence[Control], reference: int | None
) -> Estimates:
    """Groups x outcomes: each against `reference`, or else against the rows outside it.

    `members` is rows x groups, of 0s and 1s. A group that the controls repeat gets NaN.

    Each group has a regression of its own: the outcome on whether a row is in it, and on the
    controls. Its slope is the difference from the rows outside it. Its mean, with the controls held
    constant, is the overall mean plus the slope times the share outside. Two such means differ with
    the variance of the difference of their influences, so a row in both is not counted twice.
    """
    shares, mean = outcomes.weights / outcomes.weights.sum(), outcomes.moments.mean
    z = regressors(Design(np.zeros(len(shares), np.int64), controls), 1, shares)
    weighted = csr_array(diags_array(shares) @ z)
    inverse = invert((z.T @ weighted).toarray()).matrix
    # Frisch, Waugh and Lovell: the controls are first taken out of the groups and the outcomes.
    totals, inside = (weighted.T @ members).toarray(), members.T @ shares
    x_fit = inverse @ totals
    spread = inside - (totals * x_fit).sum(axis=0)
    is_whole = (
        inside > 1 - _LEAST_VARIANCE_LEFT
    )  # its mean is the overall one, so it can be compared
    is_known = spread > _LEAST_VARIANCE_LEFT * inside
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
    is_known &= sums[1, :, 0] > _LEAST_VARIANCE_LEFT * shares.min()  # or the two have the same rows
    value = means - has_base * means[base]
    value[~is_known] = sums[1, ~is_known] = np.nan
    return estimates(value, Sums(sums[0].clip(min=0), *sums[1:]), outcomes)


def _squared(c: Floats, y: Floats, d: Floats, slopes: Floats, t: Floats) -> Floats:
    """The rows' sum of (c * y - d * slope + t)^2, without a table of rows x groups x outcomes."""
    plain = (c * c).T @ (y * y) + 2 * c.T @ (y * t) + (t * t).sum(axis=0)
    mixed = (c * d).T @ y + d.T @ t
    return np.asarray(plain - 2 * slopes * mixed + slopes**2 * (d * d).sum(axis=0)[:, None])
