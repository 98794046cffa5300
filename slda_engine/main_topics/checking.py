"""Cross-validation: the topic that each labelled document gets when its label is hidden."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from slda_engine.bags import Bags
from slda_engine.clustering import Clusters, membership, ranks_within
from slda_engine.corpus import training_documents
from slda_engine.main_topics.evidence import Evidence
from slda_engine.main_topics.finding import beliefs_by_cutting, sample_of
from slda_engine.main_topics.graph import Graph
from slda_engine.main_topics.refinement import Beliefs
from slda_engine.main_topics.teaching import Teacher
from slda_engine.rows import RowFacts
from slda_engine.threads import Pool

_FOLDS = 5


def cross_validate(
    counts: csr_array,
    facts: RowFacts,
    may_hide: NDArray[np.bool_],
    n_topics: int,
    *,
    seed: int,
    n_threads: int,
) -> Clusters:
    """For each row, or -1 if it was not checked. Of rows that read alike, only the first is.

    It takes no base model, which may have seen the hidden labels.
    """
    bags, index = training_documents(Bags.from_matrix(counts), counts.shape[1], facts)
    vectors, wording, labels = facts.take(index.rows)
    evidence = Evidence(bags.to_matrix(counts.shape[1]), vectors, wording, labels, labels)
    sample = sample_of(evidence, n_topics, seed)
    evidence, rows = evidence.take(sample), index.rows[sample]
    folds = _folds(np.where(may_hide[rows], evidence.labels, -1))
    found = np.full(counts.shape[0], -1)
    if (folds < 0).all():
        return found

    def tick() -> None:
        """The service cancels a job by ending its process."""

    with threadpool_limits(1, "blas"), Pool(n_threads) as pool:
        graph = Graph(evidence, n_topics, pool, tick)
        teacher, none = Teacher(evidence, graph, seed), np.full(len(rows), -1)
        cut = np.zeros((len(rows), n_topics), np.float32)
        if np.setdiff1d(np.arange(n_topics), evidence.labels).size:
            # Cutting is slow, so the free topics come from one cut, which sees no label.
            blind = evidence._replace(labels=none, hints=none)
            cut = beliefs_by_cutting(blind, graph, n_topics, 0, seed, pool, tick)
        for fold in range(folds.max() + 1):
            is_hidden = folds == fold
            shown = np.where(is_hidden, -1, evidence.labels)
            beliefs = teacher.beliefs(shown, _numbered_by(shown, cut), tick)
            found[rows[is_hidden]] = beliefs[is_hidden].argmax(axis=1)
    return found


def _numbered_by(labels: Clusters, cut: Beliefs) -> Beliefs:
    """With each label's number on the topic that has most of its documents."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and serving never needs it

    _, order = linear_sum_assignment(membership(labels, cut.shape[1]).T @ cut, maximize=True)
    return cut[:, order]


def _folds(labels: Clusters) -> Clusters:
    """Every fold takes as much of each label. A label's only example is in none."""
    has_others = np.bincount(labels + 1)[labels + 1] > 1
    return np.where((labels >= 0) & has_others, ranks_within(labels) % _FOLDS, -1)
