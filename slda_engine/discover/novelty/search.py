"""Starts walks where new documents are dense, and keeps the groups that chance cannot explain."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import bdtrc

from slda_engine.discover.novelty.similarity import Scores, Similarity
from slda_engine.discover.novelty.walk import Walk, candidate_of, thinned
from slda_engine.parameters import Indices

_LEVEL = 0.05
_NEIGHBOURS = 10
_MOST_STARTS = 10_000  # documents whose neighbours are looked at
_CELLS_AT_ONCE = 2**23
_MIN_WITH_WORD, _FIRST_VISITED = 5, 30
_WORTH_A_WALK = 0.01  # the chance of a start's share of new documents, taken by itself
_PATIENCE = 12  # walks in a row that find nothing
_JOINING = 2.0  # new documents that those old ones would bring, for each of the smaller subject's
_STARTS_SHARE = 0.8  # of the time


class Subject(NamedTuple):
    rows: Indices  # the most typical first
    p_value: float


class _Start(NamedTuple):
    chance: float
    rank: float  # among starts of equal chance
    is_word: bool
    number: int  # of the word or the document


def find_new_subjects(
    counts: csr_array,
    is_new: NDArray[np.bool_],
    wording: csr_array | None = None,
    vectors: Scores | None = None,
    report: Callable[[float], None] = lambda fraction: None,
) -> list[Subject]:
    """Each matrix has a row for each distinct text, old or new.

    A p-value allows for every walk that could have been taken: one from each new document, and one
    from each word (Bonferroni). So it does not matter that only the promising ones are.
    """
    if is_new.all() or not is_new.any():
        return []
    similarity = Similarity(counts, wording, vectors)
    n_with_word = counts.count_nonzero(axis=0)
    n_walks = int(is_new.sum() + (n_with_word >= _MIN_WITH_WORD).sum())
    starts = _document_starts(similarity, is_new, report)
    starts += _word_starts(counts, n_with_word, is_new)
    is_open = np.ones(len(is_new), np.bool_)
    is_explained, is_copy = ~is_open, ~is_open
    subjects: list[Subject] = []
    n_failures = 0
    for start in sorted(start for start in starts if start.chance <= _WORTH_A_WALK):
        rows = similarity.with_word(start.number) if start.is_word else np.array([start.number])
        if (is_explained | is_copy)[rows[is_new[rows]]].mean() > 0.5:
            continue
        if (n_failures := n_failures + 1) > _PATIENCE:
            break
        walk = Walk(similarity, is_new, is_open)
        order = np.argsort(-similarity.towards(rows)[rows], kind="stable")
        walk.visit(rows[order[:_FIRST_VISITED]])
        walk.run()
        n_given = 0 if start.is_word else 1
        if n_walks * math.exp(-walk.log_evidence(n_given)) > _LEVEL:
            # Or the copies of one text would use up all the patience.
            is_copy |= (walk.original >= 0) & (walk.original != np.arange(len(is_new)))
            continue
        candidate = candidate_of(walk)
        if len(candidate.rows) and is_explained[candidate.rows].mean() <= 0.5:
            n_failures, is_explained[candidate.rows] = 0, True
            p_value = n_walks * math.exp(-walk.log_evidence(n_given, candidate.growth_around))
            if candidate.is_new_subject and p_value <= _LEVEL:
                is_open[candidate.rows] = False
                found = Subject(candidate.rows, max(p_value, math.ulp(0)))
                _add(subjects, found, similarity, is_new)
    return subjects


def _add(
    subjects: list[Subject], found: Subject, similarity: Similarity, is_new: NDArray[np.bool_]
) -> None:
    """It is another wording of an earlier subject if few old documents lie between the two."""
    scores = similarity.towards(found.rows)
    old, odds = scores[~is_new], is_new.sum() / (~is_new).sum()
    for at, other in enumerate(subjects):
        n_between = (old >= np.median(scores[other.rows])).sum()
        if n_between * odds <= _JOINING * min(len(found.rows), len(other.rows)):
            subjects[at] = Subject(np.r_[other.rows, found.rows], min(other.p_value, found.p_value))
            return
    subjects.append(found)


def _document_starts(
    similarity: Similarity, is_new: NDArray[np.bool_], report: Callable[[float], None]
) -> list[_Start]:
    new = thinned(np.flatnonzero(is_new), _MOST_STARTS)
    n_neighbours = min(_NEIGHBOURS, len(is_new) - 1)
    nearest = np.zeros((len(new), n_neighbours), np.intp)
    hits = np.zeros(len(is_new), np.int64)
    size = max(_CELLS_AT_ONCE // len(is_new), 1)
    for first in range(0, len(new), size):
        rows = new[first : first + size]
        scores = similarity.likeness_to_all(rows)
        scores[np.arange(len(rows)), rows] = -np.inf
        near = np.argpartition(scores, -n_neighbours)[:, -n_neighbours:]
        nearest[first : first + size] = near
        hits[rows] = (is_new[near] & (np.take_along_axis(scores, near, 1) > 0)).sum(axis=1)
        report(_STARTS_SHARE * (first + len(rows)) / len(new))
    chances = bdtrc(hits[new] - 1, n_neighbours, is_new.mean())
    ranks = -hits[nearest].sum(axis=1)
    return [_Start(c, rank, False, row) for c, rank, row in zip(chances, ranks, new, strict=True)]


def _word_starts(
    counts: csr_array, n_with_word: NDArray[np.int64], is_new: NDArray[np.bool_]
) -> list[_Start]:
    n_new = counts[np.flatnonzero(is_new)].count_nonzero(axis=0)
    words = np.flatnonzero((n_with_word >= _MIN_WITH_WORD) & (2 * n_new >= n_with_word))
    chances = bdtrc(n_new[words] - 1, n_with_word[words], is_new.mean())
    return [_Start(chance, 0, True, int(word)) for chance, word in zip(chances, words, strict=True)]
