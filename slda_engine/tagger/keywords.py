"""Finds the few words that nearly always bring a code, such as "taxes" or "breakfast".

A Gaussian prior spreads a code over many words, so these get a spike and a slab. Under the spike, a
word's rows have the code as often as any others. Under the slab, most of them have it.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import betaln, expit, logit

from slda_engine.clustering import membership
from slda_engine.geometry import Points
from slda_engine.parameters import Indices

_SLAB_ODDS = -6.5  # in nats, before any row is seen
_SLAB_HITS = 4.0  # for each miss, in the slab's Beta prior
_STEM = 5  # characters, which joins "religion" to "religious" in any language


def stems_of(words: Sequence[str]) -> csr_array:
    """Words x stems. A phrase has those of its words."""
    numbers: dict[str, int] = {}
    pairs = [
        (at, numbers.setdefault(part.lower()[:_STEM], len(numbers)))
        for at, word in enumerate(words)
        for part in word.split() or [word]
    ]
    return csr_array((np.ones(len(pairs), np.float32), np.array(pairs).T))


def keywords(rows: Indices, counts: csr_array, verdicts: NDArray[np.int8]) -> Points:
    """Terms x codes, in nats. `verdicts` has 1, -1 or 0 for each row and code."""
    in_rows = csr_array(membership(rows, len(verdicts)).T @ counts > 0)
    has, is_known = (table.astype(np.float32) for table in (verdicts > 0, verdicts != 0))
    rates = (has.sum(axis=0) + 0.5) / (is_known.sum(axis=0) + 1)
    hits = in_rows.T @ has
    terms, codes = np.nonzero(hits)
    misses = (in_rows.T @ is_known - hits)[terms, codes]
    hits, rates = hits[terms, codes], rates[codes]
    slab = betaln(hits + _SLAB_HITS, misses + 1) - betaln(_SLAB_HITS, 1)
    spike = hits * np.log(rates) + misses * np.log1p(-rates)
    gains = np.maximum(np.log((hits + _SLAB_HITS) / (misses + 1)) - logit(rates), 0)
    weights = np.zeros((counts.shape[1], verdicts.shape[1]), np.float32)
    weights[terms, codes] = expit(slab - spike + _SLAB_ODDS) * gains
    return weights
