"""A walk through the pool that follows new documents, and the evidence that it gathers.

Each step chooses documents by what earlier steps showed, and only then looks at which are new.
So if the new documents are a random part of the pool, bets on the next one being new are fair, and
the chance that they ever multiply the stake by c is at most 1 / c (Ville's inequality). That holds
however the steps are chosen.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from slda_engine.discover.novelty.similarity import Scores, Similarity
from slda_engine.parameters import Indices

_BETS = np.array([[0.5], [0.8], [0.97]])  # how far from the usual share of new ones towards all
_RIDGE = 0.7
_MOST_GUIDES = 400  # documents that steer a step
_MOST_COMPARED = 2_000  # with a step's, to find copies
_STEP_SHARE, _STEP_SIZES = 0.25, (2, 1_000)
_LOOK_AHEAD, _LOOK_AHEAD_SHARE = 30, 0.4
# Where new ones are twice as common as usual, half of them are the usual ones.
_EXCESS = 2
_LEAST_COST = 0.25

_SURROUNDINGS = 150
_MOST_FITTED = 1_000
_ROWS_AT_ONCE = 2_000
_MEMBER_RIDGE = 1.0
_ROUNDS = 3
_UNDECIDED = 0.3  # the target of a new document that is not yet a member; an old one's is 0
_LEAST_SCORE = 0.3  # of a typical member's, or a chance run of unlike new documents would join
_MIN_MEMBERS = 5
# Any subject has old documents at its edge, so it is judged by its core.
_CORE_SHARE, _MIN_CORE = 0.4, 10
_MIN_GROWTH = 12  # the core's share of the new documents, over its share of the old
_MIN_NEW_SHARE = 0.6  # of the core; this decides where the old documents are very many


def thinned(rows: Indices, most: int) -> Indices:
    """At most so many, at even steps."""
    return rows[:: -(-len(rows) // most) or 1]


class Walk:
    def __init__(
        self, similarity: Similarity, is_new: NDArray[np.bool_], is_open: NDArray[np.bool_]
    ) -> None:
        self.similarity, self.is_new = similarity, is_new
        self.seen = np.zeros(0, np.intp)  # in order, without copies
        self.original = np.full(len(is_new), -1)  # for each document that was visited
        self._is_left = is_open.copy()
        self._n_new, self._n_all = int(is_new[is_open].sum()), int(is_open.sum())
        self.odds = self._n_new / (self._n_all - self._n_new)

    def visit(self, rows: Indices) -> None:
        """Copies are passed over, so that no number of them is evidence."""
        rows = rows[self._is_left[rows]]
        if len(rows):
            self.original[rows] = self.similarity.originals(
                rows, thinned(self.seen, _MOST_COMPARED)
            )
            self.seen = np.r_[self.seen, rows[self.original[rows] == rows]]
            self._is_left[rows] = False

    def visit_best(self, scores: Scores, n_rows: int) -> bool:
        """False if no document is left that has anything in common."""
        rows = np.flatnonzero(self._is_left & (scores > 0))
        if len(rows) > n_rows:
            rows = rows[np.argpartition(-scores[rows], n_rows)[:n_rows]]
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        for start in range(0, len(rows), _STEP_SIZES[1]):
            self.visit(rows[start : start + _STEP_SIZES[1]])
        return bool(len(rows))

    def run(self) -> None:
        """Until it is well past the last stretch that is dense in new documents."""
        while self.is_new[self.seen].any():
            end = self.extent(self.seen)
            if len(self.seen) - end > max(_LOOK_AHEAD, _LOOK_AHEAD_SHARE * end):
                return
            guides = thinned(self.seen, _MOST_GUIDES)
            kernel = self.similarity.likeness(guides, guides) + _RIDGE * np.eye(len(guides))
            scores = self.similarity.towards(guides, np.linalg.solve(kernel, self.is_new[guides]))
            size = np.clip(_STEP_SHARE * (self.original >= 0).sum(), *_STEP_SIZES)
            if not self.visit_best(scores, int(size)):
                return

    def extent(self, ranked: Indices) -> int:
        """How many of the first are best taken as one group."""
        cost = max(_EXCESS * self.odds, _LEAST_COST)
        return int(np.cumsum(np.where(self.is_new[ranked], 1, -cost)).argmax()) + 1

    def log_evidence(self, n_given: int, growth: float = 1) -> float:
        """The most that the stake has grown. The first `n_given` were chosen for being new.

        The bets pay less if the odds of a new document are taken to be `growth` times the usual.
        """
        is_new = self.is_new[self.seen]
        n_before: Indices = np.cumsum(is_new) - is_new
        usual = (self._n_new - n_before) / (self._n_all - np.arange(len(is_new)))
        usual = growth * usual / (1 + (growth - 1) * usual)
        gains = np.where(is_new, 1 + _BETS * (1 - usual) / np.maximum(usual, 1e-30), 1 - _BETS)
        stakes = logsumexp(np.log(gains[:, n_given:]).cumsum(axis=1), axis=0, b=1 / len(_BETS))
        return float(np.max(stakes, initial=0))


class Candidate(NamedTuple):
    """A group of new documents that a walk has found."""

    rows: Indices  # its new documents, the most typical first and copies last
    is_new_subject: bool  # or else an old one that grew
    growth_around: float = 1  # the odds of a new document just outside it, over the usual odds


def candidate_of(walk: Walk) -> Candidate:
    """A walk follows one wording, so a classifier learns the others from the surroundings."""
    members = _members(walk, walk.seen)
    walk.visit_best(walk.similarity.towards(members), max(_SURROUNDINGS, len(members) // 2))
    seen, fitted = walk.seen, thinned(walk.seen, _MOST_FITTED)
    inverse = np.linalg.inv(
        walk.similarity.likeness(fitted, fitted) + _MEMBER_RIDGE * np.eye(len(fitted))
    )
    targets: NDArray[np.floating] = np.isin(fitted, members) * 1.0
    for _ in range(_ROUNDS):
        weights = inverse @ targets
        parts = np.array_split(seen, 1 + len(seen) // _ROWS_AT_ONCE)
        scores = np.concatenate(
            [walk.similarity.likeness(part, fitted) @ weights for part in parts]
        )
        # Each is scored as if it had been left out, or new ones would lead for being new.
        scores[np.isin(seen, fitted)] = targets - weights / inverse.diagonal()
        typical = np.median(scores[np.isin(seen, members)])
        n_alike = max((scores >= _LEAST_SCORE * typical).sum(), 1)
        ranked = seen[np.argsort(-scores, kind="stable")[:n_alike]]
        if not len(members := _members(walk, ranked)):
            return Candidate(members, False)
        targets = np.where(np.isin(fitted, members), 1, _UNDECIDED * walk.is_new[fitted])
    inside = ranked[: walk.extent(ranked)]
    growth = _growth(walk.is_new[np.setdiff1d(seen, inside)], walk.odds)
    is_new_subject = _is_new(walk.is_new[inside], walk.odds * growth)
    return Candidate(np.r_[members, _copies(walk, members)], is_new_subject, growth)


def _growth(is_new: NDArray[np.bool_], odds: float) -> float:
    """At the least. In a wide subject that grew, some corner will be all new by chance."""
    n_new, n_old = is_new.sum() + 1, (~is_new).sum() + 1
    return float(max(n_new / n_old * np.exp(-np.sqrt(1 / n_new + 1 / n_old)) / odds, 1))


def _members(walk: Walk, ranked: Indices) -> Indices:
    inside = ranked[: walk.extent(ranked)]
    return inside[walk.is_new[inside]]


def _copies(walk: Walk, members: Indices) -> Indices:
    """Of members, and of such copies in turn."""
    family = members
    while len(more := np.setdiff1d(np.flatnonzero(np.isin(walk.original, family)), family)):
        family = np.r_[family, more]
    copies = family[len(members) :]
    return copies[walk.is_new[copies]]


def _is_new(ranked_is_new: NDArray[np.bool_], odds: float) -> bool:
    n_new, n_old = np.cumsum(ranked_is_new), np.cumsum(~ranked_is_new)
    size = n_new[-1]
    is_core = n_new >= min(size, max(_MIN_CORE, _CORE_SHARE * size))
    # Of all the places where a core could end, the best is just before an old document.
    has_grown = n_new >= _MIN_GROWTH * odds * (n_old + 1)
    is_pure = has_grown & (n_new >= _MIN_NEW_SHARE * (n_new + n_old))
    return bool(size >= _MIN_MEMBERS and (is_core & is_pure).any())
