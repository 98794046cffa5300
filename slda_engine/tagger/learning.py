"""Learns the tagger's weights from decisions on rows, which do not say in which passage.

It is logistic regression with multiple instances: a row's logit is pooled from its passages'.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit, logit
from threadpoolctl import threadpool_limits

from slda_engine.clustering import membership
from slda_engine.geometry import Points, scaled_columns
from slda_engine.parameters import Floats, Indices, Mask, Parameters
from slda_engine.progress import Tick, no_tick
from slda_engine.tagger.mentions import (
    ReadPassages,
    centred,
    passage_logits,
    per_root_length,
    pooled,
)

_ITERATIONS, _REMEMBERED = 30, 5
_TOPICS_AT_ONCE = 32  # bounds the memory
_LEAST_WEIGHT = 0.02  # in nats: a smaller one is not stored
# The spread of the Gaussian priors on an edit's step, each in its feature's unit.
_VECTOR_SPREAD, _WORD_SPREAD, _WORD_SPREAD_WITHOUT_VECTORS = 2.5, 1.3, 2.0
_LEAST_LEARNED = 0.3  # of the pooling: with none, only a row's best passage could be taught
_NEAR = -2.0  # in nats from the threshold: an edit learns from all such rows
_FAR_ROWS = 1500  # and from a sample of the others


class Features(NamedTuple):
    """Of P passages. Each column is scaled so that its weight's prior is a standard normal."""

    rows: Indices
    dense: Points  # the last column is constant
    words: csr_array

    @classmethod
    def of(cls, rows: Indices, blocks: list[Points], words: csr_array) -> "Features":
        dense = np.hstack([*blocks, np.ones((len(rows), 1))], dtype=np.float32)
        return cls(rows, dense, words.astype(np.float32))

    def of_rows(self, is_kept: Mask) -> "Features":
        kept = is_kept[self.rows]
        return Features(np.cumsum(is_kept)[self.rows[kept]] - 1, self.dense[kept], self.words[kept])

    def times(self, weights: Points) -> Points:
        width = self.dense.shape[1]
        return np.asarray(self.dense @ weights[:width] + self.words @ weights[width:])


def learn(
    parameters: Parameters,
    read: ReadPassages,
    decisions: Points,
    topics: Indices,
    hold: Floats | float = 1.0,
) -> Parameters:
    """Refits the weights of `topics` from where they are. No other topic's tags change.

    `decisions` is rows x all topics: a weight, positive if the row has the topic and negative if
    it lacks it. A row with 0 is held to its present answer, with its topic's `hold`.
    """
    parts = parameters.corrections
    assert parts is not None
    is_live = parts.sizes > 0
    topics = np.intersect1d(topics, parts.owners[is_live])
    if not len(topics) or not len(read.rows):
        return parameters
    # A merged topic's parts take the same step, which is fitted to the best of them.
    members = [np.flatnonzero(is_live & (parts.owners == topic)) for topic in topics]
    margins = passage_logits(parameters, read) - logit(parts.thresholds)
    start = np.column_stack([margins[:, own].max(axis=1) for own in members]).astype(np.float32)
    learned = np.array([1 - parts.mix_weights[own].min() for own in members]).clip(_LEAST_LEARNED)
    present, said = pooled(start, read.rows, learned)[0], decisions[:, topics]
    is_far = ~said.any(axis=1) & (present < _NEAR).all(axis=1)
    stride = 1 + int(is_far.sum()) // _FAR_ROWS
    is_used = ~is_far | (np.cumsum(is_far) % stride == 0)
    holds = np.broadcast_to(hold, parameters.n_topics)[topics]
    weights = np.where(said, abs(said), np.outer(np.where(is_far, stride, 1), holds))
    targets = np.where(said, said > 0, expit(present))

    words = per_root_length(read.bags, parameters.n_words)
    spread = _WORD_SPREAD if parameters.n_dimensions else _WORD_SPREAD_WITHOUT_VECTORS
    spreads, used = spread * rarity_of(words), np.flatnonzero(is_used[read.rows])
    features = Features.of(
        np.cumsum(is_used)[read.rows[used]] - 1,
        [_VECTOR_SPREAD * centred(parameters, read.vectors[used])],
        scaled_columns(words[used], spreads),
    )
    with threadpool_limits(1, "blas"):  # Rounding may depend on its threads.
        steps = fit(features, start[used], targets[is_used], weights[is_used], learned)
    bias, directions, word_weights = unscaled(steps, _VECTOR_SPREAD, spreads)
    owners = np.where(is_live & np.isin(parts.owners, topics), parts.owners, -1)
    taking = membership(owners.astype(np.intp), len(owners))[:, topics]
    word_weights = csr_array(parts.word_weights + taking @ word_weights)
    word_weights.sort_indices()
    return parameters.corrected(
        replace(
            parts,
            bias=parts.bias + taking @ bias,
            directions=parts.directions + taking @ directions,
            word_weights=word_weights,
        )
    )


def rarity_of(words: csr_array) -> Floats:
    """Each word's IDF, as a multiple of that of the mean token."""
    uses = words.count_nonzero(axis=0)
    rarity = 1 + np.log((1 + words.shape[0]) / (1 + uses))
    return np.asarray(rarity / np.average(rarity, weights=uses + 1e-9))


def unscaled(
    weights: Points, vector_spread: float, word_spreads: Floats
) -> tuple[Floats, Points, csr_array]:
    """The bias, directions and word weights, by topic, for features of one block of vectors."""
    width = len(weights) - len(word_spreads) - 1
    of_words = weights[width + 1 :].T * word_spreads.astype(np.float32)
    return (
        weights[width].astype(np.float64),
        np.ascontiguousarray(vector_spread * weights[:width].T),
        csr_array(of_words * (abs(of_words) >= _LEAST_WEIGHT)),
    )


def fit(
    features: Features,
    offsets: Points,
    targets: Points,
    weights: Points,
    learned: Floats | float = 1.0,
    tick: Tick = no_tick,
) -> Points:
    """The likeliest weights, features x topics. `offsets` has the passages' logits at zero.

    `targets` has the probability that each row should get, and `weights` how much that matters.
    """
    width, used = features.dense.shape[1], np.unique(features.words.indices)
    found = np.zeros((width + features.words.shape[1], targets.shape[1]), np.float32)
    features, kept = features._replace(words=features.words[:, used]), np.r_[:width, width + used]
    by_word, rows = features.words.T.tocsr(), features.rows
    is_pooled, scales = len(rows) > len(targets), np.broadcast_to(learned, targets.shape[1])

    def solve(some: slice) -> Points:
        start, wanted, worth = (each[:, some].astype("f") for each in (offsets, targets, weights))

        def cost(point: Points) -> tuple[Floats, Points]:
            tick()
            logits = start + features.times(point)
            logits, shares = pooled(logits, rows, scales[some]) if is_pooled else (logits, 1)
            errors = shares * (worth * (expit(logits) - wanted))[rows]
            surprise = np.log1p(np.exp(-abs(logits))) + np.maximum(logits, 0) - wanted * logits
            loss = (worth * surprise).sum(axis=0, dtype=np.float64) + _dots(point, point) / 2
            return loss, np.vstack([features.dense.T @ errors, by_word @ errors]) + point

        return _minimise(cost, found[kept, some])

    for first in range(0, targets.shape[1], _TOPICS_AT_ONCE):
        some = slice(first, first + _TOPICS_AT_ONCE)
        found[kept, some] = solve(some)
    return found


def _minimise(cost: Callable[[Points], tuple[Floats, Points]], point: Points) -> Points:
    """L-BFGS for each column apart, which SciPy's could only do one at a time."""
    loss, slope = cost(point)
    scale: NDArray[np.floating] = 1 / np.maximum(np.sqrt(_dots(slope, slope)), 1)
    reach = np.ones(len(loss), np.float32)
    memory: list[tuple[Points, Points, Points]] = []
    for _ in range(_ITERATIONS):
        step, parts = -slope, []
        for move, change, inverse in reversed(memory):
            parts.append(inverse * _dots(move, step))
            step -= parts[-1] * change
        step *= scale
        for move, change, inverse in memory:
            step += (parts.pop() - inverse * _dots(change, step)) * move
        step *= reach
        new_loss, new_slope = cost(point + step)
        change, is_better = new_slope - slope, new_loss < loss
        curvature = _dots(step, change)
        is_convex = is_better & (curvature > 1e-8)
        inverse = np.asarray(is_convex / np.maximum(curvature, 1e-8), np.float32)
        memory = [*memory, (step, change, inverse)][-_REMEMBERED:]
        scale = np.where(is_convex, curvature / np.maximum(_dots(change, change), 1e-12), scale)
        point, slope = point + step * is_better, np.where(is_better, new_slope, slope)
        loss, reach = np.minimum(loss, new_loss), np.where(is_better, 1, reach / 4)
    return point


def _dots(left: Points, right: Points) -> Points:
    return np.asarray(np.einsum("ij,ij->j", left, right))
