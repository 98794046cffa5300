"""Finds what only the new documents of a pool are about.

`find_new_subjects` starts a `Walk` wherever new documents are dense, and keeps the groups that
chance cannot explain. `Similarity` says which documents are alike.

Each step of a walk chooses documents by what earlier steps showed, and only then looks at which are
new. So if the new documents are a random part of the pool, bets on the next one being new are fair,
and the chance that they ever multiply the stake by c is at most 1 / c (Ville's inequality). That
holds however the steps are chosen.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from scipy.special import bdtrc, logsumexp

from slda_engine.geometry import unit_sparse, weighted_words
from slda_engine.parameters import Indices

Scores = NDArray[np.float32]

# How alike two documents are.
_VECTOR_SHARE = 0.8
_WORDING_SHARE = 0.3  # of what the vectors leave
_RARITY_POWER = 0.5  # in a short text, a very rare word is more often an accident than its subject
_FLATTENING = 0.7  # keeps one phrase from standing for a subject that is worded in many ways
_COPY = 0.8  # a cosine between two texts' sets of words and word pairs

_DRIFT_NEIGHBOURS = (4, 10)  # a third of the later documents, within these bounds
_MOST_EARLIER = 0.2  # of an unfamiliar document's neighbours; without drift, at least half are

# A walk's steps and bets.
_BETS = np.array([[0.5], [0.8], [0.97]])  # how far from the usual share of new ones towards all
_RIDGE = 0.7
_MOST_GUIDES = 400  # documents that steer a step
_MOST_COMPARED = 2_000  # with a step's, to find copies
_STEP_SHARE, _STEP_SIZES = 0.25, (2, 1_000)
_LOOK_AHEAD, _LOOK_AHEAD_SHARE = 30, 0.4
# Where new ones are twice as common as usual, half of them are the usual ones.
_EXCESS = 2
_LEAST_COST = 0.25

# Which documents are a subject's members.
_SURROUNDINGS = 150
_MOST_FITTED = 1_000
_ROWS_AT_ONCE = 2_000
_MEMBER_RIDGE = 1.0
_ROUNDS = 3
_UNDECIDED = 0.3  # the target of a new document that is not yet a member; an old one's is 0
_LEAST_SCORE = 0.3  # of a typical member's, or a chance run of unlike new documents would join
_MIN_MEMBERS = 5
# Any subject has old documents at its edge, so it is judged by its core.
_CORE_SHARE, _MIN_CORE = 0.4, 10
_MIN_GROWTH = 12  # the core's share of the new documents, over its share of the old
_MIN_NEW_SHARE = 0.6  # of the core; this decides where the old documents are very many

# Where walks start, and when the search ends.
_LEVEL = 0.05
_START_NEIGHBOURS = 10
_MOST_STARTS = 10_000  # documents whose neighbours are looked at
_CELLS_AT_ONCE = 2**23
_MIN_WITH_WORD, _FIRST_VISITED = 5, 30
_WORTH_A_WALK = 0.01  # the chance of a start's share of new documents, taken by itself
_PATIENCE = 12  # walks in a row that find nothing
_JOINING = 2.0  # new documents that those old ones would bring, for each of the smaller subject's
_STARTS_SHARE = 0.8  # of the time


class Similarity:
    """It is not told which documents are new, so that a walk's test is fair."""

    def __init__(
        self, counts: csr_array, wording: csr_array | None, vectors: Scores | None
    ) -> None:
        self.n_documents = counts.shape[0]
        words = weighted_words(counts, _RARITY_POWER)
        if wording is not None:
            phrasing = weighted_words(wording, _RARITY_POWER) * _WORDING_SHARE**0.5
            words = hstack([words * (1 - _WORDING_SHARE) ** 0.5, phrasing], "csr", np.float32)
        self._vectors = np.zeros((self.n_documents, 0), np.float32)
        if vectors is not None and vectors.shape[1]:
            self._vectors = centred = np.subtract(vectors, vectors.mean(axis=0), dtype=np.float32)
            lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))
            centred *= (_VECTOR_SHARE**0.5 / np.maximum(lengths, 1e-30))[:, None]
            words *= (1 - _VECTOR_SHARE) ** 0.5
        self._words, self._by_word = words, words.T.tocsr()

    def likeness_to_all(self, rows: Indices) -> Scores:
        scores: Scores = (self._words[rows] @ self._by_word).toarray()
        if self._vectors.size:
            scores += self._vectors[rows] @ self._vectors.T
        return scores

    def likeness(self, rows: Indices, others: Indices) -> Scores:
        by_words = (self._words[rows] @ self._words[others].T).toarray()
        return np.asarray(by_words + self._vectors[rows] @ self._vectors[others].T)

    def towards(self, rows: Indices, weights: NDArray[np.floating] | None = None) -> Scores:
        """Every document's likeness to a weighted sum of `rows`."""
        weights = np.ones(len(rows), np.float32) if weights is None else weights.astype(np.float32)
        words = weights @ self._words[rows]
        flat = np.sign(words) * np.abs(words) ** _FLATTENING
        flat *= np.linalg.norm(words) / np.maximum(np.linalg.norm(flat), 1e-30)
        return np.asarray(self._words @ flat + self._vectors @ (weights @ self._vectors[rows]))

    def with_word(self, word: int) -> Indices:
        first, stop = self._by_word.indptr[word : word + 2]
        return np.asarray(self._by_word.indices[first:stop], np.intp)

    def originals(self, rows: Indices, earlier: Indices) -> Indices:
        """For each of `rows`, the first one before it that it nearly repeats, or else itself."""
        everyone = np.r_[earlier, rows]
        sets = unit_sparse(self._words[everyone].sign())
        is_alike = (sets[len(earlier) :] @ sets.T).toarray() >= _COPY
        np.fill_diagonal(is_alike[:, len(earlier) :], True)
        return np.asarray(everyone[is_alike.argmax(axis=1)])


def unfamiliar_share(counts: csr_array, is_later: NDArray[np.bool_], vectors: Scores) -> float:
    """The share of the later documents that have hardly any earlier ones among their neighbours."""
    earlier, later = np.flatnonzero(~is_later), np.flatnonzero(is_later)
    peers = later[: len(earlier)]  # more would crowd out the earlier ones anywhere
    n_neighbours = int(np.clip(len(peers) // 3, *_DRIFT_NEIGHBOURS))
    if len(peers) <= n_neighbours:
        return 0.0
    others = np.r_[earlier, peers]  # in a tie, an earlier one is nearer
    scores = Similarity(counts, None, vectors).likeness(later, others)
    scores[later[:, None] == others] = -np.inf
    nearest = np.argsort(-scores, kind="stable")[:, :n_neighbours]
    return float(((nearest < len(earlier)).mean(axis=1) <= _MOST_EARLIER).mean())


def thinned(rows: Indices, most: int) -> Indices:
    """At most so many, at even steps."""
    return rows[:: -(-len(rows) // most) or 1]


class Walk:
    def __init__(
        self, similarity: Similarity, is_new: NDArray[np.bool_], is_open: NDArray[np.bool_]
    ) -> None:
        self.similarity, self.is_new = similarity, is_new
        self.seen = np.zeros(0, np.intp)  # in order, without copies
        self.original = np.full(len(is_new), -1)  # for each document that was visited
        self._is_left = is_open.copy()
        self._n_new, self._n_all = int(is_new[is_open].sum()), int(is_open.sum())
        self.odds = self._n_new / (self._n_all - self._n_new)

    def visit(self, rows: Indices) -> None:
        """Copies are passed over, so that no number of them is evidence."""
        rows = rows[self._is_left[rows]]
        if len(rows):
            self.original[rows] = self.similarity.originals(
                rows, thinned(self.seen, _MOST_COMPARED)
            )
            self.seen = np.r_[self.seen, rows[self.original[rows] == rows]]
            self._is_left[rows] = False

    def visit_best(self, scores: Scores, n_rows: int) -> bool:
        """False if no document is left that has anything in common."""
        rows = np.flatnonzero(self._is_left & (scores > 0))
        if len(rows) > n_rows:
            rows = rows[np.argpartition(-scores[rows], n_rows)[:n_rows]]
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        for start in range(0, len(rows), _STEP_SIZES[1]):
            self.visit(rows[start : start + _STEP_SIZES[1]])
        return bool(len(rows))

    def run(self) -> None:
        """Until it is well past the last stretch that is dense in new documents."""
        while self.is_new[self.seen].any():
            end = self.extent(self.seen)
            if len(self.seen) - end > max(_LOOK_AHEAD, _LOOK_AHEAD_SHARE * end):
                return
            guides = thinned(self.seen, _MOST_GUIDES)
            kernel = self.similarity.likeness(guides, guides) + _RIDGE * np.eye(len(guides))
            scores = self.similarity.towards(guides, np.linalg.solve(kernel, self.is_new[guides]))
            size = np.clip(_STEP_SHARE * (self.original >= 0).sum(), *_STEP_SIZES)
            if not self.visit_best(scores, int(size)):
                return

    def extent(self, ranked: Indices) -> int:
        """How many of the first are best taken as one group."""
        cost = max(_EXCESS * self.odds, _LEAST_COST)
        return int(np.cumsum(np.where(self.is_new[ranked], 1, -cost)).argmax()) + 1

    def log_evidence(self, n_given: int, growth: float = 1) -> float:
        """The most that the stake has grown. The first `n_given` were chosen for being new.

        The bets pay less if the odds of a new document are taken to be `growth` times the usual.
        """
        is_new = self.is_new[self.seen]
        n_before: Indices = np.cumsum(is_new) - is_new
        usual = (self._n_new - n_before) / (self._n_all - np.arange(len(is_new)))
        usual = growth * usual / (1 + (growth - 1) * usual)
        gains = np.where(is_new, 1 + _BETS * (1 - usual) / np.maximum(usual, 1e-30), 1 - _BETS)
        stakes = logsumexp(np.log(gains[:, n_given:]).cumsum(axis=1), axis=0, b=1 / len(_BETS))
        return float(np.max(stakes, initial=0))


class Candidate(NamedTuple):
    """A group of new documents that a walk has found."""

    rows: Indices  # its new documents, the most typical first and copies last
    is_new_subject: bool  # or else an old one that grew
    growth_around: float = 1  # the odds of a new document just outside it, over the usual odds


def candidate_of(walk: Walk) -> Candidate:
    """A walk follows one wording, so a classifier learns the others from the surroundings."""
    members = _members(walk, walk.seen)
    walk.visit_best(walk.similarity.towards(members), max(_SURROUNDINGS, len(members) // 2))
    seen, fitted = walk.seen, thinned(walk.seen, _MOST_FITTED)
    inverse = np.linalg.inv(
        walk.similarity.likeness(fitted, fitted) + _MEMBER_RIDGE * np.eye(len(fitted))
    )
    targets: NDArray[np.floating] = np.isin(fitted, members) * 1.0
    for _ in range(_ROUNDS):
        weights = inverse @ targets
        parts = np.array_split(seen, 1 + len(seen) // _ROWS_AT_ONCE)
        scores = np.concatenate(
            [walk.similarity.likeness(part, fitted) @ weights for part in parts]
        )
        # Each is scored as if it had been left out, or new ones would lead for being new.
        scores[np.isin(seen, fitted)] = targets - weights / inverse.diagonal()
        typical = np.median(scores[np.isin(seen, members)])
        n_alike = max((scores >= _LEAST_SCORE * typical).sum(), 1)
        ranked = seen[np.argsort(-scores, kind="stable")[:n_alike]]
        if not len(members := _members(walk, ranked)):
            return Candidate(members, False)
        targets = np.where(np.isin(fitted, members), 1, _UNDECIDED * walk.is_new[fitted])
    inside = ranked[: walk.extent(ranked)]
    growth = _growth(walk.is_new[np.setdiff1d(seen, inside)], walk.odds)
    is_new_subject = _is_new(walk.is_new[inside], walk.odds * growth)
    return Candidate(np.r_[members, _copies(walk, members)], is_new_subject, growth)


def _growth(is_new: NDArray[np.bool_], odds: float) -> float:
    """In a wide subject that grew, some corner will be all new by chance."""
    return float(max((is_new.sum() + 1) / ((~is_new).sum() + 1) / odds, 1))


def _members(walk: Walk, ranked: Indices) -> Indices:
    inside = ranked[: walk.extent(ranked)]
    return inside[walk.is_new[inside]]


def _copies(walk: Walk, members: Indices) -> Indices:
    """Of members, and of such copies in turn."""
    family = members
    while len(more := np.setdiff1d(np.flatnonzero(np.isin(walk.original, family)), family)):
        family = np.r_[family, more]
    copies = family[len(members) :]
    return copies[walk.is_new[copies]]


def _is_new(ranked_is_new: NDArray[np.bool_], odds: float) -> bool:
    n_new, n_old = np.cumsum(ranked_is_new), np.cumsum(~ranked_is_new)
    size = n_new[-1]
    is_core = n_new >= min(size, max(_MIN_CORE, _CORE_SHARE * size))
    # Of all the places where a core could end, the best is just before an old document.
    has_grown = n_new >= _MIN_GROWTH * odds * (n_old + 1)
    is_pure = has_grown & (n_new >= _MIN_NEW_SHARE * (n_new + n_old))
    return bool(size >= _MIN_MEMBERS and (is_core & is_pure).any())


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
    n_neighbours = min(_START_NEIGHBOURS, len(is_new) - 1)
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
