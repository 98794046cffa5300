"""Which documents belong to a crowd that a walk has found, and whether its subject is new."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_engine.novelty.space import Rows
from slda_engine.novelty.walk import Walk, spread

_SURROUNDINGS = 150
_MOST_FITTED = 1_000
_ROWS_AT_ONCE = 2_000
_RIDGE = 1.0
_ROUNDS = 3
_DOUBT = 0.3  # the target of a new document that is not yet a member; an old one's is 0
_LEAST_SCORE = 0.3  # of a typical member's, or a chance run of unlike new documents would join
_MIN_MEMBERS = 5
# Any subject has old documents at its edge, so it is judged by its heart.
_HEART_SHARE, _MIN_HEART = 0.4, 10
_MIN_GROWTH = 12  # the heart's share of the new documents, over its share of the old
_MIN_NEW_SHARE = 0.6  # of the heart; this decides where the old documents are very many


class Crowd(NamedTuple):
    rows: Rows  # its new documents, the most typical first and copies last
    is_new_subject: bool  # or else an old one that grew
    growth_around: float = 1  # the odds of a new document just outside it, over the usual odds


def crowd_of(walk: Walk) -> Crowd:
    """A walk follows one wording, so a classifier learns the others from the surroundings."""
    members = _members(walk, walk.seen)
    walk.visit_best(walk.space.towards(members), max(_SURROUNDINGS, len(members) // 2))
    seen, fitted = walk.seen, spread(walk.seen, _MOST_FITTED)
    inverse = np.linalg.inv(walk.space.likeness(fitted, fitted) + _RIDGE * np.eye(len(fitted)))
    targets: NDArray[np.floating] = np.isin(fitted, members) * 1.0
    for _ in range(_ROUNDS):
        weights = inverse @ targets
        parts = np.array_split(seen, 1 + len(seen) // _ROWS_AT_ONCE)
        scores = np.concatenate([walk.space.likeness(part, fitted) @ weights for part in parts])
        # Each is scored as if it had been left out, or new ones would lead for being new.
        scores[np.isin(seen, fitted)] = targets - weights / inverse.diagonal()
        typical = np.median(scores[np.isin(seen, members)])
        n_alike = max((scores >= _LEAST_SCORE * typical).sum(), 1)
        ranked = seen[np.argsort(-scores, kind="stable")[:n_alike]]
        if not len(members := _members(walk, ranked)):
            return Crowd(members, False)
        targets = np.where(np.isin(fitted, members), 1, _DOUBT * walk.is_new[fitted])
    inside = ranked[: walk.extent(ranked)]
    growth = _growth(walk.is_new[np.setdiff1d(seen, inside)], walk.odds)
    is_new_subject = _is_new(walk.is_new[inside], walk.odds * growth)
    return Crowd(np.r_[members, _copies(walk, members)], is_new_subject, growth)


def _growth(is_new: NDArray[np.bool_], odds: float) -> float:
    """At the least. In a wide subject that grew, some corner will be all new by chance."""
    n_new, n_old = is_new.sum() + 1, (~is_new).sum() + 1
    return float(max(n_new / n_old * np.exp(-np.sqrt(1 / n_new + 1 / n_old)) / odds, 1))


def _members(walk: Walk, ranked: Rows) -> Rows:
    inside = ranked[: walk.extent(ranked)]
    return inside[walk.is_new[inside]]


def _copies(walk: Walk, members: Rows) -> Rows:
    """Of members, and of such copies in turn."""
    family = members
    while len(more := np.setdiff1d(np.flatnonzero(np.isin(walk.original, family)), family)):
        family = np.r_[family, more]
    copies = family[len(members) :]
    return copies[walk.is_new[copies]]


def _is_new(ranked_is_new: NDArray[np.bool_], odds: float) -> bool:
    n_new, n_old = np.cumsum(ranked_is_new), np.cumsum(~ranked_is_new)
    size = n_new[-1]
    is_heart = n_new >= min(size, max(_MIN_HEART, _HEART_SHARE * size))
    # Of all the places where a heart could end, the best is just before an old document.
    has_grown = n_new >= _MIN_GROWTH * odds * (n_old + 1)
    is_pure = has_grown & (n_new >= _MIN_NEW_SHARE * (n_new + n_old))
    return bool(size >= _MIN_MEMBERS and (is_heart & is_pure).any())
