"""A number of topics for a corpus, found without training.

Documents are linked to their nearest neighbours, and the graph is cut into ever more parts. Its
modularity (Newman and Girvan 2004) rises while cuts pass between subjects, and falls once they
pass through them. It favours a few dozen parts of like size at most, so form letters, a dominant
subject and many small subjects are each counted in another way.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from slda_engine.bags import Bags
from slda_engine.clustering import cluster
from slda_engine.discover.dominance import find_dominance
from slda_engine.discover.form_letters import find_letters
from slda_engine.discover.graph import Evidence, Graph
from slda_engine.geometry import Points, truncated_svd, unit

_COARSE = (2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 18, 20, 25, 30)
_FINE = (35, 40, 50, 60, 70, 80, 90, 100)
_DOCUMENTS_PER_TOPIC, _DOCUMENTS_PER_FINE_TOPIC = 10, 30
_SPARE_DIMENSIONS = 10
# A finer cut must keep this share of the links within its parts, and lose less than so many for
# each doubling of the parts. Cuts through a subject lose from 7% up.
_LEAST_KEPT, _LOSS_PER_DOUBLING = 0.75, 0.06
# Unless a cut keeps this share, passages take the finest that is nearly as good, in which a rare
# complaint may have a topic.
_CLEAR, _NEARLY = 0.85, 0.04
_LEVEL = 0.02  # modularity that falls by more at the first fine cut has found the subjects already


class _Cut(NamedTuple):
    n_parts: int
    kept: float  # the share of the links that stay within a part
    modularity: float  # that share, less what chance would give


def suggest_n_topics(
    counts: csr_array,
    vectors: Points | None,
    wording: csr_array | None,
    *,
    of_passages: bool = False,
) -> int:
    """Its time is quadratic in the documents, so give it a sample of a few thousand."""
    n_documents, n_words = counts.shape
    evidence = Evidence.of(counts, vectors, wording)
    letters, is_other = find_letters(Bags.from_matrix(counts), n_words), np.ones(n_documents, bool)
    for letter in letters:
        is_other[letter.rows] = False
    return len(letters) + _n_subjects(evidence.take(np.flatnonzero(is_other)), of_passages)


def _n_subjects(evidence: Evidence, of_passages: bool) -> int:
    n_documents = evidence.counts.shape[0]
    coarse = [k for k in _COARSE if k * _DOCUMENTS_PER_TOPIC <= n_documents]
    if len(coarse) < 2:
        return min(_COARSE[0], n_documents)
    graph = Graph(evidence, coarse[-1])
    if dominance := find_dominance(evidence, graph, seed=0):
        return int(dominance.subjects.max()) + 1
    cuts = _cuts(graph, coarse)
    best = max(cuts, key=lambda cut: cut.modularity)
    if of_passages and best.kept < _CLEAR:
        return max(cut.n_parts for cut in cuts if cut.modularity > best.modularity - _NEARLY)
    fine = [k for k in _FINE if k * _DOCUMENTS_PER_FINE_TOPIC <= n_documents]
    if not fine or best.kept < _LEAST_KEPT:
        return best.n_parts
    first, *finer = _cuts(Graph(evidence, fine[-1]), [best.n_parts, *fine])
    if finer[0].modularity < first.modularity - _LEVEL:
        return best.n_parts
    clean = [first, *(cut for cut in finer if cut.kept >= _LEAST_KEPT)]
    return max(clean, key=lambda cut: cut.kept + _LOSS_PER_DOUBLING * np.log2(cut.n_parts)).n_parts


def _cuts(graph: Graph, numbers: list[int]) -> list[_Cut]:
    random, links = np.random.default_rng(0), graph.wide.tocoo()
    start = unit(truncated_svd(graph.word_rows, numbers[-1] + _SPARE_DIMENSIONS, random))
    points, cuts = graph.spectral(start, numbers[-1]), []
    for n_parts in numbers:
        parts = cluster(unit(points[:, :n_parts]), n_parts, random)
        kept = links.data[parts[links.row] == parts[links.col]].sum() / links.data.sum()
        by_chance = ((np.bincount(parts) / len(parts)) ** 2).sum()
        cuts.append(_Cut(n_parts, float(kept), float(kept - by_chance)))
    return cuts
