"""A prior on each word's being spike, from how evenly the word spreads over the corpus.

A topic's word is missing from most kinds of document. Filler ("the", "said", "um") is in all.
"""

import numpy as np
from numpy.typing import NDArray

from slda_engine.bags import Bags
from slda_engine.clustering import Clusters, k_means, membership, spread_centres
from slda_engine.geometry import scaled_columns, truncated_svd, unit, weighted_words
from slda_engine.parameters import Floats
from slda_engine.progress import Tick

_SAMPLE = 5000  # documents: filler is frequent, so a sample measures it well
_CLUSTERS = (4, 20)  # enough kinds of document to tell spread, whatever the number of topics
_DOCUMENTS_PER_CLUSTER = 30  # a smaller cluster lacks even filler, by chance
_MEASURED = 5  # tokens for each cluster, from which a word's spread is more than chance
_LEAST_LIFT = 0.02  # bounds what a word's absence from one cluster counts for
# In nats. If the typical word is as even as that, as in form letters, none stands out as filler.
_LEAST_TYPICAL = 0.01
_ROUNDS = 2  # the second clusters without the filler, which may have shaped the first
# Unevenness over that of the typical word: up to the first it is all filler, from the second none.
_FILLER_BELOW, _CONTENT_ABOVE = 0.05, 0.15
# The more frequent a word, the more it crowds the topics, so the more uneven it has to be.
_FREQUENCY_POWER = 0.7
_MOST_UNEVEN = 0.5  # in nats: a word that a sixth of the corpus lacks is not filler
# Much filler means text with its function words, of which some ("she", "you") are less even.
# So between these shares of the tokens, the bounds widen to so many times their size.
_MUCH_FILLER, _WIDENING = (0.1, 0.2), (1, 7)
# In long texts function words show in full, as a third of the tokens. Under this share the text is
# only wordy, and bounds wider than these would take its content too.
_WORDY, _WORDY_WIDENING = 0.25, 2.2
LONG_WORDS = 50  # distinct ones, in the mean document
# A label's own word is so many times as frequent there, by so many standard deviations.
_LABEL_LIFT, _LABEL_DEVIATIONS = 1.5, 5


def filler_shares(
    bags: Bags, n_words: int, seed: int, tick: Tick, known: Floats | None = None
) -> Floats:
    """V: the share of each word's tokens that are spike before anything is sampled."""
    if known is None or not known.any() or (known[bags.words] == 1).all():
        return _by_spread(bags, n_words, seed, tick)
    rest = bags.with_counts(bags.counts * (1 - known[bags.words]))
    return 1 - (1 - known) * (1 - _by_spread(rest, n_words, seed, tick))


def _by_spread(bags: Bags, n_words: int, seed: int, tick: Tick) -> Floats:
    shares = np.zeros(n_words)
    random = np.random.default_rng(seed)
    counts = bags.take(random.permutation(bags.n_documents)[:_SAMPLE]).to_matrix(n_words)
    n_clusters = min(counts.shape[0] // _DOCUMENTS_PER_CLUSTER, _CLUSTERS[1])
    if n_clusters < _CLUSTERS[0]:
        return shares
    damped = counts.sqrt()  # one document's burst is no evidence of a topic
    frequencies = damped.sum(axis=0, dtype=np.float64)
    is_measured = frequencies >= _MEASURED * n_clusters
    if not is_measured.any():
        return shares
    allowance = (frequencies / np.median(frequencies[is_measured])) ** _FREQUENCY_POWER
    for _ in range(_ROUNDS):
        tick()
        rows = weighted_words(scaled_columns(counts, 1 - shares))
        points = unit(truncated_svd(rows, n_clusters, random))
        clusters = k_means(points, spread_centres(points, n_clusters, random))
        unevenness = _unevenness((membership(clusters, n_clusters).T @ damped).toarray())
        typical = np.median(unevenness[is_measured])
        if typical < _LEAST_TYPICAL:
            return np.zeros(n_words)
        taken = np.average(shares, weights=counts.sum(axis=0))
        widening = float(np.interp(taken, _MUCH_FILLER, _WIDENING))
        if taken < _WORDY and counts.nnz > LONG_WORDS * counts.shape[0]:
            widening = min(widening, _WORDY_WIDENING)
        relative = unevenness / np.maximum(typical * allowance * widening, 1e-9)
        shares = np.interp(relative, (_FILLER_BELOW, _CONTENT_ABOVE), (1, 0))
        shares[(unevenness > _MOST_UNEVEN * np.sqrt(widening)) | (frequencies == 0)] = 0
    return shares if (shares[bags.words] < 1).any() else np.zeros(n_words)


def words_of_labels(bags: Bags, n_words: int, labels: Clusters) -> NDArray[np.int32]:
    """Those that mark some label, such as "hotel" for a verdict on the whole. None is filler."""
    counts = (membership(labels, max(labels.max() + 1, 1)).T @ bags.to_matrix(n_words)).tocoo()
    expected = counts.sum(axis=1)[counts.row] * counts.sum(axis=0)[counts.col] / counts.sum()
    least = _LABEL_LIFT * expected + _LABEL_DEVIATIONS * np.sqrt(expected)
    return np.asarray(counts.col[counts.data > least])


def _unevenness(counts: Floats) -> Floats:
    """For each word, KL(all tokens' spread over the clusters || the word's), from clusters x V.

    This way round, the divergence is large only if some clusters lack the word.
    """
    counts = counts[counts.any(axis=1)].astype(np.float64)
    overall = counts.sum(axis=1) / counts.sum()
    lifts = counts / np.maximum(counts.sum(axis=0), 1e-9) / overall[:, None]
    return np.asarray(-overall @ np.log(_LEAST_LIFT + (1 - _LEAST_LIFT) * lifts))
