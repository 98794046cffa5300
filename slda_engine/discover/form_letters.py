"""Form letters: many rows that are one text, with or without a few words of each sender's.

Training would divide the copies by their senders' names. So they are set aside, and each letter
is then added as one topic.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from slda_engine.arguments import RowFacts
from slda_engine.bags import Bags
from slda_engine.clustering import Clusters
from slda_engine.parameters import PRIOR_RANGE, Floats, Parameters

LEAST_COPIES = 10
LEAST_WORDS = 15  # distinct ones: fewer are a turn of phrase, which texts on one subject share
LEAST_SHARE = 0.05  # of the rows, from which a letter gets a topic however few the topics are
_SAMPLE = 2000  # rows, which are all compared with each other
_COMMON = 0.7  # the share of the copies that have a word of the letter
_KEPT = 0.6  # the share of the letter's words that a copy has
_MOST_OWN = 0.5  # of a typical copy's words. With more, the letter is only a part of what it says
_KNOWN = 0.5  # a base topic that is this like a letter is that letter's


class Letter(NamedTuple):
    rows: NDArray[np.intp]
    words: NDArray[np.int32]
    counts: NDArray[np.float32]


def find_letters(bags: Bags, n_words: int, least_share: float = LEAST_SHARE) -> list[Letter]:
    """The largest first. No row is in two."""
    sample = bags.take(np.random.default_rng(0).permutation(bags.n_documents)[:_SAMPLE])
    # Copies have a word equally often, which texts that merely share a subject do not.
    keys = sample.words.astype(np.int64) << 32 | sample.counts.view(np.uint32)
    _, firsts, columns = np.unique(keys, return_index=True, return_inverse=True)
    cells = csr_array(
        (np.ones(len(keys), np.float32), columns, sample.indptr), (sample.n_documents, len(firsts))
    )
    sizes = np.diff(sample.indptr)
    # The sample may hold fewer than a letter's share, by chance.
    needed = max(LEAST_COPIES, least_share * sample.n_documents) / 2
    frequent = cells[:, np.flatnonzero(cells.sum(axis=0) >= needed)]
    least_shared = np.maximum(_KEPT * LEAST_WORDS, (1 - _MOST_OWN) * sizes)
    is_near = (frequent @ frequent.T).toarray() >= least_shared[:, None]
    letters, is_free = [], np.ones(bags.n_documents, np.bool_)
    while (n_near := is_near.sum(axis=1)).max(initial=0) >= needed:
        near = np.flatnonzero(is_near[n_near.argmax()])
        is_near[:, near] = False
        shared = firsts[cells[near].mean(axis=0) >= _COMMON]
        if len(shared) < max(LEAST_WORDS, (1 - _MOST_OWN) * np.median(sizes[near])):
            continue
        words, counts = sample.words[shared], sample.counts[shared]
        held = bags.to_matrix(n_words)[:, words]
        held.data = held.data == counts[held.indices]
        rows = np.flatnonzero(is_free & (held.sum(axis=1) >= _KEPT * len(words)))
        if len(rows) >= max(LEAST_COPIES, least_share * bags.n_documents):
            letters.append(Letter(rows, words, counts))
            is_free[rows] = False
    return sorted(letters, key=lambda letter: -len(letter.rows))


def letter_topics(
    bags: Bags,
    shape: tuple[int, int],
    labels: Clusters,
    seed_words: Sequence[Sequence[int]],
    base: Parameters | None,
) -> dict[int, Letter]:
    """By topic, the letters that get one: that of a seed list which means them, or the last free.

    A letter stays among the other rows if it has a label, the base has its topic, or none is free.
    """
    n_topics, n_words = shape
    taken = {*labels.tolist(), *range(0 if base is None else base.n_topics)}
    seeded = {t: [*words] for t, words in enumerate(seed_words) if len(words) and t not in taken}
    free = sorted({*range(n_topics)} - taken - seeded.keys())
    topics: dict[int, Letter] = {}
    has_words = np.diff(bags.indptr) > 0
    for letter in find_letters(bags, n_words, min(LEAST_SHARE, 0.5 / n_topics)):
        if (labels[letter.rows] >= 0).any() or (base is not None and _is_known(letter, base)):
            continue
        others = has_words.copy()
        others[letter.rows] = False
        n_other_topics = n_topics - len(topics) - 1
        if not 0 < n_other_topics <= others.sum():
            continue
        meant = [t for t, words in seeded.items() if _is_meant(letter, bags, n_words, words)]
        if candidates := [t for t in (*meant, *reversed(free)) if t not in topics]:
            topics[candidates[0]], has_words = letter, others
    return topics


def _is_known(letter: Letter, base: Parameters) -> bool:
    is_old = letter.words < base.n_words
    shares = letter.counts[is_old] / letter.counts.sum()
    return bool((base.beta[:, letter.words[is_old]].sqrt() @ np.sqrt(shares)).max() >= _KNOWN)


def _is_meant(letter: Letter, bags: Bags, n_words: int, seeds: list[int]) -> bool:
    """Whether most of the seeds occur mostly in the letter."""
    held = bags.to_matrix(n_words)[:, seeds]
    is_mostly = 2 * held[letter.rows].count_nonzero(axis=0) > held.count_nonzero(axis=0)
    return bool(is_mostly.mean() > 0.5)


def without_letters(
    letters: dict[int, Letter],
    n_topics: int,
    bags: Bags,
    facts: RowFacts,
    seed_words: Sequence[Sequence[int]],
) -> tuple[Bags, RowFacts, list[Sequence[int]]]:
    """The other rows and seed lists, with the other topics numbered from 0."""
    copies = np.concatenate([letter.rows for letter in letters.values()])
    rows, topics = (
        np.setdiff1d(np.arange(bags.n_documents), copies),
        other_topics(letters, n_topics),
    )
    facts = facts.take(rows)
    labels = np.where(facts.labels < 0, -1, np.searchsorted(topics, facts.labels))
    seeds = [words for topic, words in enumerate(seed_words) if topic not in letters]
    return bags.take(rows), facts._replace(labels=labels), seeds


def with_letters(
    parameters: Parameters, letters: dict[int, Letter], bags: Bags, filler: Floats
) -> Parameters:
    """The other rows' model, with a topic for each letter. `bags` has every row.

    A letter's topic has its words, less their share of `filler`. The senders' own are spike.
    """
    n_topics, n_words = parameters.n_topics + len(letters), parameters.n_words
    rows, spike, n_others = [], np.zeros(n_words), bags.counts.sum(dtype=np.float64)
    for letter in letters.values():
        slab = np.zeros(n_words)
        slab[letter.words] = letter.counts * np.maximum(1 - filler[letter.words], 1e-3)
        rows.append(csr_array(slab[None] / slab.sum(), dtype=np.float32))
        copies = bags.take(letter.rows)
        tokens = np.bincount(copies.words, copies.counts, n_words)
        spike += np.maximum(tokens - len(letter.rows) * slab, 0)
        n_others -= tokens.sum()
    background = parameters.background * (1 + n_others * parameters.pi[0] / parameters.pi.sum())
    background += spike * bool(parameters.pi[0])
    order = np.argsort([*other_topics(letters, n_topics), *letters])
    # A copy has words enough to overcome a small prior, and a text with one of those words has not.
    least = max(parameters.alpha.min() / 10, PRIOR_RANGE[0])
    return replace(
        parameters,
        beta=vstack([parameters.beta, *rows], format="csr")[order],
        background=background / background.sum(),
        alpha=np.append(parameters.alpha, [least] * len(letters))[order],
    )


def other_topics(letters: dict[int, Letter], n_topics: int) -> Clusters:
    return np.setdiff1d(np.arange(n_topics), [*letters])
