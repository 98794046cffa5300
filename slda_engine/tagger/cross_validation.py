"""Cross-validation: the topic that each labelled document gets when its label is hidden."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from slda_engine.arguments import RowFacts
from slda_engine.bags import Bags
from slda_engine.clustering import Clusters, best_pairing, membership, ranks_within
from slda_engine.corpus import training_documents
from slda_engine.discover.cuts import beliefs_by_cutting
from slda_engine.discover.graph import Evidence, Graph
from slda_engine.discover.refinement import Beliefs
from slda_engine.progress import no_tick
from slda_engine.tagger.main_topics import sample_of
from slda_engine.tagger.spreading import LabelSpreader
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
