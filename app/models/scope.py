"""What a model's corpus is about. A text outside that is spike throughout, and so `off_topic`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from app.text.pipeline import Counted
from slda_engine.service import Parameters, Posterior, centres_of, unit

Floats = NDArray[np.float64]
Points = NDArray[np.float32]
Mask = NDArray[np.bool_]

# How much each sign counts, in its standard deviations. They are in the order of `_signs`.
_WITH_VECTORS = (1.0, 0.75, 0.2, 0.0, 0.35)
_BY_WORDS = (0.0, 0.0, 0.2, 0.5, 1.0)
_COSINE = 1
_LEAST_SPREAD = 0.05  # or a sign that never varies in the corpus would decide alone
_N_AXES = 128
_LEAST_PASSAGES = 3  # of a topic, to tell what its texts are like
_ALIKENESS = 0.5  # the correlation between two passages of one text
# A headline is unlike any article, so a passage shorter than nearly all others gets more room.
_SHORT, _SHORTNESS_POWER = 0.05, 0.1

_NEW_LOST, _NEW_LOST_BY_WORDS = 0.0275, 0.035  # of new texts like the corpus: they fall outside
_RIGHT_LOST = 0.007  # and at most this share of its own rows loses a tag that seems right
_LEAST_HELD_OUT = 15
_FOLDS, _OWN_WORTH = 5, 100  # the corpus's own rows tell the mean as well as so many held-out ones
_SMALL_CORPUS_COSINE = 0.35  # of the median: all that a corpus without held-out texts can ask for

# However uniform the corpus, a text is inside if a passage is this near a centre, on a scale from
# the cosine of unrelated texts to 1,
_PLAIN_COSINE, _COSINE_PER_DOUBLING = 0.6, 0.05
# or if this share of its words is slab, in passages whose topic is this likely.
_PLAIN_WITH_VECTORS, _PLAIN_BY_WORDS = (0.6, 0.8), (0.35, 0.5)
_SURE = 0.5


class Seen(NamedTuple):
    """What a model makes of the P passages that it can read."""

    rows: NDArray[np.intp]  # P, rising
    vectors: Points  # at length 1
    topics: NDArray[np.intp]  # the top one
    probabilities: Floats  # of that
    n_tokens: Floats
    n_known: Floats
    n_slab: Floats

    @classmethod
    def of(
        cls,
        rows: NDArray[np.intp],
        counted: Counted,
        vectors: Points,
        posterior: Posterior,
        is_read: Mask,
    ) -> Self:
        theta, n_known = posterior.theta, counted.n_known.astype(np.float64)
        words = counted.n_tokens.astype(np.float64), n_known, n_known * posterior.slab_share
        return cls(rows, unit(vectors), theta.argmax(axis=1), theta.max(axis=1), *words).only(
            is_read
        )

    def only(self, kept: Mask) -> Self:
        return self if kept.all() else type(self)._make(column[kept] for column in self)

    @classmethod
    def join(cls, batches: Iterable[Self]) -> Self:
        """With the rows numbered through."""
        seen = cls._make(map(np.concatenate, zip(*(parts := list(batches)), strict=True)))
        is_first = np.concatenate([np.diff(part.rows, prepend=-1) > 0 for part in parts])
        return seen._replace(rows=np.cumsum(is_first) - 1)


@dataclass(frozen=True, eq=False)
class Scope:
    topics: NDArray[np.int32]  # C: those of which the training saw enough
    centres: Points  # C x dimensions: their mean vectors
    # Where texts vary around their centres, a distance counts less: by its parts along these.
    axes: Points  # any number x dimensions
    weights: Floats  # of the signs
    usual: float  # what they give a usual passage
    least: float = 0.0  # the least score of a text that is inside
    short: float = 0.0  # in tokens: few of the corpus's passages are shorter
    unrelated: float = 0.0  # the cosine of texts with nothing in common, which is the encoder's own
    by_length: float = 1.0  # a passage counts in its text as this power of its length

    @classmethod
    def learn(cls, own: Seen, held_out: Seen, undecided: float = 1.0) -> Self | None:
        """None if the texts are too few. Both have their rows numbered through.

        `undecided` is the share of the corpus's rows whose tags no person gave.
        """
        has_vectors, n_held_out = own.vectors.shape[1] > 0, len(np.unique(held_out.rows))
        scope = cls._around(own)
        if scope is None or (n_held_out < _LEAST_HELD_OUT and not has_vectors):
            return None
        signs = scope._signs(own)
        if n_held_out < _LEAST_HELD_OUT:
            usual = _SMALL_CORPUS_COSINE * float(np.median(signs[:, _COSINE]))
            return replace(scope, axes=scope.axes[:0], usual=usual)

        spreads, new_signs = signs.std(axis=0).clip(_LEAST_SPREAD), scope._signs(held_out)
        weights = np.divide(_WITH_VECTORS if has_vectors else _BY_WORDS, spreads)
        usual = np.average(new_signs @ weights, weights=scope._shares(held_out))
        short = np.quantile(own.n_tokens, _SHORT)
        scope = replace(scope, weights=weights, usual=float(usual), short=float(short))
        known, new = scope._scores(own, signs), scope._scores(held_out, new_signs)
        # A few held-out texts tell a mean and a spread, but not a tail. That is the corpus's own.
        if has_vectors:
            unseen = scope._scores(own, scope._signs_unseen(own))
            shift = (new.mean() - unseen.mean()) * len(new) / (len(new) + _OWN_WORTH)
            for_new = np.quantile(unseen, _NEW_LOST) + shift
        else:
            tail = (np.quantile(known, _NEW_LOST_BY_WORDS) - known.mean()) / max(known.std(), 1e-9)
            for_new = new.mean() + new.std() * (tail - 1 / np.sqrt(len(new)))
        # A tag this far out is right less often than the model believes.
        order, firsts = np.argsort(known), np.flatnonzero(np.diff(own.rows, prepend=-1))
        lost = undecided * np.cumsum(np.maximum.reduceat(own.probabilities, firsts)[order] ** 2)
        for_own = known[order[min(lost.searchsorted(_RIGHT_LOST * len(known)), len(known) - 1)]]
        return replace(scope, least=float(min(for_new, for_own)))

    @classmethod
    def _around(cls, seen: Seen) -> Self | None:
        """One that scores by the cosine alone."""
        topics = np.flatnonzero(np.bincount(seen.topics) >= _LEAST_PASSAGES).astype(np.int32)
        if not len(topics):
            return None
        centres = centres_of(seen.vectors, seen.topics, seen.topics.max() + 1)
        axes = _axes(seen.vectors - centres[seen.topics]) if centres.size else centres[:0]
        return cls(topics, centres[topics], axes, np.eye(len(_BY_WORDS))[_COSINE], 0.0)

    def _signs_unseen(self, own: Seen) -> Floats:
        """Each row's signs by centres and axes that it did not shape."""
        signs = np.empty((len(own.rows), len(_BY_WORDS)))
        for fold in range(_FOLDS):
            is_hidden = own.rows % _FOLDS == fold
            signs[is_hidden] = (self._around(own.only(~is_hidden)) or self)._signs(
                own.only(is_hidden)
            )
        return signs

    def is_outside(self, seen: Seen, probabilities: Floats) -> Mask:
        """For each row, by its own passages alone. `probabilities` are the tagger's: R x K."""
        rows, signs, n_rows = seen.rows, self._signs(seen), len(probabilities)
        if not (is_low := self._scores(seen, signs, n_rows) < self.least).any():
            return is_low

        def total(values: NDArray[np.generic]) -> Floats:
            return np.bincount(rows, values.astype(np.float64), n_rows).astype(np.float64)

        plain_cosine = _PLAIN_COSINE + _COSINE_PER_DOUBLING * np.log2(np.bincount(rows)[rows])
        plain_cosine += self.unrelated * (1 - plain_cosine)
        share, likely = _PLAIN_WITH_VECTORS if self.centres.shape[1] else _PLAIN_BY_WORDS
        # A topic that the training hardly saw, such as one that a person added, speaks for itself.
        is_new = np.delete(probabilities >= _SURE, self.topics, axis=1).any(axis=1)
        return np.asarray(
            is_low
            & ~is_new
            & (total(signs[:, _COSINE] >= plain_cosine) == 0)
            & (total(seen.n_slab * (seen.probabilities >= likely)) <= share * total(seen.n_tokens))
        )

    def validate(self, parameters: Parameters) -> None:
        width = parameters.n_dimensions
        if not (
            len(self.topics) > 0
            and 0 <= self.topics.min() <= self.topics.max() < parameters.n_topics
            and self.centres.shape == (len(self.topics), width)
            and self.axes.shape[1] == width >= len(self.axes)
            and self.weights.shape == (len(_BY_WORDS),)
            and all(np.all(np.abs(part) < 1e10) for part in (self.centres, self.axes, self.weights))
        ):
            raise ValueError("What it knows of its corpus's subject does not match its topics.")

    @cached_property
    def _tables(self) -> tuple[Points, Points, Points]:
        """The centres as distances see them, half their own squares, and their directions."""
        bent = self.centres - self.centres @ self.axes.T @ self.axes
        return bent, (bent * self.centres).sum(axis=1) / 2, unit(self.centres)

    def _signs(self, seen: Seen) -> Floats:
        """P x 5, each the higher the more a passage belongs."""
        signs = np.zeros((len(seen.rows), len(_BY_WORDS)))
        if self.centres.shape[1]:
            bent, squares, directions = self._tables
            # One product for each passage, since a batch's would round by its other rows.
            vectors = seen.vectors[:, :, None]
            own = 1 - ((self.axes @ vectors)[:, :, 0] ** 2).sum(axis=1)
            distances = own - 2 * ((bent @ vectors)[:, :, 0] - squares).max(axis=1)
            signs[:, 0] = -np.log(np.maximum(distances, 0.01))
            signs[:, _COSINE] = (directions @ vectors).max(axis=(1, 2))
        signs[:, 2] = np.log(seen.probabilities)
        signs[:, 3] = (seen.n_slab + 0.25) / (seen.n_tokens + 0.5)
        signs[:, 4] = (seen.n_known + 0.5) / (seen.n_tokens + 1)
        return signs

    def _scores(self, seen: Seen, signs: Floats, n_rows: int = 0) -> Floats:
        """For each row, its passages' mean, scaled so that long and short texts vary alike."""
        scores = (signs * self.weights).sum(axis=1) - self.usual
        scores *= np.minimum((seen.n_tokens + 1) / (self.short + 1), 1) ** _SHORTNESS_POWER
        shares = self._shares(seen)
        means, squares = (np.bincount(seen.rows, shares * x, n_rows) for x in (scores, shares))
        return np.asarray(means / np.sqrt(_ALIKENESS + (1 - _ALIKENESS) * squares))

    def _shares(self, seen: Seen) -> Floats:
        """Each passage's in its row. A short one, such as "Thank you", would suit any corpus."""
        sizes = (seen.n_tokens + 0.5) ** self.by_length
        return np.asarray(sizes / np.bincount(seen.rows, sizes)[seen.rows])


def _axes(residuals: Points) -> Points:
    """For the Mahalanobis distance, with the covariance shrunk halfway to a sphere."""
    variances, directions = np.linalg.eigh(residuals.T @ residuals)
    variances = variances.clip(0) + variances.mean() + 1e-9
    n_axes = min(_N_AXES, len(variances) // 2)
    lengths = np.sqrt((1 - variances[:-n_axes].mean() / variances[-n_axes:]).clip(0))
    return np.ascontiguousarray((directions[:, -n_axes:] * lengths).T, np.float32)
