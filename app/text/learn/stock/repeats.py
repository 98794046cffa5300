"""Passages that many documents share, found by growing repeated seeds word by word."""

import math
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from app.text.arrays import Bytes, Flags, Ints, Longs
from app.text.count.matching import IGNORED
from app.text.count.passages import WINDOW
from app.text.learn.terms import Terms
from app.text.split.splitting import Kind

LONG_WORDS = 12
_MIN_DOCUMENTS = 5
_MIN_SHARE_IF_LONG = 0.0005
_MIN_SHARE_IF_SHORT = 0.01
_MAX_WORDS = 2_000  # to either side of a seed
_MAX_SEEDS = 3_000  # in a round
_ROUNDS = 3  # what one round finds gives the next new edges to start from
_EDGE_SEED_WORDS = 3
_AGREEMENT = 0.7
_STRIDE = 16
_VOTERS = 100
_PER_DOCUMENT = 8  # occurrences followed, so that a text that loops costs no more than others
_WORDS_PER_BLOCK = 1_000_000


class Gap(IntEnum):
    """What stands before a word."""

    SPACE = 0
    PAUSE = 1
    SENTENCE = 2
    LINE = 3


class Repeat(NamedTuple):
    starts: Longs  # its first occurrence in each document that has it
    length: int


class WordStream:
    """The corpus's running text without its punctuation, less any passages known already."""

    def __init__(self, terms: Terms, passages: Sequence[int]) -> None:
        self.terms, self._is_content = terms, terms.are_content()
        size = len(terms.corpus.ids)
        ids, gaps = np.empty(size, np.int32), np.zeros(size + 1, np.uint8)
        doc_starts = [np.zeros(1, np.int64)]
        offset, n_words = 0, 0
        for block, starts, units in terms.resolved_blocks([], passages):
            places = np.flatnonzero((terms.keys[block] != 0) & (units != IGNORED))
            end = n_words + len(places)
            ids[n_words:end] = block[places]
            gaps[n_words:end] = _gaps(block, places, terms.corpus.line_starts, offset)
            doc_starts.append(n_words + np.searchsorted(places, starts[1:]))
            offset, n_words = offset + len(block), end
        self.ids, self.gaps = ids[:n_words], gaps[: n_words + 1]
        self.doc_starts: Longs = np.concatenate(doc_starts)
        self.gaps[self.doc_starts] = Gap.LINE
        self.is_repeated = np.zeros(n_words, np.bool_)
        self.is_edge = np.zeros(n_words + 1, np.bool_)  # of a document or a repeat
        self.is_edge[self.doc_starts] = True

    def keys(self, positions: Longs) -> Ints:
        return self.terms.keys[self.ids.take(positions, mode="clip")]

    def documents(self, positions: Longs) -> Longs:
        return np.searchsorted(self.doc_starts, positions, side="right") - 1

    def content_terms(self, ids: Ints) -> Ints:
        """Return the distinct terms of these words, without stop words."""
        slots = self.terms.slots[ids]
        return np.unique(slots[self._is_content[slots]])

    def needed(self, length: int) -> float:
        """Return the number of documents that must have a passage of this length."""
        share = _MIN_SHARE_IF_LONG if length >= LONG_WORDS else _MIN_SHARE_IF_SHORT
        return max(_MIN_DOCUMENTS, share * (len(self.doc_starts) - 1))


def find_repeats(stream: WordStream) -> list[Repeat]:
    """Find repeats that do not overlap, the most widespread first, and mark them in the stream."""
    repeats: list[Repeat] = []
    for _ in range(_ROUNDS):
        n_before = len(repeats)
        for n, (starts, length) in enumerate(_repeated_seeds(stream)):
            if repeat := _claim(stream, starts, length):
                repeats.append(repeat)
            if n % 200 == 0:
                stream.terms.tick()
        if len(repeats) == n_before:
            break
    return repeats


def spread(positions: Longs, limit: int) -> Longs:
    """Return a fixed random sample of at most `limit` positions, in order."""
    if len(positions) <= limit:
        return positions
    # Not a fixed stride, which could fall in step with a pattern in the corpus.
    return positions[np.sort(np.random.default_rng(0).permutation(len(positions))[:limit])]


def _gaps(block: Ints, places: Longs, line_starts: Longs, offset: int) -> Bytes:
    gaps = np.zeros(len(places) + 1, np.uint8)
    gaps[:-1][np.diff(places, prepend=-1) > 1] = Gap.PAUSE
    gaps[np.searchsorted(places, np.flatnonzero(block == Kind.FULL_STOP))] = Gap.SENTENCE
    first, end = np.searchsorted(line_starts, [offset, offset + len(block)])
    gaps[np.searchsorted(places, line_starts[first:end] - offset)] = Gap.LINE
    return gaps[:-1]


def _seeds(stream: WordStream, first: int, end: int) -> tuple[Longs, Longs]:
    """Return seeds' starts and lengths: both ends of each sentence, and words before an edge."""
    is_edge = stream.is_edge[first : end + 1]
    bounds = first + np.flatnonzero(is_edge | (stream.gaps[first : end + 1] >= Gap.SENTENCE))
    sizes = np.diff(bounds)
    edges = first + np.flatnonzero(is_edge)
    heads, tails = bounds[:-1][sizes >= 2], bounds[1:][sizes > WINDOW] - WINDOW
    endings = edges[1:][np.diff(edges) > _EDGE_SEED_WORDS] - _EDGE_SEED_WORDS
    starts = np.concatenate([heads, tails, endings])
    lengths = np.concatenate(
        [
            np.minimum(sizes[sizes >= 2], WINDOW),
            np.full(len(tails), WINDOW),
            np.full(len(endings), _EDGE_SEED_WORDS),
        ]
    )
    is_free = ~stream.is_repeated[starts]
    return starts[is_free], lengths[is_free]


def _hashed_seeds(stream: WordStream) -> Iterator[tuple[Longs, Longs, Longs]]:
    """The hashes, starts and lengths of the seeds, a block of documents at a time."""
    n_words = len(stream.ids)
    marks = np.searchsorted(stream.doc_starts, np.arange(0, n_words, _WORDS_PER_BLOCK))
    for first, end in pairwise(np.unique([*stream.doc_starts[marks], n_words]).tolist()):
        starts, lengths = _seeds(stream, first, end)
        hashes = np.zeros(len(starts), np.int64)
        for n in range(WINDOW):
            hashes = hashes * 1_000_003 + np.where(n < lengths, stream.keys(starts + n), 0)
        yield hashes, starts, lengths
        stream.terms.tick()


def _frequent_hashes(stream: WordStream) -> Longs:
    hashes = np.concatenate([block for block, _, _ in _hashed_seeds(stream)])
    hashes.sort()
    reach = math.ceil(stream.needed(LONG_WORDS)) - 1
    frequent, counts = np.unique(
        hashes[reach:][hashes[reach:] == hashes[:-reach]], return_counts=True
    )
    return frequent[np.argsort(-counts, kind="stable")[:_MAX_SEEDS]]


def _repeated_seeds(stream: WordStream) -> Iterator[tuple[Longs, int]]:
    """Yield the seeds that recur, commonest first. Hashing twice saves holding the unique ones."""
    frequent = _frequent_hashes(stream) if len(stream.ids) else np.zeros(0, np.int64)
    if not len(frequent):
        return
    blocks = [np.stack(block)[:, np.isin(block[0], frequent)] for block in _hashed_seeds(stream)]
    seeds = np.concatenate(blocks, axis=1)
    hashes, starts, lengths = seeds[:, np.argsort(seeds[0])]
    for first, end in np.searchsorted(hashes, np.stack([frequent, frequent + 1], axis=1)):
        yield np.unique(starts[first:end]), int(lengths[first:end].min())


def _claim(stream: WordStream, starts: Longs, length: int) -> Repeat | None:
    """Grow a seed as far as most of its occurrences agree, and mark it if it is widespread."""
    starts = starts[~stream.is_repeated[starts[:, None] + np.arange(length)].any(axis=1)]
    documents = stream.documents(starts)
    starts = starts[np.arange(len(starts)) - np.searchsorted(documents, documents) < _PER_DOCUMENT]
    if len(np.unique(documents)) < stream.needed(LONG_WORDS):
        return None
    before, agree_before = _grow(stream, starts - 1, -1)
    after, agree_after = _grow(stream, starts[agree_before] + length, 1)
    starts, length = starts[agree_before][agree_after] - before, before + length + after
    _, firsts = np.unique(stream.documents(starts), return_index=True)
    if len(firsts) < stream.needed(length):
        return None
    for start in starts.tolist():
        stream.is_repeated[start : start + length] = True
    stream.is_edge[starts] = stream.is_edge[starts + length] = True
    return Repeat(starts[firsts], length)


def _grow(stream: WordStream, nexts: Longs, step: int) -> tuple[int, Flags]:
    """Return for how many more words most occurrences agree, and which of them do."""
    agrees = np.ones(len(nexts), np.bool_)
    quorum = max(_AGREEMENT * len(nexts), stream.needed(LONG_WORDS))
    for grown in range(0, _MAX_WORDS, _STRIDE):
        places = nexts[:, None] + step * np.arange(grown, grown + _STRIDE)
        keys = stream.keys(places)
        voters = spread(np.flatnonzero(agrees), _VOTERS)
        majority = np.sort(keys[voters], axis=0)[len(voters) // 2]  # a majority holds the median
        crosses_edge = stream.is_edge.take(places + (step < 0), mode="clip")
        matches = (keys == majority) & ~crosses_edge & agrees[:, None]
        still = np.logical_and.accumulate(matches, axis=1)
        n_words = int((still.sum(axis=0) >= quorum).sum())
        if n_words:
            agrees = still[:, n_words - 1]
        if n_words < _STRIDE:
            return grown + n_words, agrees
    return _MAX_WORDS, agrees
