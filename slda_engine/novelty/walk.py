"""A walk through the pool that follows new documents, and the evidence that it gathers.

Each step chooses documents by what earlier steps showed, and only then looks at which are new.
So if the new documents are a random part of the pool, bets on the next one being new are fair, and
the chance that they ever multiply the stake by c is at most 1 / c (Ville's inequality). That holds
however the steps are chosen.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from slda_engine.novelty.space import Rows, Scores, Space

_BETS = np.array([[0.5], [0.8], [0.97]])  # how far from the usual share of new ones towards all
_RIDGE = 0.7
_MOST_GUIDES = 400  # documents that steer a step
_MOST_COMPARED = 2_000  # with a step's, to find copies
_STEP_SHARE, _STEP_SIZES = 0.25, (2, 1_000)
_LOOK_AHEAD, _LOOK_AHEAD_SHARE = 30, 0.4
# Where new ones are twice as common as usual, half of them are the usual ones.
_EXCESS = 2
_LEAST_COST = 0.25


def spread(rows: Rows, most: int) -> Rows:
    return rows[:: -(-len(rows) // most) or 1]


class Walk:
    def __init__(self, space: Space, is_new: NDArray[np.bool_], is_open: NDArray[np.bool_]) -> None:
        self.space, self.is_new = space, is_new
        self.seen = np.zeros(0, np.intp)  # in order, without copies
        self.original = np.full(len(is_new), -1)  # for each document that was visited
        self._is_left = is_open.copy()
        self._n_new, self._n_all = int(is_new[is_open].sum()), int(is_open.sum())
        self.odds = self._n_new / (self._n_all - self._n_new)

    def visit(self, rows: Rows) -> None:
        """Copies are passed over, so that no number of them is evidence."""
        rows = rows[self._is_left[rows]]
        if len(rows):
            self.original[rows] = self.space.originals(rows, spread(self.seen, _MOST_COMPARED))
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
        """Until it is well past the last stretch in which new documents crowd."""
        while self.is_new[self.seen].any():
            end = self.extent(self.seen)
            if len(self.seen) - end > max(_LOOK_AHEAD, _LOOK_AHEAD_SHARE * end):
                return
            guides = spread(self.seen, _MOST_GUIDES)
            kernel = self.space.likeness(guides, guides) + _RIDGE * np.eye(len(guides))
            scores = self.space.towards(guides, np.linalg.solve(kernel, self.is_new[guides]))
            size = np.clip(_STEP_SHARE * (self.original >= 0).sum(), *_STEP_SIZES)
            if not self.visit_best(scores, int(size)):
                return

    def extent(self, ranked: Rows) -> int:
        """How many of the first are best taken as the crowd."""
        cost = max(_EXCESS * self.odds, _LEAST_COST)
        return int(np.cumsum(np.where(self.is_new[ranked], 1, -cost)).argmax()) + 1

    def log_evidence(self, n_given: int, growth: float = 1) -> float:
        """The most that the stake has grown. The first `n_given` were chosen for being new.

        The bets pay less if the odds of a new document are taken to be `growth` times the usual.
        """
        is_new = self.is_new[self.seen]
        n_before: Rows = np.cumsum(is_new) - is_new
        usual = (self._n_new - n_before) / (self._n_all - np.arange(len(is_new)))
        usual = growth * usual / (1 + (growth - 1) * usual)
        gains = np.where(is_new, 1 + _BETS * (1 - usual) / np.maximum(usual, 1e-30), 1 - _BETS)
        stakes = logsumexp(np.log(gains[:, n_given:]).cumsum(axis=1), axis=0, b=1 / len(_BETS))
        return float(np.max(stakes, initial=0))
