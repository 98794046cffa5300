"""Documents as points: weighted word rows, and their projection to a few dimensions."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.products import Rows

Points = NDArray[np.float32]  # documents x dimensions

_SPARE_DIMENSIONS = 10  # the customary margin of a randomised SVD
_POWER_ROUNDS = 2  # clusters need the leading subspace only roughly
_ROUNDING = 1e-13  # of the largest squared length: any less is single precision's error


def unit(points: NDArray[np.floating]) -> Points:
    """Each row at length 1, or zero if it was."""
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    return np.asarray(points / np.maximum(lengths, 1e-30), np.float32)


def unit_sparse(rows: csr_array) -> csr_array:
    scaled = csr_array(rows, copy=True)
    scaled.sum_duplicates()
    lengths = np.sqrt(scaled.power(2).sum(axis=1))
    return scaled_rows(scaled, 1 / np.maximum(lengths, 1e-30))


def softmax(scores: Points) -> Points:
    """Of each row. SciPy's takes several times as long on short ones."""
    tops = np.take_along_axis(scores, scores.argmax(axis=1, keepdims=True), axis=1)
    odds = np.exp(scores - tops)
    return np.asarray(odds / np.einsum("ij->i", odds)[:, None])


def scaled_rows(rows: csr_array, factors: NDArray[np.floating]) -> csr_array:
    data = rows.data * np.repeat(factors, np.diff(rows.indptr))
    return csr_array((data, rows.indices, rows.indptr), rows.shape)


def scaled_columns(rows: csr_array, factors: NDArray[np.floating]) -> csr_array:
    """As `rows * factors`, which would go by way of another format."""
    scaled = csr_array(rows, copy=True)
    scaled.data = scaled.data * factors[scaled.indices]
    return scaled


def weighted_words(counts: csr_array, rarity_power: float = 1.0) -> csr_array:
    """TF-IDF rows of length 1, with the IDF raised to `rarity_power`."""
    rarity = 1 + np.log((1 + counts.shape[0]) / (1 + counts.count_nonzero(axis=0)))
    return unit_sparse(scaled_columns(counts.log1p(), rarity**rarity_power)).astype(np.float32)


def principal_components(points: Points, n_dimensions: int) -> Points:
    return _leading(points - points.mean(axis=0), n_dimensions)


def truncated_svd(rows: csr_array, n_dimensions: int, random: np.random.Generator) -> Points:
    """The rows along their leading singular vectors, by Halko, Martinsson and Tropp's method."""
    shape = rows.shape[0], min(n_dimensions + _SPARE_DIMENSIONS, *rows.shape)
    basis = random.standard_normal(shape, np.float32)
    by_row, by_column = Rows.of(rows), Rows.of(rows.T)
    for _ in range(_POWER_ROUNDS):
        basis = orthonormal(by_row @ (by_column @ basis))
    return _leading(by_row @ orthonormal(by_column @ basis), n_dimensions)


def orthonormal(columns: NDArray[np.floating]) -> Points:
    """A basis of their span, and zeros for any that add nothing. QR takes several times as long."""
    exact = columns.astype(np.float64)
    squares, directions = np.linalg.eigh(exact.T @ exact)
    is_real = squares > _ROUNDING * squares.max(initial=0)
    return np.asarray(exact @ (directions / np.sqrt(np.where(is_real, squares, np.inf))), "f")


def _leading(points: Points, n_dimensions: int) -> Points:
    directions = np.linalg.eigh(points.T @ points).eigenvectors[:, ::-1]
    return np.asarray(points @ directions[:, :n_dimensions], np.float32)
