"""Finds the subjects of passages that shade into each other, as those of reviews do.

Cutting such passages into clusters groups them as much by tone and setting as by subject. So each
topic is instead anchored to a word: the one that is near most of what no earlier one is near. A
passage that is near no anchor is spike.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from slda_engine.arguments import Passages
from slda_engine.clustering import centres_of, cluster, membership, ward
from slda_engine.discover.graph import Evidence
from slda_engine.discover.scorer import Beliefs
from slda_engine.geometry import Points, unit, weighted_words
from slda_engine.parameters import Floats, Indices
from slda_engine.progress import Tick, no_tick

# Passages form clusters if this share of their nearest neighbours stays in theirs. It is up to 0.71
# for reviews and open answers, and from 0.87 for tickets.
_KEPT_IN_CLUSTERS, _TRIAL_PASSAGES, _TRIAL_CLUSTERS, _NEIGHBOURS = 0.78, 600, 12, 5
# Beside a passage's own vector: those of the passages that share its words, and that of its text.
_OF_WORDS, _OF_TEXT = 1.0, 0.35
_OF_USES, _LEAST_USES = 0.7, 3  # Beside a word's own vector, that of the passages that have it.
# As shares of a usual passage's best cosine: from here an anchor covers it, and may take it.
_NEAR, _BAR = 0.7, 0.69
_OWN_WORD, _TEMPERATURE = 0.3, 0.09  # in cosines
_MOVES, _LOYALTY = 3, 0.6  # With less loyalty to its anchor, a topic drifts as a cluster would.
_PULL_OF_SIZE = 0.5
_SYNONYM = 0.7  # the cosine of two words
_WORDS_PER_TOPIC = 3
# More texts bear more anchors than there are topics, up to so many for each. They are then joined.
_ANCHORS_PER_ROOT, _MOST_ANCHORS = 1.5, 2.5
_BY_SIZE = 0.4  # a power: with more, a small subject would be lost in a large one
_TOPICS_PER_ROOT, _MOST_TOPICS = 0.45, 40  # of the number of passages


def form_clusters(vectors: Points) -> bool:
    """Of distinct passages in random order. If they are too few to tell by, they do."""
    if len(vectors) < _TRIAL_PASSAGES:
        return True
    points = unit(vectors[:_TRIAL_PASSAGES] - vectors.mean(axis=0))
    clusters = cluster(points, _TRIAL_CLUSTERS, np.random.default_rng(0))
    nearest = np.argsort(-points @ points.T, axis=1)[:, 1 : 1 + _NEIGHBOURS]
    return bool((clusters[nearest] == clusters[:, None]).mean() >= _KEPT_IN_CLUSTERS)


def suggest_n_anchors(vectors: Points, n_passages: int) -> int | None:
    """From a random sample of the passages, or None if they form clusters, which can be counted."""
    firsts = np.sort(np.unique(vectors, axis=0, return_index=True)[1])
    if form_clusters(unit(vectors[firsts])):
        return None
    return min(round(_TOPICS_PER_ROOT * n_passages**0.5), _MOST_TOPICS)


def can_anchor(sampled: Evidence, passages: Passages, n_topics: int) -> bool:
    has_choice = len(_anchor_words(sampled, passages)) >= _WORDS_PER_TOPIC * n_topics
    return has_choice and not form_clusters(sampled.vectors)


def _anchor_words(evidence: Evidence, passages: Passages) -> Indices:
    is_used = evidence.counts.sum(axis=0) >= _LEAST_USES
    return np.flatnonzero(is_used & passages.word_vectors.any(axis=1))


def beliefs_by_anchors(
    evidence: Evidence,
    passages: Passages,
    sample: Indices,
    topics: tuple[int, int],
    tick: Tick,
) -> Beliefs:
    """The sample x (topics, then the spike). `topics` counts all of them, and the inherited ones.

    A hinted topic is anchored to its hints, and an inherited one with none gets no passage.
    """
    n_topics, n_inherited = topics
    sampled, texts = evidence.take(sample), passages.texts[sample]
    centre, words = sampled.vectors.mean(axis=0), weighted_words(sampled.counts)
    own = unit(sampled.vectors - centre)
    of_uses = unit(sampled.counts.T @ own)
    by_text = csr_array(membership(passages.texts, int(passages.texts.max()) + 1).T)
    siblings = by_text[texts]
    usual = siblings.sum(axis=1)[:, None] * evidence.vectors[sample].mean(axis=0)
    of_text = unit(siblings @ evidence.vectors - usual)
    points = unit(own + _OF_WORDS * unit(words @ of_uses) + _OF_TEXT * of_text)
    tick()

    listed = _anchor_words(sampled, passages)
    alone = unit(unit(passages.word_vectors[listed]) - centre)
    candidates = unit(alone + _OF_USES * of_uses[listed])
    hinted = unit(centres_of(points, sampled.hints, n_topics))
    free = np.setdiff1d(np.arange(n_inherited, n_topics), sampled.hints)
    n_anchors = len(free)
    if n_anchors == n_topics:  # Beside given topics, what is left has too little in common to join.
        by_size = _ANCHORS_PER_ROOT * len(np.unique(texts)) ** 0.5
        n_anchors = int(np.clip(by_size, n_topics, _MOST_ANCHORS * n_topics))
    weights = passages.weights[sample]
    chosen = _cover(candidates, hinted, points, weights, n_anchors, tick)
    anchors, has_word = candidates[chosen], words[:, listed[chosen]].toarray()
    joining = np.zeros((len(chosen), n_topics), np.float32)
    groups = _grouped(anchors, has_word, points, weights, len(free))
    joining[np.arange(len(chosen)), free[groups]] = 1
    return _settled(hinted + unit(joining.T @ anchors), has_word @ joining, points, _MOVES, tick)


def _grouped(
    anchors: Points, has_word: Points, points: Points, weights: Floats, n_groups: int
) -> Indices:
    """Anchors that win alike passages share a topic, as "price" and "expensive" do."""
    if len(anchors) == n_groups:
        return np.arange(n_groups)
    beliefs = _settled(anchors, has_word, points, 1, no_tick)[:, :-1]
    centres = unit(beliefs.T @ points)
    return ward(1 - centres @ centres.T, (weights @ beliefs + 1) ** _BY_SIZE, n_groups)


def _settled(
    anchors: Points, has_word: Points, points: Points, n_moves: int, tick: Tick
) -> Beliefs:
    """Each topic moves from its anchor toward the passages that it wins."""
    offsets = _OWN_WORD * has_word - _BAR * np.median((points @ anchors.T).max(axis=1))
    offsets[:, ~anchors.any(axis=1)] = -np.inf
    directions, priors = anchors, np.zeros(len(anchors), np.float32)
    for _ in range(n_moves + 1):
        tick()
        scores = (points @ directions.T + offsets) / _TEMPERATURE + priors
        beliefs: Beliefs = softmax(np.pad(scores, [(0, 0), (0, 1)]), axis=1).astype(np.float32)
        sizes = beliefs[:, :-1].mean(axis=0) + 1e-9
        priors = _PULL_OF_SIZE * np.log(sizes / sizes.mean())
        won = unit((beliefs[:, :-1] ** 2).T @ points)
        directions = unit(_LOYALTY * anchors + (1 - _LOYALTY) * won)
    return beliefs


def _cover(
    candidates: Points, given: Points, points: Points, weights: Floats, n_wanted: int, tick: Tick
) -> Indices:
    """Greedy facility location. A near synonym of an anchor is taken last."""
    cosines = candidates @ points.T
    least = _NEAR * np.median(cosines.max(axis=0))
    near = csr_array((cosines - least).clip(0) ** 2)  # squared, so that a tight subject counts
    covered = ((given @ points.T).max(axis=0) - least).clip(0) ** 2
    owners, chosen = np.arange(len(cosines)).repeat(np.diff(near.indptr)), list[int]()
    for _ in range(n_wanted):
        tick()
        gains = weights[near.indices] * (near.data - covered[near.indices]).clip(0)
        totals = np.bincount(owners, gains, len(cosines)).astype(np.float64)
        totals[(candidates @ np.vstack([given, candidates[chosen]]).T).max(axis=1) > _SYNONYM] = -1
        totals[chosen] = -2
        chosen.append(int(totals.argmax()))
        covered = np.maximum(covered, near[chosen[-1]].toarray())
    return np.array(chosen, np.intp)
