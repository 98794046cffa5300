"""Checks of what callers pass to the estimator. Each error names the argument."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.bags import Bags
from slda_engine.geometry import Points
from slda_engine.parameters import Backend, Floats, Indices, Method, Parameters

MAX_TOPICS = 30_000  # the sampler numbers topics in 16 bits
_SPIKE_SHARE_RANGE = (1e-4, 0.999)


@dataclass(frozen=True)
class Settings:
    """The arguments of `SparseLDA`, checked."""

    n_topics: int
    seed: int
    n_threads: int | None
    method: Method
    effort: float
    spike_share: float
    learn_pi: bool
    backend: Backend

    def __post_init__(self) -> None:
        def require(name: str, holds: bool, expectation: str) -> None:
            if not holds:
                raise ValueError(f"{name} must be {expectation}, not {getattr(self, name)!r}.")

        effort, share, threads = self.effort, self.spike_share, self.n_threads
        require(
            "n_topics",
            _is_whole(self.n_topics, 1, MAX_TOPICS),
            f"a whole number from 1 to {MAX_TOPICS}",
        )
        require("seed", _is_whole(self.seed, 0), "a whole number from 0")
        require("n_threads", threads is None or _is_whole(threads, 1), "None, or at least 1")
        require("effort", _is_number(effort) and 0 < effort < math.inf, "a positive number")
        require("spike_share", _is_number(share) and 0 <= share < 1, "at least 0 and below 1")
        require("learn_pi", isinstance(self.learn_pi, bool | np.bool_), "True or False")
        for name, choices in (("method", get_args(Method)), ("backend", get_args(Backend))):
            require(name, getattr(self, name) in choices, " or ".join(map(repr, choices)))

    @property
    def usable_spike_share(self) -> float:
        """The Beta prior needs both of its parts well above zero, unless there is no spike."""
        return float(np.clip(self.spike_share, *_SPIKE_SHARE_RANGE)) if self.spike_share else 0.0


def check_seed_words(seed_words: Sequence[Sequence[int]], n_topics: int, n_words: int) -> None:
    if len(seed_words) > n_topics:
        raise ValueError(f"seed_words has {len(seed_words)} lists, but n_topics is {n_topics}.")
    for topic, words in enumerate(seed_words):
        if np.ndim(words) != 1 or not all(_is_whole(word, 0, n_words - 1) for word in words):
            raise ValueError(
                f"seed_words[{topic}] must be a list of column numbers from 0 to {n_words - 1}."
            )


def check_base(base: Parameters, n_topics: int, n_words: int) -> None:
    if not isinstance(base, Parameters):
        raise ValueError(f"base must be a fitted SparseLDA, not {type(base).__name__}.")
    base.validate()
    if base.n_topics > n_topics:
        raise ValueError(
            f"n_topics is {n_topics}, but base has {base.n_topics} topics, and none is dropped."
        )
    if base.n_words > n_words:
        raise ValueError(
            f"The counts have {n_words} columns, but must start with base's {base.n_words} words."
        )


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _is_whole(value: Any, low: int, high: float = math.inf) -> bool:
    return _is_number(value) and isinstance(value, Integral) and low <= int(value) <= high


class RowFacts(NamedTuple):
    """What a caller gives for each row besides its words. One left out is empty, or all -1."""

    vectors: Points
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


def read_vectors(given: Any, n_rows: int) -> Points:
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


class Passages(NamedTuple):
    """What a caller knows of P rows that are passages."""

    texts: Indices  # P: the number of each one's text
    weights: Floats  # P: how much each counts when anchors are chosen
    word_vectors: Points  # V x dimensions. A word with zeros anchors no topic.

    def take(self, rows: Indices) -> "Passages":
        return self._replace(texts=self.texts[rows], weights=self.weights[rows])


def read_passages(
    texts: Any, weights: Any, word_vectors: Any, facts: RowFacts, n_words: int
) -> Passages | None:
    if texts is None:
        return None
    n_rows, shape = len(facts.labels), (n_words, facts.vectors.shape[1])
    numbers = np.unique(np.ravel(texts), return_inverse=True)[1]
    _check_rows("texts", len(numbers), n_rows)
    worth = np.ones(n_rows) if weights is None else np.asarray(weights, np.float64)
    if worth.shape != (n_rows,) or not ((worth >= 0) & (worth < math.inf)).all():
        raise ValueError("weights must hold a finite number from 0 for each row.")
    if word_vectors is None:
        return Passages(numbers, worth, np.zeros((n_words, 0), np.float32))
    if np.shape(word_vectors) != shape or not np.isfinite(word_vectors).all():
        raise ValueError(f"word_vectors must be finite, and of shape {shape}.")
    return Passages(numbers, worth, np.asarray(word_vectors, np.float32))


def read_filler(given: Any, n_words: int) -> Floats:
    shares = np.zeros(n_words) if given is None else np.asarray(given, np.float64)
    if shares.shape != (n_words,) or not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError(f"filler must hold a share from 0 to 1 for each of the {n_words} words.")
    return shares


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
