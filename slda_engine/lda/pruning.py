"""From expected counts to a sparse model."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.parameters import Floats, Parameters

BACKGROUND_SMOOTHING = 0.3  # in tokens: no word is impossible, yet one real token counts for more
LDA_SMOOTHING = 0.01  # the customary prior on LDA's topics
# The share of every word's frequency that all topics give up to the background. Raising this or
# _MIN_GAIN makes topics sparser and more distinct, and costs perplexity.
_COMMON_SHARE = 0.18
# In nats: what an entry of beta must add to the likelihood, in a topic of average size.
_MIN_GAIN = 0.48
# Around this many tokens and below, both are eased, or little would be left of the topics.
_SMALL_CORPUS = 10_000
_MIN_COUNT = 0.05  # in tokens: less is not tested, which keeps the work sparse
_MAX_MOVED = 0.99  # of pi's slab part, which must stay positive
_ROUNDS = 2  # what one round drops strengthens the background that the next tests against


def prune(
    slab: NDArray[np.floating],
    spike: NDArray[np.floating],
    alpha: Floats,
    pi: Floats,
    word_scale: Floats | None = None,
) -> Parameters:
    """The model for expected slab counts (K x V) and spike counts (V).

    Counts that the background explains nearly as well go to it, and pi's spike share grows to
    match. Plain LDA has no background to fall back on, so it is smoothed instead. `word_scale`
    multiplies each word's counts once they are chosen.
    """
    n_words = len(spike)
    scale = np.ones(n_words) if word_scale is None else word_scale
    if pi[0] == 0:
        smoothed = csr_array(slab * scale + LDA_SMOOTHING)
        return Parameters(normalised(smoothed), np.full(n_words, 1 / n_words), alpha, pi)
    in_slab = slab.sum(axis=0, dtype=np.float64)
    kept = _worth_keeping(slab, in_slab, spike)
    removed = np.maximum(in_slab - kept.sum(axis=0), 0)
    # A burst is its document's own, so the background's counts are never scaled up.
    background = (spike + removed) * np.minimum(scale, 1) + BACKGROUND_SMOOTHING
    moved = pi[1] * min(removed @ scale / max(in_slab @ scale, 1e-12), _MAX_MOVED)
    kept.data *= scale[kept.indices]
    shifted = pi + np.array([moved, -moved])
    return Parameters(normalised(kept), background / background.sum(), alpha, shifted)


def _worth_keeping(
    slab: NDArray[np.floating], in_slab: Floats, spike: NDArray[np.floating]
) -> csr_array:
    """Entries whose Poisson likelihood ratio, against the background alone, is high enough."""
    words, topics = np.nonzero(slab.T > _MIN_COUNT)
    counts = slab[topics, words].astype(np.float64)
    total = counts.sum()
    shares = np.bincount(topics, counts)[topics] / total
    common_share = _COMMON_SHARE * min(total / _SMALL_CORPUS, 1)
    counts = np.maximum(counts - common_share * (in_slab + spike)[words] * shares, 0)
    threshold = _MIN_GAIN * total / (total + _SMALL_CORPUS) * np.sqrt(shares * len(slab))
    keep = np.ones(len(counts), bool)
    for _ in range(_ROUNDS):
        background = spike + np.maximum(in_slab - np.bincount(words, counts * keep, len(spike)), 0)
        expected = (background[words] + 0.1) * shares  # or a word with no background always stays
        keep = (counts + expected) * np.log1p(counts / expected) - counts > threshold
    return csr_array((counts[keep], (topics[keep], words[keep])), slab.shape)


def normalised(counts: csr_array) -> csr_array:
    """Each row that has entries, scaled in place to sum to 1."""
    counts.data /= np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    return counts.astype(np.float32)


def without_words(beta: csr_array, words: Sequence[int]) -> csr_array:
    """Each topic's other words take up what these had."""
    kept = beta.copy()
    kept.data[np.isin(kept.indices, words)] = 0
    kept.eliminate_zeros()
    return normalised(kept)
