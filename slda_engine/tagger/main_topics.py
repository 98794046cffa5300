"""The steps from evidence to a main topic for every document."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_engine.clustering import Clusters, ranks_within
from slda_engine.discover.cuts import beliefs_by_cutting, topics_by_dominance
from slda_engine.discover.graph import Evidence, Graph
from slda_engine.discover.refinement import Beliefs, Scorer, priors_of, refine
from slda_engine.progress import Tick
from slda_engine.tagger.spreading import LabelSpreader
from slda_engine.threads import Pool

# The longer a text and the finer the topics, the less it is about one of them, and the better its
# own words place it. So at each of these numbers of topics, texts of up to so many distinct words
# get a main topic.
_TOPICS, _MOST_WORDS = (8, 20, 50), (200, 30, 12)
# Exact neighbours take quadratic time, so they are found in a sample of so many documents.
_SAMPLE = 10_000
_SAMPLE_PER_TOPIC = 10  # or more, so that every topic still has neighbours
_HINTS_KEPT = 50  # for each topic, whatever the sample would have left out
_ROWS_AT_ONCE = 2000  # bounds the memory, and the wait for a cancel
# A belief is softened by mixing in this share of its surroundings, smoothed for so many steps. A
# power then removes the faintest doubts. More softening ranks tags no better, and changes some.
_SOFTENING, _SOFTENING_STEPS, _SHARPNESS = 0.85, 5, 1.15


class FoundTopics(NamedTuple):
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
    most_words = np.interp(n_topics, _TOPICS, _MOST_WORDS)
    is_short = np.median(np.diff(evidence.counts.indptr)) <= most_words
    return bool(by_default and is_short and n_documents >= 2 * n_topics)


def find_main_topics(
    evidence: Evidence, n_topics: int, n_inherited: int, seed: int, pool: Pool, tick: Tick
) -> FoundTopics:
    """The first `n_inherited` topics are a base model's: one with no hint gets no documents."""
    sample = sample_of(evidence, n_topics, seed)
    sampled = evidence.take(sample)
    graph = Graph(sampled, n_topics, pool, tick)
    beliefs = beliefs_by_cutting(sampled, graph, n_topics, n_inherited, seed, pool, tick)
    if has_labels := (sampled.labels >= 0).any():
        beliefs = LabelSpreader(sampled, graph, seed).beliefs(sampled.labels, beliefs, tick)
    is_free = not (has_labels or n_inherited)
    merged = topics_by_dominance(sampled, graph, beliefs, seed) if is_free else None
    if merged is not None:
        beliefs = refine(sampled, graph, merged, n_topics, tick)
    topics = np.full(len(evidence.hints), -1)
    topics[sample] = beliefs.argmax(axis=1)
    scorer, rest = Scorer(sampled, beliefs), np.flatnonzero(topics < 0)
    priors = priors_of(topics[sample], n_topics) * (not has_labels)

    def place(start: int) -> None:
        rows = rest[start : start + _ROWS_AT_ONCE]
        topics[rows] = (scorer.scores(evidence.take(rows)) + priors).argmax(axis=1)

    pool.map(place, range(0, len(rest), _ROWS_AT_ONCE), tick)
    np.copyto(topics, evidence.labels, where=evidence.labels >= 0)
    beliefs = beliefs if has_labels else _softened(beliefs, graph)
    return FoundTopics(topics, sample, beliefs, was_dominated=merged is not None)


def _softened(beliefs: Beliefs, graph: Graph) -> Beliefs:
    """Refinement ends sure of nearly everything. A document near other topics should not be."""
    softened = (
        beliefs + _SOFTENING * (graph.smoothed(beliefs, _SOFTENING_STEPS) - beliefs)
    ) ** _SHARPNESS
    return np.asarray(softened / softened.sum(axis=1, keepdims=True))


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
