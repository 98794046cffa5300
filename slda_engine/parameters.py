"""What a trained model consists of."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Backend = Literal["numba", "numpy"]
Method = Literal["collapsed", "vb"]

MAX_PASSES = 20  # of inference: bounds the time for a long text, from about 8,000 tokens
MAX_OWN_WEIGHT = 0.4  # half as much again as that of news, and some repeats are still fresh
MIX_THRESHOLD = 0.35  # of a topic that was found, not taught, in a model of several tags
_SUM_TOLERANCE = 1e-3  # well above float32's rounding, and well below a real fault
_MAX_SUM = 1 + _SUM_TOLERANCE
# Inside these limits no product or quotient in inference overflows.
PRIOR_RANGE = (1e-10, 1e10)
_MIN_BACKGROUND = 1e-30


@dataclass(frozen=True, eq=False)
class MainTopics:
    """Gives a document a belief q about its main topic, which adds `strength` * q to alpha.

    q = softmax(bias + directions (vector - centre) + word_weight * gains / sqrt(length)), where
    the vector has length 1, and the gains of the document's words follow from beta.
    """

    directions: NDArray[np.float32]  # K x dimensions, of which there are none for words only
    centre: Floats  # dimensions
    bias: Floats  # K
    word_weight: float
    strength: float  # in tokens
    # For passages, the direction and then the bias of one more class: that of no topic. Or empty.
    spike: Floats = field(default_factory=lambda: np.zeros(0))


@dataclass(frozen=True, eq=False)
class Corrections:
    """What people's decisions add to a model: their edits, and their codes.

    A text is read by the *parts*, which are the topics as they would be had none been merged. That
    mix is multiplied by exp(bias + directions (vector - centre) + word_weights counts /
    sqrt(length)) and scaled to sum to 1. Then each part's share goes to its owner.

    With several tags the mix stays as it is. That sum, plus `mix_weights` times the logit of the
    mix, is a passage's logit for the part, and a row has a topic if it has any of its parts.
    """

    beta: csr_array  # K x V float32: of the parts
    alpha: Floats  # K: of the parts
    sizes: Floats  # K: each part's slab tokens; 0 for one that no longer reads anything
    owners: NDArray[np.int32]  # K: a part's own number, or the topic that it was merged into
    bias: Floats  # K
    directions: NDArray[np.float32]  # K x dimensions
    word_weights: csr_array  # K x V float32
    word_rules: NDArray[np.int32]  # rows of a part (-1 for all), a word, and 1 to have it or 0
    # K each with several tags, and empty with one.
    mix_weights: Floats = field(default_factory=lambda: np.zeros(0))  # 1 if found, 0 for a code
    thresholds: Floats = field(default_factory=lambda: np.zeros(0))  # a tag's least probability

    @cached_property
    def by_word(self) -> csr_array:
        return self.word_weights.T.tocsr()


@dataclass(frozen=True, eq=False)
class Parameters:
    """K topics over V words, the background, and the priors."""

    beta: csr_array  # K x V float32; a row sums to 1, or is all zero for a topic with no words
    background: Floats  # V: eps, which spike words are drawn from
    alpha: Floats  # K: the Dirichlet prior of a document's topic mix
    pi: Floats  # (spike, slab): the Beta prior of lambda; no spike is plain LDA
    main_topics: MainTopics | None = None  # without, alpha is every document's prior
    corrections: Corrections | None = None  # with them, beta and alpha are their parts' sums
    max_plain_passes: int = MAX_PASSES  # a text that needs more gets fewer, accelerated ones
    tags_by_vector_alone: bool = False  # whether a text with no known word still gets a topic
    tags_several: bool = False  # whether its documents are the passages of a row
    own_weight: float = 0.0  # of the spike's second part, which is a document's own words

    @cached_property
    def emptied(self) -> NDArray[np.bool_]:
        """K: the topics that were merged away or dissolved, and get no share of any text."""
        if (edited := self.corrections) is None:
            return np.zeros(self.n_topics, np.bool_)
        return np.asarray(np.bincount(edited.owners, edited.sizes, self.n_topics) == 0)

    @property
    def n_topics(self) -> int:
        return int(self.beta.shape[0])

    @property
    def n_words(self) -> int:
        return int(self.beta.shape[1])

    @property
    def n_dimensions(self) -> int:
        """Of the vectors that it reads; 0 for words only."""
        return 0 if self.main_topics is None else len(self.main_topics.centre)

    def validate(self) -> None:
        """Raise ValueError unless kernels can safely use these arrays, wherever they came from."""
        _check_structure(self.beta)
        _check_topics(self.beta)
        _check_vector("background", self.background, self.n_words)
        _check_vector("alpha", self.alpha, self.n_topics)
        _check_vector("pi", self.pi, 2)
        low, high = PRIOR_RANGE
        _require(_within(self.background, _MIN_BACKGROUND, _MAX_SUM), "background must be positive")
        _require(abs(self.background.sum() - 1) <= _SUM_TOLERANCE, "background must sum to 1")
        _require(_within(self.alpha, low, high), f"alpha must be between {low:g} and {high:g}")
        _require(
            _within(self.pi if self.pi[0] else self.pi[1:], low, high),
            f"pi must be between {low:g} and {high:g}, though its spike part may be 0",
        )
        _require(0 < self.max_plain_passes <= MAX_PASSES, f"passes must be 1 to {MAX_PASSES}")
        _require(
            0 <= self.own_weight <= MAX_OWN_WEIGHT, f"own_weight must be 0 to {MAX_OWN_WEIGHT}"
        )
        if self.main_topics is not None:
            _check_main_topics(self.main_topics, self.n_topics)

    def corrected(self, corrections: Corrections) -> "Parameters":
        """These parameters with the topics that the parts in `corrections` add up to."""
        if n_new := self.tags_several * (len(corrections.owners) - len(corrections.thresholds)):
            corrections = replace(  # Parts that have none yet are tagged by their mix.
                corrections,
                mix_weights=np.append(corrections.mix_weights, np.ones(n_new)),
                thresholds=np.append(corrections.thresholds, np.full(n_new, MIX_THRESHOLD)),
            )
        _check_corrections(corrections, self.n_words, self.n_dimensions)
        owners, sizes = corrections.owners, corrections.sizes
        shares = sizes / np.maximum(np.bincount(owners, sizes)[owners], 1e-30)
        weights = csr_array((shares, (owners, np.arange(len(owners)))), (len(owners),) * 2)
        beta = csr_array(weights @ corrections.beta)
        beta.eliminate_zeros()
        beta.sort_indices()
        beta.data /= np.repeat(beta.sum(axis=1), np.diff(beta.indptr))  # a part may have no words
        alpha = np.bincount(owners, corrections.alpha, len(owners)).clip(*PRIOR_RANGE)
        return replace(self, beta=beta.astype(np.float32), alpha=alpha, corrections=corrections)


def _check_corrections(edited: Corrections, n_words: int, n_dimensions: int) -> None:
    for matrix in (edited.beta, edited.word_weights):
        _check_structure(matrix)
    _check_topics(edited.beta)
    n_topics, owners, rules = edited.beta.shape[0], edited.owners, edited.word_rules
    for name in ("alpha", "sizes", "bias"):
        _check_vector(f"the corrections' {name}", getattr(edited, name), n_topics)
    _require(
        edited.beta.shape == edited.word_weights.shape == (len(owners), n_words)
        and edited.directions.shape == (n_topics, n_dimensions),
        "the corrections must have a row for each topic",
    )
    _require(
        _within(owners, 0, n_topics - 1) and (owners[owners] == owners).all(),
        "a topic is merged into one that is not there",
    )
    _require(
        _within(edited.alpha, *PRIOR_RANGE)
        and _within(edited.sizes, 0, 1e15)
        and edited.sizes.any(),
        "the corrections must leave a topic, and their sizes must be in range",
    )
    _require(
        len(edited.mix_weights) == len(edited.thresholds)
        and _within(edited.mix_weights, 0, 1)
        and _within(edited.thresholds, 1e-9, 1),
        "each topic must have a threshold and a weight for its mix, from 0 to 1",
    )
    weights = edited.bias, edited.directions, edited.word_weights.data
    _require(
        all(_within(part, -PRIOR_RANGE[1], PRIOR_RANGE[1]) for part in weights),
        "the corrections' weights must be finite",
    )
    _require(
        ((rules >= [-1, 0, 0]) & (rules < [n_topics, n_words, 2])).all(),
        "a rule names a topic or word that is not there",
    )


def _check_main_topics(main: MainTopics, n_topics: int) -> None:
    _check_vector("the main topics' bias", main.bias, n_topics)
    _check_vector("the spike's weights", main.spike, main.spike.size and main.centre.size + 1)
    _check_vector("the vectors' centre", main.centre, main.centre.size)
    _require(
        main.directions.dtype == np.float32
        and main.directions.shape == (n_topics, len(main.centre)),
        "the main topics' directions must be float32, topics x dimensions",
    )
    high, weights = PRIOR_RANGE[1], np.array([main.word_weight, main.strength])
    _require(
        all(_within(part, -high, high) for part in (main.directions, main.centre, main.bias))
        and _within(main.spike, -high, high)
        and _within(weights, 0, high),
        f"the main topics' weights must be finite and below {high:g}",
    )


def _check_structure(beta: csr_array) -> None:
    _require(isinstance(beta, csr_array) and beta.ndim == 2, "beta must be a CSR matrix")
    n_topics, n_words = beta.shape
    _require(n_topics > 0 and n_words > 0, "beta must have at least one topic and one word")
    indptr, words = beta.indptr, beta.indices
    _require(indptr.dtype.kind == words.dtype.kind == "i", "beta's indices must be integers")
    _require(
        indptr.shape == (n_topics + 1,)
        and words.shape == beta.data.shape == (indptr[-1],)
        and indptr[0] == 0
        and (indptr[:-1] <= indptr[1:]).all(),
        "beta's row offsets do not match its entries",
    )
    _require(_within(words, 0, n_words - 1), "beta names a word outside the vocabulary")
    cells = np.repeat(np.arange(n_topics) * n_words, np.diff(indptr)) + words
    cells.sort(kind="stable")
    _require((cells[:-1] < cells[1:]).all(), "beta lists a word twice in one topic")


def _check_topics(beta: csr_array) -> None:
    _require(beta.dtype == np.float32, f"beta must be float32, not {beta.dtype}")
    _require(_within(beta.data, 0, _MAX_SUM), "beta must hold probabilities")
    sums = beta @ np.ones(beta.shape[1])
    wrong = np.flatnonzero((sums != 0) & (abs(sums - 1) > _SUM_TOLERANCE))
    _require(not wrong.size, f"beta's topics must each sum to 1, unlike {wrong[:5].tolist()}")


def _check_vector(name: str, vector: Floats, size: int) -> None:
    _require(
        isinstance(vector, np.ndarray) and vector.dtype == np.float64 and vector.shape == (size,),
        f"{name} must be {size} float64 numbers",
    )


def _within(values: NDArray[np.number], low: float, high: float) -> bool:
    """False for NaN too."""
    return bool(((values >= low) & (values <= high)).all())


def _require(condition: bool | np.bool_, fault: str) -> None:
    if not condition:
        raise ValueError(f"Invalid model: {fault}.")
