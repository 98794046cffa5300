"""Cuts the graph into topics, and improves the cut.

`beliefs_by_cutting` takes a vote of several cuts. `refine` then turns it into beliefs, by weighing
each document's words, vector and neighbours, and `regroup` splits and merges whole topics.
"""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from scipy.sparse import csr_array, hstack

from slda_engine.clustering import Clusters, best_pairing, cluster, membership
from slda_engine.discover.dominance import find_dominance, is_lopsided
from slda_engine.discover.graph import Evidence, Graph
from slda_engine.discover.layout import layout
from slda_engine.discover.scorer import Beliefs, Scorer
from slda_engine.geometry import Points, softmax, truncated_svd, unit
from slda_engine.products import Rows
from slda_engine.progress import Tick
from slda_engine.threads import Pool

# In the first rounds words may redraw the topics, if these have documents enough to count words by.
_DOCUMENTS_PER_FREE_ROUND, _MOST_FREE_ROUNDS = 70, 15
# Where the clusters are faint, doubt feeds on itself until some topics have no documents. So these
# rounds sharpen the scores as far as it takes to keep the mean top belief at this.
_LEAST_SURENESS, _MOST_SHARPNESS = 0.6, 4.0
# Then neighbours count too, and the borders settle where the graph is thin.
_LEAST_SETTLING_ROUNDS, _LEAST_ROUNDS = 3, 12
# In nats, for a topic that all of a document's neighbours have. Neighbours that were found by words
# alone repeat much of what its words say.
_NEIGHBOUR_WEIGHT, _NEIGHBOUR_WEIGHT_BY_WORDS = 8.0, 3.0
# A penalty for size offsets a large topic's pull on its neighbours. Without it, topics of a few
# dozen documents are absorbed. Among larger ones it would only split a subject that is truly large.
_MEAN_TOPIC_SIZES, _SIZE_PENALTIES = (50, 150), (0.3, 0.0)

_SPARE_DIMENSIONS = 10  # beyond one for each topic, since some go to style and length
_MOST_DIMENSIONS = 128  # more cost time, and add mostly noise
# One cut is arbitrary where topics touch, so several vote. Each view fails in its own way.
_VIEWS = ("layout", "spectral", "layout", "smoothed", "spectral")
_TOPICS_CUT = 1000  # over all the cuts, which bounds the time where topics are many
_MOST_TOPICS_DOMINATED = 20  # with more, a dominant subject leaves the others topics enough

_SPLIT_SIZES = (20, 1000)  # documents: fewer make no two topics, and more take cubic time
_TOPICS_PER_MOVE = 6  # bounds the moves, which seldom gain for that long


def size_penalty_of(topics: Clusters) -> float:
    """The cost of joining a topic, for each share of the corpus that it already has."""
    n_used = len(np.unique(topics))
    penalty = np.interp(len(topics) / n_used, _MEAN_TOPIC_SIZES, _SIZE_PENALTIES)
    return 0.0 if is_lopsided(topics) else n_used * float(penalty)


def priors_of(topics: Clusters, n_topics: int) -> Points:
    """In nats. Topics count as equally likely, unless the others would eat into a dominant one."""
    shares = (np.bincount(topics, minlength=n_topics) + 1) / len(topics)
    return np.asarray(np.log(shares) * is_lopsided(topics), np.float32)


def refine(
    evidence: Evidence, graph: Graph, topics: Clusters, n_topics: int, tick: Tick
) -> Beliefs:
    beliefs: Beliefs = membership(topics, n_topics).toarray()
    n_used = int(beliefs.any(axis=0).sum())
    labelled = np.flatnonzero(evidence.labels >= 0)
    known = beliefs[labelled]
    n_free = min(len(topics) // (n_used * _DOCUMENTS_PER_FREE_ROUND), _MOST_FREE_ROUNDS)
    n_free *= not is_lopsided(topics)
    size_penalty, priors = size_penalty_of(topics), priors_of(topics, n_topics)
    weight = _NEIGHBOUR_WEIGHT if evidence.has_vectors else _NEIGHBOUR_WEIGHT_BY_WORDS
    scorer, close, sharpness = Scorer(evidence, beliefs), Rows.of(graph.close), 1.0
    for done in range(max(n_free + _LEAST_SETTLING_ROUNDS, _LEAST_ROUNDS)):
        tick()
        scorer.learn(beliefs)
        scores = scorer.scores(evidence, beliefs)
        scores += priors
        if done < n_free:
            sureness = float(softmax(sharpness * scores).max(axis=1).mean())
            sharpness = min(max(sharpness * _LEAST_SURENESS / sureness, 1), _MOST_SHARPNESS)
            beliefs = softmax(sharpness * scores)
            beliefs[labelled] = known
            beliefs += close @ beliefs
        else:
            scores -= weight * size_penalty * np.einsum("ij->j", beliefs) / len(beliefs)
            scores += weight * (close @ beliefs)
            beliefs += softmax(scores)  # or neighbours would swap for ever
        beliefs /= 2
        beliefs[labelled] = known
    return beliefs


def beliefs_by_cutting(
    evidence: Evidence,
    graph: Graph,
    n_topics: int,
    n_inherited: int,
    seed: int,
    pool: Pool,
    tick: Tick,
) -> Beliefs:
    """All zero if labels alone tell every topic, since a cut is then the poorer guide."""
    hints, labels = evidence.hints, evidence.labels
    free = np.setdiff1d(np.arange(n_inherited, n_topics), hints)[: len(hints)]
    if not len(free) and (labels >= 0).any() and np.array_equal(hints, labels):
        return np.zeros((len(hints), n_topics), np.float32)
    first = _first_cut(evidence, graph, free, seed, pool, tick)
    beliefs = refine(evidence, graph, first, n_topics, tick)
    if size_penalty := size_penalty_of(settled := beliefs.argmax(axis=1)):
        regrouped = regroup(graph, settled, free, size_penalty, tick)
        if not np.array_equal(regrouped, settled):
            beliefs = refine(evidence, graph, regrouped, n_topics, tick)
    return beliefs


def topics_by_dominance(
    evidence: Evidence, graph: Graph, beliefs: Beliefs, seed: int
) -> Clusters | None:
    """Better topics, if the beliefs divide a dominant subject and lump the rest together."""
    n_topics = beliefs.shape[1]
    if not 1 < n_topics <= _MOST_TOPICS_DOMINATED:
        return None
    dominance = find_dominance(evidence, graph, seed)
    if not dominance or not dominance.is_lost_in(beliefs.argmax(axis=1)):
        return None
    groups = dominance.by_count.get(n_topics)
    return None if groups is None else _numbered_by(evidence.hints, groups)


def _numbered_by(hints: Clusters, groups: Clusters) -> Clusters | None:
    """With each hinted topic's number on the group that has most of its hints, if there is one."""
    n_topics = int(groups.max()) + 1
    shared = (membership(hints, n_topics).T @ membership(groups, n_topics)).toarray()
    order = best_pairing(shared)
    if (2 * shared[np.arange(n_topics), order] < shared.sum(axis=1)).any():
        return None
    return np.argsort(order)[groups]


def _first_cut(
    evidence: Evidence, graph: Graph, free_topics: Clusters, seed: int, pool: Pool, tick: Tick
) -> Clusters:
    """Topics that are hinted at gather around their hints, and `free_topics` take the rest."""
    random = np.random.default_rng(seed)
    hinted_topics = np.unique(evidence.hints[evidence.hints >= 0])
    n_topics = len(hinted_topics) + len(free_topics)
    n_dimensions = min(n_topics + _SPARE_DIMENSIONS, _MOST_DIMENSIONS)
    points = graph.points(n_dimensions, random)
    tick()
    # The first cut that needs a view makes it, while other threads lay the graph out.
    views: dict[str, Callable[[], Points]] = {
        "smoothed": partial(unit, points),
        "spectral": cache(partial(graph.spectral, points, n_topics)),
    }
    fixed = None
    if len(hinted_topics):
        fixed = np.where(evidence.hints < 0, -1, np.searchsorted(hinted_topics, evidence.hints))

    def cut(number: int) -> Clusters:
        view, random = _VIEWS[number], np.random.default_rng([seed, number + 1])
        seen = layout(Rows.of(graph.close), points, random) if view == "layout" else views[view]()
        return cluster(seen, n_topics, random, fixed)

    cuts = pool.map(cut, range(min(len(_VIEWS), max(_TOPICS_CUT // n_topics, 1))), tick)
    if len(cuts) > 1:
        cuts = [cluster(_votes(cuts, n_topics, graph, random), n_topics, random, fixed)]
    return np.concatenate([hinted_topics, free_topics])[cuts[0]]


def _votes(
    cuts: list[Clusters], n_topics: int, graph: Graph, random: np.random.Generator
) -> Points:
    """Documents are near each other if the cuts often keep them together."""
    votes = hstack([membership(cut, n_topics) for cut in cuts], "csr")
    points = truncated_svd(votes, n_topics + n_topics // 4 + _SPARE_DIMENSIONS, random)
    return unit(graph.smoothed(points, 1))


def regroup(
    graph: Graph, topics: Clusters, free: Clusters, size_penalty: float, tick: Tick
) -> Clusters:
    """Splits a topic that is two while merging two that are one, which no single move can do.

    Both are judged by the graph's modularity: the links inside topics, less a penalty for their
    size. Only the topics in `free` change.
    """
    topics, links = topics.copy(), graph.close + graph.close.T
    links /= links.sum()
    degrees, n_topics = links.sum(axis=1), int(max(topics.max(), free.max(initial=0))) + 1
    splits: dict[int, tuple[float, NDArray[np.intp]]] = {}
    for _ in range(len(free) // _TOPICS_PER_MOVE):
        tick()
        for topic in set(free.tolist()) - splits.keys():
            splits[topic] = _best_split(
                links, degrees, np.flatnonzero(topics == topic), size_penalty
            )
        divided = max(sorted(splits), key=lambda topic: splits[topic][0])
        others = free[free != divided]
        members = membership(topics, n_topics)[:, others]
        sizes = members.T @ degrees
        gains = 2 * (members.T @ links @ members).toarray() - size_penalty * np.outer(sizes, sizes)
        np.fill_diagonal(gains, -np.inf)
        split_gain, part = splits[divided]
        if split_gain + gains.max() <= 0:
            break
        kept, freed = others[list(np.unravel_index(gains.argmax(), gains.shape))].tolist()
        topics[topics == freed] = kept
        topics[part] = freed
        for changed in (divided, kept, freed):
            del splits[changed]
    return topics


def _best_split(
    links: csr_array, degrees: NDArray[np.floating], members: NDArray[np.intp], size_penalty: float
) -> tuple[float, NDArray[np.intp]]:
    """The gain and one side of the best cut along the members' Fiedler vector."""
    if not _SPLIT_SIZES[0] <= len(members) <= _SPLIT_SIZES[1]:
        return -np.inf, members
    inside = links[members][:, members].toarray()
    roots = np.sqrt(inside.sum(axis=1) + 1e-9)
    _, fiedler = eigh(inside / np.outer(roots, roots), subset_by_index=[len(members) - 2] * 2)
    order = np.argsort(fiedler[:, 0] / roots)
    inside = inside[order][:, order]
    cut_links = np.cumsum(np.triu(inside, 1).sum(axis=1) - np.tril(inside, -1).sum(axis=1))
    sizes = np.cumsum(degrees[members[order]])
    gains = (size_penalty * sizes * (sizes[-1] - sizes) - 2 * cut_links)[:-1]
    return float(gains.max()), members[order[: gains.argmax() + 1]]
