"""Groups' means and their differences, by weighted least squares, for many outcomes at once."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, hstack

from slda_engine.statistics.estimates import Estimates, Sums, estimates, left_out_residuals
from slda_engine.statistics.rows import Floats, Rows

_COLLINEAR = 1e-10  # of the largest eigenvalue
_IDENTIFIED = 1e-5


# For each of N rows: whole numbers from 0 are categories, and floats are a quantity, with NaN for
# none. A matrix has a column of 0s and 1s for each of several options.
Control: TypeAlias = NDArray[np.int64] | Floats | csr_array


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
