"""The steps from evidence to a main topic for every document."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_engine.clustering import Clusters, membership, ranks_within
from slda_engine.main_topics.discovery import discover
from slda_engine.main_topics.dominance import find_dominance
from slda_engine.main_topics.evidence import Evidence
from slda_engine.main_topics.graph import Graph
from slda_engine.main_topics.refinement import Beliefs, Scorer, crowding_of, priors_of, refine
from slda_engine.main_topics.regrouping import regroup
from slda_engine.main_topics.teaching import Teacher
from slda_engine.threads import Pool

# The longer a text and the finer the topics, the less it is about one of them, and the better its
# own words place it. So at each of these numbers of topics, texts of up to so many distinct words
# get a main topic.
_TOPICS, _MOST_WORDS = (8, 20, 50), (200, 30, 12)
# Exact neighbours take quadratic time, so they are found in a sample of so many documents.
_SAMPLE = 10_000
_SAMPLE_PER_TOPIC = 10  # or more, so that every topic still has neighbours
_HINTS_KEPT = 50  # for each topic, whatever the sample would have left out
_MOST_TOPICS_SWALLOWED = 20  # with more, a dominant subject leaves the others topics enough
_ROWS_AT_ONCE = 2000  # bounds the memory, and the wait for a cancel
# The share of a belief that becomes its surroundings', how far those reach, and a power that takes
# back the faintest doubts. More doubt ranks tags no better, and starts to change them.
_DOUBT, _DOUBT_STEPS, _SHARPNESS = 0.85, 5, 1.15


class Found(NamedTuple):
    topics: Clusters  # D
    sample: NDArray[np.intp]  # the documents that were in the graph
    beliefs: Beliefs  # theirs
    was_dominated: bool


def needs_main_topics(evidence: Evidence, n_topics: int, *, by_default: bool) -> bool:
    """Vectors and labels ask for them. Otherwise short texts get them, if `by_default`."""
    n_documents = evidence.counts.shape[0]
    if n_topics == 1 or n_documents == 1:
        return False
    if evidence.has_vectors or (evidence.labels >= 0).any():
        return True
    is_short = np.median(np.diff(evidence.counts.indptr)) <= np.interp(
        n_topics, _TOPICS, _MOST_WORDS
    )
    return bool(by_default and is_short and n_documents >= 2 * n_topics)


def find_main_topics(
    evidence: Evidence,
    n_topics: int,
    n_inherited: int,
    seed: int,
    pool: Pool,
    tick: Callable[[], None],
) -> Found:
    """The first `n_inherited` topics are a base model's: one with no hint gets no documents."""
    sample = sample_of(evidence, n_topics, seed)
    sampled = evidence.take(sample)
    graph = Graph(sampled, n_topics, pool, tick)
    beliefs = beliefs_by_cutting(sampled, graph, n_topics, n_inherited, seed, pool, tick)
    if is_taught := (sampled.labels >= 0).any():
        beliefs = Teacher(sampled, graph, seed).beliefs(sampled.labels, beliefs, tick)
    merged = None if is_taught or n_inherited else _unswallowed(sampled, graph, beliefs, seed)
    if merged is not None:
        beliefs = refine(sampled, graph, merged, n_topics, tick)
    topics = np.full(len(evidence.hints), -1)
    topics[sample] = beliefs.argmax(axis=1)
    scorer, rest = Scorer(sampled, beliefs), np.flatnonzero(topics < 0)
    priors = priors_of(topics[sample], n_topics) * (not is_taught)

    def place(start: int) -> None:
        rows = rest[start : start + _ROWS_AT_ONCE]
        topics[rows] = (scorer.scores(evidence.take(rows)) + priors).argmax(axis=1)

    pool.map(place, range(0, len(rest), _ROWS_AT_ONCE), tick)
    np.copyto(topics, evidence.labels, where=evidence.labels >= 0)
    beliefs = beliefs if is_taught else _doubted(beliefs, graph)
    return Found(topics, sample, beliefs, was_dominated=merged is not None)


def beliefs_by_cutting(
    evidence: Evidence,
    graph: Graph,
    n_topics: int,
    n_inherited: int,
    seed: int,
    pool: Pool,
    tick: Callable[[], None],
) -> Beliefs:
    """All zero if labels alone tell every topic, since a cut is then the poorer guide."""
    hints, labels = evidence.hints, evidence.labels
    free = np.setdiff1d(np.arange(n_inherited, n_topics), hints)[: len(hints)]
    if not len(free) and (labels >= 0).any() and np.array_equal(hints, labels):
        return np.zeros((len(hints), n_topics), np.float32)
    first = discover(evidence, graph, free, seed, pool, tick)
    beliefs = refine(evidence, graph, first, n_topics, tick)
    if crowding := crowding_of(settled := beliefs.argmax(axis=1)):
        regrouped = regroup(graph, settled, free, crowding, tick)
        if not np.array_equal(regrouped, settled):
            beliefs = refine(evidence, graph, regrouped, n_topics, tick)
    return beliefs


def _unswallowed(evidence: Evidence, graph: Graph, beliefs: Beliefs, seed: int) -> Clusters | None:
    """Other topics, if these divide a dominant subject and lump the rest together."""
    n_topics = beliefs.shape[1]
    if not 1 < n_topics <= _MOST_TOPICS_SWALLOWED:
        return None
    dominance = find_dominance(evidence, graph, seed)
    if not dominance or not dominance.is_swallowed_by(beliefs.argmax(axis=1)):
        return None
    groups = dominance.by_count.get(n_topics)
    return None if groups is None else _numbered_by(evidence.hints, groups)


def _numbered_by(hints: Clusters, groups: Clusters) -> Clusters | None:
    """With each hinted topic's number on the group that has most of its hints, if there is one."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and serving never needs it

    n_topics = int(groups.max()) + 1
    shared = (membership(hints, n_topics).T @ membership(groups, n_topics)).toarray()
    topics, order = linear_sum_assignment(shared, maximize=True)
    if (2 * shared[topics, order] < shared.sum(axis=1)).any():
        return None
    return np.argsort(order)[groups]


def _doubted(beliefs: Beliefs, graph: Graph) -> Beliefs:
    """Refinement ends sure of nearly everything. A document near other topics should not be."""
    doubted = (beliefs + _DOUBT * (graph.smoothed(beliefs, _DOUBT_STEPS) - beliefs)) ** _SHARPNESS
    return np.asarray(doubted / doubted.sum(axis=1, keepdims=True))


def sample_of(evidence: Evidence, n_topics: int, seed: int) -> NDArray[np.intp]:
    """In random order, since ties between neighbours would otherwise follow the file's order."""
    size = max(_SAMPLE, _SAMPLE_PER_TOPIC * n_topics)
    order = np.random.default_rng(seed).permutation(len(evidence.hints))
    hints, labels = evidence.hints[order], evidence.labels[order]
    is_kept = (hints >= 0) & (ranks_within(hints) < _HINTS_KEPT)
    # Labelled documents come before all others, up to half of the sample and evenly by label.
    ranks = np.where(labels >= 0, ranks_within(labels), len(order))
    is_first = (labels >= 0) & (ranks.argsort(kind="stable").argsort() < size // 2)
    return order[np.sort(np.lexsort((~is_kept, ~is_first))[:size])]
