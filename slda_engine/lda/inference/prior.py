"""A document's own prior on its topic mix: alpha + strength * q, with q from `MainTopics`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.bags import Bags
from slda_engine.jit import helper, kernel
from slda_engine.parameters import Corrections, Floats, MainTopics, Parameters

Vectors = NDArray[np.float32]  # documents x dimensions; a row of zeros is no vector

SLAB_ODDS = 1.5  # a word comes from its document's main topic three times in five


def word_gains(parameters: Parameters) -> csr_array:
    """K x V: the log of how much likelier a word makes each main topic than one that lacks it."""
    beta, (spike, slab) = parameters.beta, parameters.pi / parameters.pi.sum()
    in_topics = parameters.alpha / parameters.alpha.sum() @ beta
    frequencies = slab * in_topics + spike * parameters.background + 1e-30
    gains = np.log1p(SLAB_ODDS * beta.data / frequencies[beta.indices]).astype(np.float32)
    return csr_array((gains, beta.indices, beta.indptr), beta.shape)


class PriorTables(NamedTuple):
    """Gains by word: entries `starts[w]:starts[w + 1]` are the topics that have word w."""

    starts: NDArray[np.int64]  # V + 1
    topics: NDArray[np.uint32]
    gains: NDArray[np.float32]  # times the words' weight
    directions: NDArray[np.float32]  # K x dimensions
    at_centre: Floats  # K: what the directions give the mean vector
    bias: Floats  # K
    alpha: Floats  # K, or empty to get the scores themselves in place of a prior
    strength: float

    @classmethod
    def of(cls, parameters: Parameters, main: MainTopics) -> "PriorTables":
        by_word = word_gains(parameters).tocsc()
        return cls(
            by_word.indptr.astype(np.int64),
            by_word.indices.astype(np.uint32),
            by_word.data * np.float32(main.word_weight),
            main.directions.copy(),
            (main.directions * main.centre).sum(axis=1),
            main.bias.copy(),
            parameters.alpha.copy(),
            float(main.strength),
        )

    @classmethod
    def of_tagger(cls, tagger: Corrections, main: MainTopics | None) -> "PriorTables":
        by_word, centre = tagger.by_word, main.centre if main else np.zeros(0)
        return cls(
            by_word.indptr.astype(np.int64),
            by_word.indices.astype(np.uint32),
            by_word.data.astype(np.float32),
            tagger.directions.copy(),
            (tagger.directions * centre).sum(axis=1),
            np.where(tagger.sizes > 0, tagger.bias, -np.inf),
            np.zeros(0),
            1.0,
        )


def reference_priors(
    tables: PriorTables, bags: Bags, vectors: Vectors, start: int, stop: int, out: Floats
) -> None:
    """Fill rows `start:stop` of `out`, which is D x K."""
    for d in range(start, stop):
        words, counts = bags.document(d)
        scores = np.zeros_like(tables.bias)
        for word, count in zip(words, counts.astype(np.float64), strict=True):
            entries = slice(tables.starts[word], tables.starts[word + 1])
            scores[tables.topics[entries]] += count * tables.gains[entries]
        scores = tables.bias + scores / np.sqrt(max(counts.sum(dtype=np.float64), 1))
        if (vector := vectors[d].astype(np.float64)).any():
            scores += tables.directions @ vector / np.linalg.norm(vector) - tables.at_centre
        odds = np.exp(scores - scores.max())
        out[d] = tables.alpha + tables.strength * odds / odds.sum() if len(tables.alpha) else scores


@helper(fastmath=True)
def _dot(left: Vectors, row: int, right: Vectors, other: int) -> float:
    total = 0.0
    for i in range(right.shape[1]):
        total += np.float64(left[row, i]) * right[other, i]
    return total


@kernel
def compiled_priors(
    tables: PriorTables, bags: Bags, vectors: Vectors, start: int, stop: int, out: Floats
) -> None:
    """Not by a matrix product, whose rounding would depend on the rest of the batch."""
    n_topics = len(tables.bias)
    for d in range(start, stop):
        scores, n_tokens = out[d], 0.0
        scores[:] = 0.0
        for at in range(bags.indptr[d], bags.indptr[d + 1]):
            word, count = bags.words[at], np.float64(bags.counts[at])
            n_tokens += count
            for j in range(tables.starts[word], tables.starts[word + 1]):
                scores[tables.topics[j]] += count * tables.gains[j]
        largest, total, square = -np.inf, 0.0, _dot(vectors, d, vectors, d)
        for k in range(n_topics):
            scores[k] = tables.bias[k] + scores[k] / np.sqrt(max(n_tokens, 1.0))
            if square:
                product = _dot(tables.directions, k, vectors, d)
                scores[k] += product / np.sqrt(square) - tables.at_centre[k]
            largest = max(largest, scores[k])
        if not len(tables.alpha):
            continue
        for k in range(n_topics):
            scores[k] = np.exp(scores[k] - largest)
            total += scores[k]
        for k in range(n_topics):
            scores[k] = tables.alpha[k] + tables.strength * scores[k] / total
