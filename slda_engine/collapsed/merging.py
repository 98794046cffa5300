"""Merging surplus topics.

Started with K topics, a chain often ends with two themes in one topic and another theme split in
two, and no single draw leads out of that. With topics to spare every theme gets its own, and
joining the pieces is easy.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.clustering import ward


def merge_topics(
    counts: NDArray[np.float32], n_topics: int, n_pinned: int = 0
) -> NDArray[np.uint16]:
    """For each column of `counts` (words x topics), its number among `n_topics` groups.

    This is Ward's clustering under the Hellinger distance. Weighting topics by their full size
    would favour swallowing small, distinct ones; the square root does so less. The first
    `n_pinned` topics keep their numbers.
    """
    by_word = csr_array(counts, dtype=np.float64)
    sizes = by_word.sum(axis=0) + 1e-9
    roots = by_word.sqrt()
    overlap = (roots.T @ roots).toarray() / np.sqrt(np.outer(sizes, sizes))
    return ward(1 - overlap, np.sqrt(sizes), n_topics, n_pinned).astype(np.uint16)
