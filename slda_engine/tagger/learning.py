"""Learns the tagger's weights from decisions on rows, with one tag or several.

It is logistic regression. With one tag, the topics compete for a row. With several, each is asked
apart, and a row's logit is pooled from its passages', since a decision does not say which it means.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit, log_softmax, logit
from threadpoolctl import threadpool_limits

from slda_engine.clustering import membership
from slda_engine.geometry import Points, scaled_columns
from slda_engine.lda.inference import Predictor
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
# An edit learns from all rows that may have one of its topics, and from a sample of the others.
_NEAR, _NEAR_WITH_ONE_TAG, _FAR_ROWS = 0.12, 0.02, 1500
_MOST_WEIGHTS = 100_000  # of words x topics, which bounds an edit's time and the model's growth

AS_IT_IS = np.nan  # in place of a wanted probability


class Features(NamedTuple):
    """Of P passages. Each column is scaled so that its weight's prior is a standard normal."""

    rows: Indices
    dense: Points  # the last column is constant
    words: csr_array

    @classmethod
    def of(cls, rows: Indices, blocks: list[Points], words: csr_array) -> "Features":
        dense = np.hstack([*blocks, np.ones((len(rows), 1))], dtype=np.float32)
        words = words.astype(np.float32)
        words.eliminate_zeros()
        return cls(rows, dense, words)

    def of_rows(self, is_kept: Mask) -> "Features":
        kept = is_kept[self.rows]
        return Features(np.cumsum(is_kept)[self.rows[kept]] - 1, self.dense[kept], self.words[kept])

    def times(self, weights: Points) -> Points:
        width = self.dense.shape[1]
        return np.asarray(self.dense @ weights[:width] + self.words @ weights[width:])


def learn(
    predictor: Predictor,
    read: ReadPassages,
    topics: Indices,
    wanted: Floats,
    weights: Floats,
    banned: Callable[[int], Indices],
) -> Parameters:
    """Refits the weights of `topics` from where they are, but for each one's `banned` words.

    `wanted` is rows x all topics: the probability that each should get, where a tag's threshold
    counts as a half. `weights` says how much that matters, and has one column with one tag.
    """
    parameters, parts = predictor.parameters, predictor.parameters.corrections
    assert parts is not None
    owners = np.where(parts.sizes > 0, parts.owners, -1).astype(np.intp)
    topics = np.intersect1d(topics, owners)
    if not len(topics) or not len(read.rows):
        return parameters
    taking = membership(owners, len(owners))[:, topics]  # A merged topic's parts take one step.
    learned, rest = np.ones(len(topics)), None
    if parameters.tags_several:
        margins = passage_logits(predictor, read) - logit(parts.thresholds)
        start = np.column_stack([margins[:, owners == topic].max(axis=1) for topic in topics])
        learned = np.array([1 - parts.mix_weights[owners == topic].min() for topic in topics])
        learned, weights, near = learned.clip(_LEAST_LEARNED), weights[:, topics], _NEAR
        present = expit(pooled(start, read.rows, learned)[0])
    else:
        present, near = read.theta @ taking, _NEAR_WITH_ONE_TAG
        start = np.log(present + 1e-30)
        rest = np.log(read.theta @ ~np.isin(owners, topics) + 1e-30)
    wanted = np.where(np.isnan(wanted[:, topics]), present, wanted[:, topics])
    is_far = (np.maximum(present, wanted) < near).all(axis=1) & (weights <= 1).all(axis=1)
    stride = 1 + int(is_far.sum()) // _FAR_ROWS
    is_used = ~is_far | (np.cumsum(is_far) % stride == 0)
    weights = (weights * np.where(is_far, stride, 1)[:, None])[is_used]

    words, used = per_root_length(read.bags, parameters.n_words), np.flatnonzero(is_used[read.rows])
    rows = np.cumsum(is_used)[read.rows[used]] - 1
    spread = _WORD_SPREAD if parameters.n_dimensions else _WORD_SPREAD_WITHOUT_VECTORS
    spreads, uses = spread * rarity_of(words), weights.max(axis=1)[rows] @ words[used].sign()
    spreads[np.argsort(-uses, kind="stable")[_MOST_WEIGHTS // len(topics) :]] = 0
    vectors = _VECTOR_SPREAD * centred(parameters, read.vectors[used])
    features = Features.of(rows, [vectors], scaled_columns(words[used], spreads))
    with threadpool_limits(1, "blas"):  # Rounding may depend on its threads.
        steps = fit(
            features,
            start[used],
            wanted[is_used],
            weights,
            learned,
            rest=None if rest is None else rest[used],
            banned=[*map(banned, topics.tolist())],
        )
    bias, directions, word_weights = unscaled(steps, _VECTOR_SPREAD, spreads)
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
    offsets: NDArray[Any],
    targets: NDArray[Any],
    weights: NDArray[Any],
    learned: Floats | float = 1.0,
    tick: Tick = no_tick,
    *,
    rest: Floats | None = None,
    banned: Sequence[Indices] = (),
) -> Points:
    """The likeliest weights, features x topics. `offsets` has the passages' logits at zero.

    `targets` has the probability that each row should get, and `weights` how much that matters.
    With `rest`, each row's logit for all other topics, the topics compete for the row.
    """
    (n_rows, n_topics), width = targets.shape, features.dense.shape[1]
    found = np.zeros((width + features.words.shape[1], n_topics), np.float32)
    used = np.unique(features.words.indices)
    features, kept = features._replace(words=features.words[:, used]), np.r_[:width, width + used]
    by_word, rows = features.words.T.tocsr(), features.rows
    is_pooled, scales = len(rows) > n_rows, np.broadcast_to(learned, n_topics)
    is_free = np.ones((len(kept), n_topics), np.bool_)
    for topic, words in enumerate(banned):
        is_free[width:, topic] = ~np.isin(used, words)

    def solve(some: slice) -> Points:
        start, wanted, worth = (each[:, some].astype("f") for each in (offsets, targets, weights))
        shape = len(kept), wanted.shape[1]

        def cost(point: Points) -> tuple[Floats, Points]:
            tick()
            logits = start + features.times(point.reshape(shape))
            logits, shares = pooled(logits, rows, scales[some]) if is_pooled else (logits, 1)
            surprise, chances = _surprise(logits, wanted, rest)
            errors = shares * (worth * (chances - wanted))[rows]
            slope = np.vstack([features.dense.T @ errors, by_word @ errors]) * is_free[:, some]
            loss = (worth * surprise).sum(axis=0, dtype=np.float64) + _dots(point, point) / 2
            return loss, slope.reshape(point.shape) + point

        zeros = found[kept, some]
        return _minimise(cost, zeros if rest is None else zeros.reshape(-1, 1)).reshape(shape)

    at_once = _TOPICS_AT_ONCE if rest is None else n_topics
    for first in range(0, n_topics, at_once):
        found[kept, first : first + at_once] = solve(slice(first, first + at_once))
    return found


def _surprise(logits: Points, wanted: Points, rest: Floats | None) -> tuple[Points, Points]:
    """The cross-entropy, in one column if the topics compete, and their probabilities."""
    if rest is None:
        softplus = np.log1p(np.exp(-abs(logits))) + np.maximum(logits, 0)
        return softplus - wanted * logits, expit(logits)
    logs = log_softmax(np.column_stack([logits, rest.astype(np.float32)]), axis=1)
    wanted = np.column_stack([wanted, 1 - wanted.sum(axis=1)])
    return -(wanted * logs).sum(axis=1, keepdims=True), np.exp(logs[:, :-1].clip(-30))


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
