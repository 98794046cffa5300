"""Where variational EM starts: rough topics, from clusters of documents.

From pure noise it often ends with two true topics merged and another split in two.
"""

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.sparse.linalg import norm

from slda_engine.bags import Bags
from slda_engine.geometry import unit_sparse
from slda_engine.parameters import Floats
from slda_engine.progress import Tick

_SAMPLE = 10_000  # documents: enough for rough clusters, and bounds the time on a large corpus
_CANDIDATES = 8  # for each centre: with one, an outlier is often chosen; each costs a pass
_ROUNDS = 5  # of k-means: the clusters need only be rough, since EM refines them
_CENTRES_TRIED = 80  # over up to 8 tries: few topics are cheap to retry, and one bad centre hurts
_CLUSTER_SHARE = 0.5  # against noise of weight 1, so that EM can still leave a wrong cluster


def first_topics(bags: Bags, prior: csr_array, seed: int, tick: Tick) -> Floats:
    """K x V positive weights. Topics that have pseudo-counts in `prior` gather around them."""
    random = np.random.default_rng(seed)
    n_topics, n_words = prior.shape
    sample = bags.take(random.permutation(bags.n_documents)[:_SAMPLE]).to_matrix(n_words)
    rarity = np.log((sample.shape[0] + 1) / (sample.count_nonzero(axis=0) + 0.5))  # smoothed IDF
    points = unit_sparse(sample.sqrt() * rarity)
    anchors = unit_sparse(prior.sqrt() * rarity)
    n_tries = min(max(_CENTRES_TRIED // n_topics, 1), 8)
    tries = [_cluster(points, anchors, random, tick) for _ in range(n_tries)]
    members = max(tries, key=lambda members: norm(members @ points, axis=1).sum())  # the tightest
    frequencies = np.bincount(bags.words, bags.counts, n_words) + 1
    weights = random.exponential(size=prior.shape) * (frequencies / frequencies.sum())
    clusters = (members @ sample).toarray()
    weights += _CLUSTER_SHARE * clusters / np.maximum(clusters.sum(axis=1, keepdims=True), 1)
    topics: Floats = weights + prior * (n_topics / frequencies.sum())
    return topics


def _cluster(
    points: csr_array, anchors: csr_array, random: np.random.Generator, tick: Tick
) -> csr_array:
    """Spherical k-means. The result is K x D, with 1 where a document belongs to a cluster."""
    members = _nearest(points, _spread_centres(points, anchors, random, tick), random)
    for _ in range(_ROUNDS):
        tick()
        members = _nearest(points, unit_sparse(unit_sparse(members @ points) + anchors), random)
    return members


def _spread_centres(
    points: csr_array, anchors: csr_array, random: np.random.Generator, tick: Tick
) -> csr_array:
    """Greedy k-means++: of a few documents far from all centres, take the one nearest to most."""
    closeness = (points @ anchors.T).max(axis=1).toarray()
    centres = []
    for topic in range(anchors.shape[0]):
        tick()
        centre = anchors[[topic]]
        if not centre.nnz:
            odds = np.maximum(1 - closeness, 1e-6)
            candidates = points[random.choice(len(odds), _CANDIDATES, p=odds / odds.sum())]
            covered = np.maximum(closeness[:, None], points @ candidates.toarray().T)
            best = covered.sum(axis=0).argmax()
            centre, closeness = candidates[[best]], covered[:, best]
        centres.append(centre)
    return vstack(centres, format="csr")


def _nearest(points: csr_array, centres: csr_array, random: np.random.Generator) -> csr_array:
    """Ties fall at random, or documents like no centre would all join the first."""
    similarity = (points @ centres.T).toarray()
    clusters = (similarity + 1e-9 * random.random(similarity.shape)).argmax(axis=1)
    documents = np.arange(len(clusters))
    return csr_array((np.ones(len(clusters)), (clusters, documents)), similarity.shape[::-1])
