"""Guesses which passages have each code, from what the codebook says of it and nothing else.

A code starts at its name's vector, and moves toward the passages that it clearly wins.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit
from threadpoolctl import threadpool_limits

from slda_engine.clustering import Clusters, membership, ranks_within
from slda_engine.geometry import Points, scaled_columns, truncated_svd, unit, weighted_words
from slda_engine.parameters import Indices

THRESHOLD = 0.3  # of a row's probability, from which a guess is more use than harm
# Beside a passage's own vector: those of the passages that share its words, and that of its row.
_OF_WORDS, _OF_ROW = 0.7, 0.2
_WORD_DIMENSIONS = 100  # They stand in for vectors.
_SHARED_WORDS, _SHARED_WORDS_ALONE = 0.15, 1.0  # the weight of the cosine to a code's own words
# A passage has a code from this cosine on. Few codes, or few among the topics, leave much unnamed.
_BAR, _BAR_OF_FEW, _BAR_OF_A_PART, _BAR_BY_WORDS = 0.25, 0.33, 0.42, 0.4
_FEW, _MANY = 2, 12
_TEMPERATURE, _RIVALRY = 0.07, 0.8
_MOVES, _LOYALTY = 2, 0.7  # With less loyalty to its name, a code drifts to a nearby subject.
_SUREST = 0.3  # of the texts that a code wins, which become its examples
_MOST_TEXTS = 10_000


def guess(
    rows: Indices,
    counts: csr_array,
    vectors: Points,
    name_counts: csr_array,
    name_vectors: Points,
    free_share: float,
    random: np.random.Generator,
) -> Points:
    """Logits, passages x codes. `free_share` is that of the topics that are no code."""
    words, rarity = weighted_words(counts), np.log1p(len(rows) / (1 + counts.sum(axis=0)))
    said = scaled_columns(name_counts, rarity)
    lengths = np.sqrt(said.multiply(said).sum(axis=1)).clip(1e-9)
    shared = ((words @ said.T).toarray() / lengths).astype(np.float32)
    bar = np.interp(name_counts.shape[0], (_FEW, _MANY), (_BAR_OF_FEW, _BAR))
    bar += free_share * (_BAR_OF_A_PART - bar)
    if vectors.size:
        centre = (vectors := unit(vectors)).mean(axis=0)
        points = _in_context(_directions(vectors, centre), rows, counts, words)
        names, shared = _directions(unit(name_vectors), centre), _SHARED_WORDS * shared
    else:
        vectors = truncated_svd(words, _WORD_DIMENSIONS, random)
        points = _in_context(_directions(vectors, vectors.mean(axis=0)), rows, counts, words)
        names, shared, bar = unit(shared.T @ points), _SHARED_WORDS_ALONE * shared, _BAR_BY_WORDS
    is_named = names.any(axis=1, keepdims=True)

    def logits_of(directions: Points) -> Points:
        own = ((points @ directions.T + shared).astype(np.float64) - bar) / _TEMPERATURE
        odds = np.exp(own)
        against = np.log1p((odds.sum(axis=1, keepdims=True) - odds).clip(0))
        return np.asarray(own - _RIVALRY * against, np.float32)

    logits = logits_of(names)
    for _ in range(_MOVES):
        won = unit((expit(logits) ** 2).T @ points) * is_named
        logits = logits_of(unit(_LOYALTY * names + (1 - _LOYALTY) * won))
    return logits


def guess_examples(
    counts: csr_array,
    vectors: Points,
    name_counts: csr_array,
    name_vectors: Points,
    free_share: float,
    seed: int,
) -> Clusters:
    """For texts of one code each: the code of those that are surest to have it, or else -1."""
    random = np.random.default_rng(seed)
    examples, texts = (
        np.full(counts.shape[0], -1),
        random.permutation(counts.shape[0])[:_MOST_TEXTS],
    )
    rows, counts, vectors = np.arange(len(texts)), counts[texts], vectors[texts]
    with threadpool_limits(1, "blas"):  # Rounding may depend on its threads.
        logits = guess(rows, counts, vectors, name_counts, name_vectors, free_share, random)
    best = logits.max(axis=1)
    order = np.argsort(-best, kind="stable")[: (expit(best) > THRESHOLD).sum()]
    codes = logits.argmax(axis=1)[order]
    is_sure = ranks_within(codes) < _SUREST * np.bincount(codes)[codes]
    examples[texts[order[is_sure]]] = codes[is_sure]
    return examples


def _directions(vectors: Points, centre: Points) -> Points:
    return unit(np.where(vectors.any(axis=1, keepdims=True), vectors - centre, 0))


def _in_context(points: Points, rows: Indices, counts: csr_array, words: csr_array) -> Points:
    of_words = unit(words @ unit(counts.T @ points))
    of_rows = unit(membership(rows, rows[-1] + 1).T @ points)[rows]
    return unit(points + _OF_WORDS * of_words + _OF_ROW * of_rows)
