"""How alike texts are in their words, which tells stock text from a subject."""

from collections.abc import Sequence

import numpy as np

from app.text.arrays import Ints

COHESION_RATIO = 1.6
_MIN_SIMILARITY = 0.5
_MIN_OTHERS = 5


def cohesion(texts: Sequence[Ints]) -> float:
    """The mean cosine between two of the texts."""
    n = sum(len(terms) > 0 for terms in texts)
    return _pair_sum(texts) / (n * (n - 1)) if n > 1 else 0.0


def go_with_any_subject(having: Sequence[Ints], others: Sequence[Ints]) -> bool:
    """Whether the texts around a passage are much like those that lack it."""
    across = _across(having, others)
    return across is None or (
        cohesion(having) <= COHESION_RATIO * across and not are_unlike(having, others)
    )


def are_unlike(having: Sequence[Ints], others: Sequence[Ints]) -> bool:
    """Whether the texts around a passage lack the words that the other texts share."""
    across = _across(having, others)
    return across is not None and across < _MIN_SIMILARITY * cohesion(others)


def _across(some: Sequence[Ints], others: Sequence[Ints]) -> float | None:
    """The mean cosine between a text of each. None if there are too few others to tell."""
    n_some, n_others = (sum(len(terms) > 0 for terms in texts) for texts in (some, others))
    if n_others < _MIN_OTHERS:
        return None
    between = _pair_sum([*some, *others]) - _pair_sum(some) - _pair_sum(others)
    return between / (2 * max(n_some, 1) * n_others)


def _pair_sum(texts: Sequence[Ints]) -> float:
    """Return the sum of the cosines of all ordered pairs."""
    texts = [terms for terms in texts if len(terms)]
    if not texts:
        return 0.0
    weights = np.concatenate([np.full(len(terms), len(terms) ** -0.5) for terms in texts])
    total = np.bincount(np.unique(np.concatenate(texts), return_inverse=True)[1], weights)
    return max(float(total @ total) - len(texts), 0.0)
