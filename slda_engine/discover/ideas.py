"""Tells texts of one idea from texts of several, by how their words keep company.

Where a text has one idea, its words are as related across its passages as within one. Where it has
several, words of different passages are nearly strangers. Relatedness is learned from other texts,
since any two words of a text that it was learned from would seem related.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.bags import Bags
from slda_engine.clustering import membership, ranks_within
from slda_engine.discover.form_letters import find_letters
from slda_engine.discover.spike import prominence_of
from slda_engine.geometry import Points, truncated_svd, unit, weighted_words
from slda_engine.parameters import Floats

_FOLDS, _DIMENSIONS = 4, 20
_WORDS_AN_AXIS = 5  # With an axis for each word, no two would be related.
# Fewer texts, or fewer passages after their first, tell nothing of which words are related.
_LEAST_TEXTS, _LEAST_FURTHER = 30, 60
_MOST_PARTS = 8  # of a long text, whose single clauses would show only its grammar
_LONG_WORDS, _MOST_PARAGRAPHS = 700, 40  # A report's or a speech's passages are paragraphs.
_ASIDE = 0.4  # a passage's prominence
_USUAL_KINSHIP, _KINSHIP_SPREAD = 0.6, 0.2  # a prior, which matters for a small corpus
_MOST_KINSHIP, _LEAST_APART = 0.7, 0.1
_MUCH_CONTEXT, _MOSTLY_APART = 0.12, 0.35


class Ideas(NamedTuple):
    kinship: float  # how related words are across passages, as a share of how they are within one
    apart: float  # a cautious share of a text's pairs of words that belong to different ideas
    context: float  # how related words are across passages, in itself
    are_long: bool = False  # Then a shared style relates even words on different subjects.

    @property
    def are_several(self) -> bool:
        return (self.are_long or self.kinship < _MOST_KINSHIP) and self.apart > _LEAST_APART

    @property
    def are_mostly_one(self) -> bool:
        """Whether a passage is mostly on the same subject as the rest of its text."""
        return self.context > _MUCH_CONTEXT and self.apart < _MOSTLY_APART


def measure_ideas(counts: csr_array, texts: NDArray[np.intp]) -> Ideas:
    """`counts` has passages by words, and `texts` the text of each, in order."""
    n_texts = int(texts.max(initial=0)) + 1
    is_kept = prominence_of(np.diff(counts.indptr), texts) >= _ASIDE
    whole = Bags.from_matrix(csr_array(membership(texts, n_texts).T @ counts))
    for letter in find_letters(whole, counts.shape[1]):  # Its copies are one text's evidence.
        is_kept &= ~np.isin(texts, letter.rows)
    counts, texts = counts[is_kept], texts[is_kept]
    if n_texts < _LEAST_TEXTS or np.count_nonzero(np.diff(texts) == 0) < _LEAST_FURTHER:
        return Ideas(1, 0, 0)
    are_long = np.median(np.bincount(texts, np.diff(counts.indptr))) > _LONG_WORDS
    most_parts = _MOST_PARAGRAPHS if are_long else _MOST_PARTS
    places = ranks_within(texts) * most_parts // np.bincount(texts)[texts]
    n_parts = n_texts * most_parts
    parts = csr_array(membership(texts * most_parts + places, n_parts).T @ counts).sign()
    of_texts = csr_array(membership(np.arange(n_parts) // most_parts, n_texts).T)
    has_words = (of_texts @ parts).sign()

    def pairs(points: Points) -> Floats:
        """For each text, the sum of its pairs' products: within its parts, and across them."""
        sums = parts @ points
        squares = of_texts @ (sums**2).sum(axis=1)
        alone = of_texts @ (parts @ (points**2).sum(axis=1))
        return np.array([squares - alone, ((of_texts @ sums) ** 2).sum(axis=1) - squares])

    related, numbers = np.zeros((2, 2, n_texts))
    for fold in range(_FOLDS):
        is_hidden = np.arange(n_texts) % _FOLDS == fold
        points = _word_points(has_words[~is_hidden])
        related[:, is_hidden] = pairs(points)[:, is_hidden]
        numbers[:, is_hidden] = pairs(points.any(axis=1, keepdims=True).astype("f"))[:, is_hidden]
    weights = (numbers[1] > 0) / np.maximum(numbers.sum(axis=0), 1)  # each text counts alike
    if not (totals := numbers @ weights).all():
        return Ideas(1, 0, 0)
    parts_of_mean = weights / totals[:, None]
    kinship, doubt = _kinship(related * parts_of_mean, numbers * parts_of_mean)
    share_across = totals[1] / np.count_nonzero(numbers.any(axis=0))
    apart = share_across * (1 - kinship - doubt / 2)
    return Ideas(kinship, float(apart), float(related[1] @ parts_of_mean[1]), bool(are_long))


def _kinship(related: Floats, shares: Floats) -> tuple[float, float]:
    """The posterior mean and deviation of a ratio of two means, from each text's part in them."""
    means = related.sum(axis=1)
    within, across = means.clip(0)
    errors = related - shares * means[:, None]
    variance = ((errors[1] - _USUAL_KINSHIP * errors[0]) ** 2).sum() + 1e-12
    pull = variance / _KINSHIP_SPREAD**2
    mean = (within * across + pull * _USUAL_KINSHIP) / (within**2 + pull)
    return float(mean), float(np.sqrt(variance / (within**2 + pull)))


def _word_points(has_words: csr_array) -> Points:
    """Words of the same texts point the same way. One that under two texts have is zero."""
    frequencies = has_words.sum(axis=0)
    frequencies[frequencies < 2] = 0
    rows = weighted_words(has_words)
    n_dimensions = int(np.clip(np.count_nonzero(frequencies) // _WORDS_AN_AXIS, 2, _DIMENSIONS))
    axes = rows.T @ truncated_svd(rows, n_dimensions, np.random.default_rng(0))
    points = unit(unit(axes.T).T)
    centre = frequencies @ points / max(frequencies.sum(), 1)
    return np.asarray((points - centre) * (frequencies > 0)[:, None], np.float32)
