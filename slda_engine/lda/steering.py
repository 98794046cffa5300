"""Seed words and a base model, as pseudo-counts and starting points for either method."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.bags import Bags
from slda_engine.clustering import membership
from slda_engine.geometry import weighted_words
from slda_engine.lda.inference import Predictor
from slda_engine.lda.inference.prior import Vectors
from slda_engine.lda.pruning import normalised
from slda_engine.parameters import Floats, Parameters
from slda_engine.progress import Tick, no_tick

StartTopics = NDArray[np.int32]

# The least weight of a base topic, in tokens for each of its words, however little it is used.
# More keeps a little-used topic as it was; less lets a few stray tokens rewrite it.
_TOKENS_PER_BASE_WORD = 2.0
# In tokens. Without this, every retraining would add to the entries of beta and drop none.
_MIN_CARRIED_COUNT = 0.1
# A seed's pseudo-count over its count in the documents that its list means.
_SEED_WEIGHT = 5.0
_CHUNK = 1000  # documents read at a time: bounds memory, and the wait for a cancel
_SAMPLE = 5000  # documents: topic sizes only weigh a blend, so a sample is exact enough

_TYPICAL = 0.9  # the quantile, among the documents with a seed, of one that is plainly on subject
_LEAST_NEARNESS = 0.5  # to the subject, as a share of that document's


class Steering(NamedTuple):
    """Pseudo-counts, K x V, that training adds to the words' own."""

    inherited: csr_array  # the base's topics, each weighing as much as it does in this corpus
    anchors: csr_array  # the seed words, which do not count toward a topic's size
    start_topics: StartTopics  # D: the topic that each document starts in, or -1
    hints: StartTopics  # D: the same, but -1 where that topic was dealt at random

    @property
    def prior(self) -> csr_array:
        return self.inherited + self.anchors

    @property
    def n_seeded(self) -> int:
        """How many topics there are up to the last that has a seed word."""
        return int(self.anchors.nonzero()[0].max(initial=-1)) + 1


def steer(
    bags: Bags,
    shape: tuple[int, int],
    seed_words: Sequence[Sequence[int]] = (),
    base: Predictor | None = None,
    tick: Tick = no_tick,
    vectors: Vectors | None = None,
) -> Steering:
    """`shape` is (K, V). `tick` is called now and then during the slow part."""
    inherited = anchors = csr_array(shape)
    start_topics = np.full(bags.n_documents, -1, np.int32)
    hints = start_topics.copy()
    if base is not None:
        if vectors is not None and vectors.shape[1] != base.parameters.n_dimensions:
            vectors = None  # not the base's encoder, so it reads the words alone
        new_topics = np.setdiff1d(
            np.arange(base.n_topics, shape[0]), np.flatnonzero([*map(len, seed_words)])
        )
        start_topics, sizes = _read_with_base(bags, vectors, base, shape, new_topics, tick)
        hints = np.where(start_topics < base.n_topics, start_topics, hints)
        floors = _TOKENS_PER_BASE_WORD * _effective_words(base.parameters.beta)
        inherited = csr_array(base.parameters.beta * np.maximum(sizes, floors)[:, None])
        inherited.resize(shape)
    if any(len(words) for words in seed_words):
        counts = bags.to_matrix(shape[1])
        meant = _seeded_topics(counts, seed_words)
        in_subject = membership(meant, shape[0]).T @ counts
        anchors = csr_array(_mark_seeds(seed_words, shape) * (_SEED_WEIGHT * in_subject))
        # The topics that a base knows have their documents already.
        seeded = meant >= (0 if base is None else base.n_topics)
        start_topics[seeded] = hints[seeded] = meant[seeded]
    return Steering(inherited, anchors, start_topics, hints)


def _mark_seeds(seed_words: Sequence[Sequence[int]], shape: tuple[int, int]) -> csr_array:
    cells = sorted({(topic, word) for topic, words in enumerate(seed_words) for word in words})
    return csr_array((np.ones(len(cells)), tuple(np.array(cells, np.int64).T)), shape)


def _effective_words(beta: csr_array) -> NDArray[np.float64]:
    """The size of an even vocabulary that is as spread out as each topic."""
    sizes: NDArray[np.float64] = beta.sqrt().sum(axis=1, dtype=np.float64) ** 2
    return sizes


def _read_with_base(
    bags: Bags,
    vectors: Vectors | None,
    base: Predictor,
    shape: tuple[int, int],
    new_topics: NDArray[np.intp],
    tick: Tick,
) -> tuple[StartTopics, NDArray[np.float64]]:
    """Each document's start topic, and the slab tokens of each of the base's topics.

    `new_topics`, which have no seeds, start from what the base explains worst. If there are none,
    documents that are mostly new words start together, or the background would take them.
    """
    n_topics, n_words = shape
    n_old_topics, n_old_words = base.parameters.beta.shape
    lengths = bags.lengths()
    log_share = np.log(np.bincount(bags.words, bags.counts, n_words).clip(1e-9) / lengths.sum())
    start_topics, gains = np.empty(bags.n_documents, np.int32), np.empty(bags.n_documents)
    sizes, likeness = np.zeros((2, n_old_topics))
    for rows in _chunks(np.arange(bags.n_documents), tick):
        known = bags.take(rows).to_matrix(n_words)[:, :n_old_words]
        read, n_known = Bags.from_matrix(known), known.sum(axis=1)
        posterior = base.infer(read, vectors=None if vectors is None else vectors[rows])
        plain = base.infer_plain(read) if base.parameters.main_topics else posterior
        mostly_new = 2 * n_known <= lengths[rows]
        start_topics[rows] = np.where(mostly_new, -1, posterior.theta.argmax(axis=1))
        likeness += mostly_new @ posterior.theta
        sizes += n_known @ (posterior.theta * posterior.slab_rate)
        # Against word frequencies alone, with a new word as a loss of 2 nats, so that documents
        # which the base cannot read rank among those that it reads badly.
        gain = plain.log_likelihood - known @ log_share[:n_old_words]
        gains[rows] = (gain - 2 * (lengths[rows] - n_known)) / lengths[rows]
    if n_new_topics := len(new_topics):
        worst = np.argsort(gains, kind="stable")[: bags.n_documents * n_new_topics // n_topics]
        worst = np.union1d(worst, np.flatnonzero(start_topics < 0))
        start_topics[worst] = new_topics[np.arange(len(worst)) % n_new_topics]
    else:
        start_topics[start_topics < 0] = likeness.argmax()
    return start_topics, sizes


def carry_over(
    base: Parameters, trained: Predictor, bags: Bags, steering: Steering, tick: Tick
) -> Parameters:
    """The trained model blended with its base, topic by topic, by the tokens behind each.

    So a topic that the corpus does not use stays as it was.
    """
    new, sizes = trained.parameters, np.zeros(trained.parameters.n_topics)
    stride = 1 + bags.n_documents // _SAMPLE
    for rows in _chunks(np.arange(0, bags.n_documents, stride), tick):
        chunk = bags.take(rows)
        posterior = trained.infer(chunk)
        sizes += stride * chunk.lengths() @ (posterior.theta * posterior.slab_rate)
    learned = csr_array(new.beta * sizes[:, None])
    is_kept = (steering.inherited >= _MIN_CARRIED_COUNT) + (learned > 0)
    beta = normalised((learned + steering.inherited) * is_kept)
    background, alpha = new.background.copy(), new.alpha.copy()
    background[: base.n_words] += base.background
    alpha[: base.n_topics] = (alpha[: base.n_topics] + base.alpha) / 2
    pi = (new.pi + base.pi * (new.pi.sum() / base.pi.sum())) / 2 if new.pi[0] else new.pi
    return Parameters(beta, background / background.sum(), alpha, pi)


def _chunks(rows: NDArray[np.intp], tick: Tick) -> Iterator[NDArray[np.intp]]:
    for start in range(0, len(rows), _CHUNK):
        tick()
        yield rows[start : start + _CHUNK]


def _seeded_topics(counts: csr_array, seed_words: Sequence[Sequence[int]]) -> NDArray[np.intp]:
    """For each document, the list whose subject it has, or -1.

    A plain word has several senses, so the documents that hold a seed are on several subjects. The
    list means the one that its seeds have in common: "drug" beside "medicine" is not about crime.
    """
    rows, by_word = weighted_words(counts), counts.tocsc()
    topics, best = np.full(counts.shape[0], -1), np.full(counts.shape[0], _LEAST_NEARNESS)
    usual = rows.mean(axis=0)
    for topic, words in enumerate(seed_words):
        by_seed = [by_word[:, [word]].indices for word in sorted({*words})]
        if not (by_seed := [found for found in by_seed if len(found)]):
            continue
        nearness = rows @ _shared_context(rows, usual, by_seed)
        seeded = np.unique(np.concatenate(by_seed))
        nearness /= np.quantile(nearness[seeded], _TYPICAL) + 1e-30
        topics[nearness > best] = topic
        best = np.maximum(best, nearness)
    return topics


def _shared_context(rows: csr_array, usual: Floats, by_seed: list[NDArray[np.int32]]) -> Floats:
    """V: how much each word goes with two or more of the seeds, or else with one."""
    sums, roots = np.zeros((2, rows.shape[1]))
    for documents in by_seed:
        context = np.maximum(rows[documents].mean(axis=0) - usual, 0)
        sums += context
        roots += np.sqrt(context)
    return np.asarray(roots**2 - 0.99 * sums)
