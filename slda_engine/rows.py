"""What a caller gives for each row of counts besides its words, checked."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.bags import Bags
from slda_engine.inference.prior import Vectors


class RowFacts(NamedTuple):
    """What was not given has no columns, or is all -1."""

    vectors: Vectors
    wording: csr_array
    labels: NDArray[np.intp]

    @classmethod
    def checked(
        cls, n_rows: int, n_topics: int, vectors: Any, wording: Any, labels: Any
    ) -> "RowFacts":
        return cls(
            np.zeros((n_rows, 0), np.float32) if vectors is None else read_vectors(vectors, n_rows),
            csr_array((n_rows, 0)) if wording is None else _read_wording(wording, n_rows),
            np.full(n_rows, -1) if labels is None else _read_labels(labels, n_rows, n_topics),
        )

    def take(self, rows: NDArray[np.intp]) -> "RowFacts":
        return RowFacts._make(field[rows] for field in self)


def read_vectors(given: Any, n_rows: int) -> Vectors:
    vectors = np.asarray(given)
    if vectors.dtype.kind not in "biuf" or vectors.ndim != 2 or not vectors.shape[1]:
        raise ValueError(
            "vectors must be a dense matrix of numbers, documents x dimensions, "
            f"not {vectors.dtype} of shape {vectors.shape}."
        )
    _check_rows("vectors", len(vectors), n_rows)
    if not (-1e15 < vectors.min(initial=0) <= vectors.max(initial=0) < 1e15):  # squares must fit
        raise ValueError("vectors must be finite and below 1e15, but some are NaN or larger.")
    return np.require(vectors, np.float32, ["C", "W"])


def _read_wording(given: Any, n_rows: int) -> csr_array:
    try:
        bags = Bags.from_matrix(given)
    except ValueError as error:
        raise ValueError(f"wording must be a matrix of counts. {error}") from None
    _check_rows("wording", bags.n_documents, n_rows)
    return bags.to_matrix(np.shape(given)[1])


def _read_labels(given: Any, n_rows: int, n_topics: int) -> NDArray[np.intp]:
    labels = np.asarray(given)
    is_numbers = labels.ndim == 1 and labels.dtype.kind in "iuf"
    if not (is_numbers and np.isin(labels, np.arange(-1, n_topics)).all()):
        raise ValueError(f"labels must hold a topic from 0 to {n_topics - 1}, or -1, for each row.")
    _check_rows("labels", len(labels), n_rows)
    return labels.astype(np.intp)


def _check_rows(name: str, found: int, n_rows: int) -> None:
    if found != n_rows:
        raise ValueError(f"{name} has {found} rows, but the counts have {n_rows}.")
