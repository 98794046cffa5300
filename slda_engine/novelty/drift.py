"""How many of a topic's documents are unlike any that it had before."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.novelty.space import Scores, Space

_NEIGHBOURS = (4, 10)  # a third of the later documents, within these bounds
_MOST_EARLIER = 0.2  # of a stranger's neighbours; without drift, at least half are


def stranger_share(counts: csr_array, is_later: NDArray[np.bool_], vectors: Scores) -> float:
    """The share of the later documents that have hardly any earlier ones among their neighbours."""
    earlier, later = np.flatnonzero(~is_later), np.flatnonzero(is_later)
    peers = later[: len(earlier)]  # more would crowd out the earlier ones anywhere
    n_neighbours = int(np.clip(len(peers) // 3, *_NEIGHBOURS))
    if len(peers) <= n_neighbours:
        return 0.0
    others = np.r_[earlier, peers]  # in a tie, an earlier one is nearer
    scores = Space(counts, None, vectors).likeness(later, others)
    scores[later[:, None] == others] = -np.inf
    nearest = np.argsort(-scores, kind="stable")[:, :n_neighbours]
    return float(((nearest < len(earlier)).mean(axis=1) <= _MOST_EARLIER).mean())
