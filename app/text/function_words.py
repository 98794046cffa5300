"""Finds function words with no list, from how a corpus's own words are placed.

In short texts "why" and "my" gather in some topics, so their spread does not give them away. But
in any language such words tend to be frequent, short and of one form, and to stand where others of
their kind do. The first three give a guess, from which the corpus teaches what those places are.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from app.core.documents import Content
from app.text.arrays import Ints, Longs
from app.text.count.matching import IGNORED
from app.text.pipeline import TextPipeline

Floats = NDArray[np.float64]

FUNCTION_WORDS_SAMPLE = 10_000  # texts
_LEAST_TOKENS = 4  # of a word that is judged
_LEAST_WORDS, _MOST_WORDS = 100, 2000
# The commonest words must be this short beside the others, or the text has no function words, as
# in lists of keywords.
_COMMONEST, _MOST_LENGTH = 10, 0.6
_LEAST_LETTERS = 4  # in a mean word. Where a character is a syllable, all words are short.
_LANDMARKS = 30  # the commonest words, by which a place is described
_WEIGHT_POWER = 0.75  # of a word's frequency, for its weight in a mean
_SHRINKAGE = 5  # in tokens, toward texts of the usual length
_RIDGE, _ROUNDS, _PLACE_WEIGHT = 0.015, 4, 0.65
_COMPANY_WEIGHT = 0.35
# From the mean content word at 0 to the mean function word at 1, a word's share rises over this.
_DOUBT = (0.1, 0.6)


def function_shares(pipeline: TextPipeline, contents: Iterable[Content]) -> Floats:
    """How surely each word of the vocabulary is a function word. A phrase has its words' mean.

    All zero where a stop list has taken them, or texts are long enough for their spread to tell.
    """
    shares, stored = np.zeros(len(pipeline.words)), pipeline.stored
    if stored.settings.stop_words or stored.verbatim or not stored.short_texts:
        return shares
    spans, starts = pipeline.words_in_order([text for text in contents if isinstance(text, str)])
    frequencies = np.bincount(spans[spans >= 0], minlength=len(shares))
    words = np.argsort(-frequencies, kind="stable")[:_MOST_WORDS]
    words = words[frequencies[words] >= _LEAST_TOKENS]
    lengths = np.array([len(pipeline.words[word]) for word in words])
    if len(words) < _LEAST_WORDS or not _tell_apart(lengths):
        return shares
    is_inflected = _n_forms(pipeline)[words] > 1
    scores = _Usage(spans, starts, words, len(shares)).scores(lengths, is_inflected)
    shares[words] = np.interp(scores, _DOUBT, (0, 1))
    for word, compound in pipeline.compounds.items():
        shares[word] = shares[list(compound.parts)].mean() if compound.parts else 0
    for entry in pipeline.settings.word_lists.entries:  # The caller asked for these.
        shares[pipeline.word_ids(entry)] = 0
    return shares


def _tell_apart(lengths: Longs) -> bool:
    usual = lengths.mean()
    return bool(usual >= _LEAST_LETTERS and lengths[:_COMMONEST].mean() <= _MOST_LENGTH * usual)


def _n_forms(pipeline: TextPipeline) -> Longs:
    stored = pipeline.stored
    words = np.array([stored.stems[stem] for stem in stored.forms.values()], np.int64)
    return np.bincount(words[words >= 0], minlength=len(stored.words))


class _Usage:
    """How `words` are used. They are numbered afresh, the commonest first."""

    def __init__(self, spans: Ints, starts: Longs, words: NDArray[np.intp], n_all: int) -> None:
        other, pause = len(words), len(words) + 1
        numbers = np.full(n_all + 1, other)
        numbers[words] = np.arange(len(words))
        running = np.where(spans == IGNORED, pause, numbers[np.maximum(spans, -1)])
        texts = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        self._counts = _pairs(texts, running, (len(starts) - 1, pause + 1))[:, :other]
        self._frequencies = self._counts.sum(axis=0)
        self._weights = self._frequencies**_WEIGHT_POWER / (self._frequencies**_WEIGHT_POWER).sum()
        running = np.insert(running, starts, pause)
        pairs = _pairs(running[:-1], running[1:], (pause + 1, pause + 1))
        landmarks = np.r_[:_LANDMARKS, pause]
        beside = hstack([pairs[:other, landmarks], pairs[landmarks, :other].T]).toarray()
        self._places = np.sqrt(beside / self._frequencies[:, None])

    def scores(self, lengths: Longs, is_inflected: NDArray[np.bool_]) -> Floats:
        """About 1 for a function word, and 0 for any other."""
        guess = self._standard(
            self._standard(np.log(self._frequencies))
            - self._standard(np.log(lengths))
            - 0.75 * self._standard(np.log(self._part_of_text()))
            - 0.5 * self._standard(is_inflected.astype(np.float64))
        )
        scores = guess
        for _ in range(_ROUNDS):
            by_place = self._standard(self._predicted_by_place(scores))
            scores = self._standard(guess + _PLACE_WEIGHT * (by_place - guess))
        scores = scores - _COMPANY_WEIGHT * self._standard(self._choosiness(scores < 0))
        return self._between_classes(self._standard(scores))

    def _standard(self, values: Floats) -> Floats:
        centred = values - self._weights @ values
        return np.asarray(centred / np.sqrt(self._weights @ centred**2 + 1e-12))

    def _part_of_text(self) -> Floats:
        """The mean share of its text that a token is. The tersest texts keep only their subject."""
        sizes = self._counts.sum(axis=1)
        usual = np.count_nonzero(sizes) / sizes.sum()
        parts = (1 / np.maximum(sizes, 1)) @ self._counts + _SHRINKAGE * usual
        return np.asarray(parts / (self._frequencies + _SHRINKAGE))

    def _predicted_by_place(self, scores: Floats) -> Floats:
        """Ridge regression, in which each word is predicted from the others alone."""
        places = self._places - self._weights @ self._places
        weighted = places.T * self._weights
        solved = np.linalg.solve(weighted @ places + _RIDGE * np.eye(len(weighted)), weighted)
        leverage = np.einsum("ij,ji->i", places, solved)
        return np.asarray((places @ (solved @ scores) - leverage * scores) / (1 - leverage))

    def _choosiness(self, is_content: NDArray[np.bool_]) -> Floats:
        """The log of how much more a word keeps to some content words than chance would have it."""
        held = self._counts.sign()
        together = held.T @ held
        together.setdiag(0)
        together = together[:, is_content].toarray()
        sizes = together.sum(axis=1)
        expected = np.outer(sizes, together.sum(axis=0)) / max(sizes.sum(), 1) + 1e-6
        excess = (together * (together - 1) / expected).sum(axis=1) / (sizes + 1) - 1
        return np.asarray(np.log(np.maximum(excess, 0) + 0.2))

    def _between_classes(self, scores: Floats) -> Floats:
        """Rescaled, so that the two classes that k-means finds have their means at 0 and 1."""
        for _ in range(20):
            is_high = scores > 0.5
            if is_high.all() or not is_high.any():
                return np.zeros_like(scores)
            low, high = (np.average(scores, weights=self._weights * s) for s in (~is_high, is_high))
            scores = (scores - low) / (high - low)
        return scores


def _pairs(rows: NDArray[np.intp], columns: NDArray[np.intp], shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows)), (rows, columns)), shape)
