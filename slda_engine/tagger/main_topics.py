"""The steps from evidence to a main topic for every document, and their cross-validation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from slda_engine.arguments import Passages, RowFacts
from slda_engine.bags import Bags
from slda_engine.clustering import Clusters, best_pairing, membership, ranks_within
from slda_engine.corpus import training_documents
from slda_engine.discover.anchors import beliefs_by_anchors, can_anchor
from slda_engine.discover.cuts import (
    beliefs_by_cutting,
    priors_of,
    refine,
    topics_by_dominance,
)
from slda_engine.discover.graph import Evidence, Graph
from slda_engine.discover.scorer import Beliefs, Scorer
from slda_engine.discover.spike import find_spike
from slda_engine.geometry import Points
from slda_engine.parameters import Floats
from slda_engine.progress import Tick, no_tick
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

_FOLDS = 5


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
    priors = priors_of(beliefs.argmax(axis=1), n_topics) * (not has_labels)
    topics = _of_all(evidence, sample, beliefs, priors, pool, tick)
    beliefs = beliefs if has_labels else _softened(beliefs, graph)
    return FoundTopics(topics, sample, beliefs, was_dominated=merged is not None)


def find_passage_topics(
    evidence: Evidence,
    passages: Passages,
    prominence: Floats,
    n_topics: int,
    n_inherited: int,
    seed: int,
    pool: Pool,
    tick: Tick,
) -> FoundTopics:
    """As `find_main_topics`, with one more after the last, which is the spike."""
    sample = sample_of(evidence, n_topics, seed)
    sampled = evidence.take(sample)
    was_dominated = False
    if can_anchor(sampled, passages, n_topics):
        weighed = passages._replace(weights=passages.weights * np.sqrt(prominence))
        beliefs = beliefs_by_anchors(evidence, weighed, sample, (n_topics, n_inherited), tick)
    else:
        texts = passages.texts[sample]
        is_slab = ~find_spike(sampled, texts, prominence[sample], n_topics, seed, tick)
        for topic in np.setdiff1d(sampled.hints, sampled.hints[is_slab]):  # Each keeps a foothold.
            is_slab |= (sampled.hints == topic) & (topic >= 0)
        slab = np.flatnonzero(is_slab)
        found = find_main_topics(sampled.take(slab), n_topics, n_inherited, seed, pool, tick)
        beliefs = np.zeros((len(sample), n_topics + 1), np.float32)
        beliefs[slab[found.sample], :-1], beliefs[~is_slab, -1] = found.beliefs, 1
        was_dominated = found.was_dominated
    topics = _of_all(evidence, sample, beliefs, 0, pool, tick)
    return FoundTopics(topics, sample, beliefs, was_dominated)


def _of_all(
    evidence: Evidence,
    sample: NDArray[np.intp],
    beliefs: Beliefs,
    priors: Points | float,
    pool: Pool,
    tick: Tick,
) -> Clusters:
    topics = np.full(len(evidence.hints), -1)
    topics[sample] = beliefs.argmax(axis=1)
    scorer, rest = Scorer(evidence.take(sample), beliefs), np.flatnonzero(topics < 0)

    def place(start: int) -> None:
        rows = rest[start : start + _ROWS_AT_ONCE]
        topics[rows] = (scorer.scores(evidence.take(rows)) + priors).argmax(axis=1)

    pool.map(place, range(0, len(rest), _ROWS_AT_ONCE), tick)
    np.copyto(topics, evidence.labels, where=evidence.labels >= 0)
    return topics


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


def cross_validate(
    counts: csr_array,
    facts: RowFacts,
    may_hide: NDArray[np.bool_],
    n_topics: int,
    *,
    seed: int,
    n_threads: int,
) -> Clusters:
    """The topic that each labelled row gets when its label is hidden, or -1 if it was not checked.

    Of rows that read alike, only the first is. It takes no base model, which may have seen the
    hidden labels.
    """
    bags, index = training_documents(Bags.from_matrix(counts), counts.shape[1], facts)
    evidence = Evidence.of(bags.to_matrix(counts.shape[1]), *facts.take(index.rows))
    sample = sample_of(evidence, n_topics, seed)
    evidence, rows = evidence.take(sample), index.rows[sample]
    folds = _folds(np.where(may_hide[rows], evidence.labels, -1))
    found = np.full(counts.shape[0], -1)
    if (folds < 0).all():
        return found

    with threadpool_limits(1, "blas"), Pool(n_threads) as pool:
        graph = Graph(evidence, n_topics, pool)
        spreader, none = LabelSpreader(evidence, graph, seed), np.full(len(rows), -1)
        cut = np.zeros((len(rows), n_topics), np.float32)
        if np.setdiff1d(np.arange(n_topics), evidence.labels).size:
            # Cutting is slow, so the free topics come from one cut, which sees no label.
            unlabelled = evidence._replace(labels=none, hints=none)
            cut = beliefs_by_cutting(unlabelled, graph, n_topics, 0, seed, pool, no_tick)
        for fold in range(folds.max() + 1):
            is_hidden = folds == fold
            shown = np.where(is_hidden, -1, evidence.labels)
            beliefs = spreader.beliefs(shown, _numbered_by(shown, cut), no_tick)
            found[rows[is_hidden]] = beliefs[is_hidden].argmax(axis=1)
    return found


def _numbered_by(labels: Clusters, cut: Beliefs) -> Beliefs:
    """With each label's number on the topic that has most of its documents."""
    return cut[:, best_pairing(membership(labels, cut.shape[1]).T @ cut)]


def _folds(labels: Clusters) -> Clusters:
    """Every fold takes as much of each label. A label's only example is in none."""
    has_others = np.bincount(labels + 1)[labels + 1] > 1
    return np.where((labels >= 0) & has_others, ranks_within(labels) % _FOLDS, -1)
