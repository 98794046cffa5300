"""The spike's second part: the words that belong to one document, such as its names.

A text that has used a word is likely to use it again, whatever its topics. So of a word's c tokens,
only (1 - rho) c ** (1 - 2 rho) were drawn afresh from the topics, where rho is `own_weight`.
The others are the document's own. The tables of a Pitman-Yor process grow in much that way.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.bags import Bags
from slda_engine.parameters import Floats

_PRIOR_TOKENS = 40  # times the weight: a short text's own words say little, so its topics get these


class NextWord(NamedTuple):
    """Where each document's next word comes from. The three parts add up to 1."""

    fresh: Floats  # D: from its topics, each with its slab and the background
    background: Floats  # D: from the background alone
    own: csr_array  # D x V: from the words that it has used

    def chances(self, bags: Bags, fresh: Floats, background: Floats) -> Floats:
        """Of each entry of `bags`, given its chance as a fresh word and in the background."""
        rows = bags.owners()
        own = self.own[rows, bags.words] if len(rows) else 0.0
        return np.asarray(self.fresh[rows] * fresh + self.background[rows] * background + own)


def damped(counts: NDArray[np.float32], own_weight: float) -> NDArray[np.float32]:
    powers = counts.astype(np.float64) ** (1 - 2 * own_weight)
    return np.minimum(counts, powers.astype(np.float32))


def next_word(read: Bags, slab_probability: Floats, own_weight: float, n_words: int) -> NextWord:
    """A word that is not surely slab comes back less, and the background gets up to half of it."""
    owners, fresh = read.owners(), damped(read.counts, own_weight).astype(np.float64)
    totals = read.lengths() + 1 + _PRIOR_TOKENS * own_weight
    own = (read.counts - (1 - own_weight) * fresh) / totals[owners]
    kept = own * (1 + slab_probability**2) / 2
    return NextWord(
        1 - np.bincount(owners, own, read.n_documents).astype(np.float64),
        np.bincount(owners, own - kept, read.n_documents).astype(np.float64),
        csr_array((kept, read.words, read.indptr), (read.n_documents, n_words)),
    )
