"""Boilerplate as a model keeps it: hashes of runs of words, which cannot be read back.

A hash can confirm a guess at its words, as the model's answers can. Stored models depend on how
the hashes are made and matched.
"""

import zlib
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from app.text.arrays import Flags, Longs
from slda_engine.service import kernel

WINDOW = 8  # any this many words in a row from a passage are boilerplate
MIN_FREE_WORDS = 5  # a shorter passage is boilerplate only at an edge
MAX_NAME_WORDS = 2
HASH_BASE = 1_000_000_007_919
FILTER_MASK = 2**16 - 1
_MIXER = 0x2545F4914F6CDD1D
_ROUNDS = 6

Forms = tuple[str, ...]


class Mark(IntEnum):
    """A property of a passage. It is stored as one more hash of the passage's words."""

    ANYWHERE = 1  # however short it is
    AFTER_NAME = 2  # the name goes with it
    BEFORE_NAME = 3
    LONG_NAME = 4  # of two words


_ANYWHERE, _AFTER_NAME, _BEFORE_NAME, _LONG_NAME = map(int, Mark)
_N_MARKS = len(Mark)


class StockText(NamedTuple):
    """A passage of boilerplate as training finds it, before it is hashed."""

    forms: Forms
    text: str = ""  # for people
    marks: Sequence[Mark] = ()


class BoilerplateHashes(NamedTuple):
    hashes: Longs  # ascending
    may_hold: Flags  # a filter on a hash's low bits, which spares most runs the search

    @classmethod
    def of(cls, hashes: Iterable[int]) -> Self:
        ascending = np.unique(np.fromiter(hashes, np.int64))
        may_hold = np.zeros(FILTER_MASK + 1, np.bool_)
        may_hold[ascending & FILTER_MASK] = True
        return cls(ascending, may_hold)

    def find(self, codes: Longs, starts: Longs) -> tuple[Flags, Flags]:
        """Return which codes are boilerplate, and which hashes occur in the documents at all."""
        is_taken, is_held = np.zeros(len(codes), np.bool_), np.zeros(len(self.hashes), np.bool_)
        if len(self.hashes):
            _find_passages(codes, starts, *self, is_taken, is_held)
        return is_taken, is_held


def form_key(form: str) -> int:
    return zlib.crc32(form.encode()) >> 1 or 1


def passage_hashes(passages: Iterable[Sequence[str]]) -> list[int]:
    """Hash each passage's forms. The result is sorted, so it reveals no order or grouping."""
    windows = (
        keys[start : start + WINDOW]
        for keys in ([form_key(form) for form in forms] for forms in passages)
        for start in range(max(len(keys) - WINDOW, 0) + 1)
    )
    return sorted({_one_way_hash(run_hash(window), 0) for window in windows})


def stock_hashes(passages: Sequence[StockText]) -> list[int]:
    hashes = set(passage_hashes(passage.forms for passage in passages))
    for forms, _, marks in passages:
        for window, far_side in (
            (forms[:WINDOW], Mark.BEFORE_NAME),
            (forms[-WINDOW:], Mark.AFTER_NAME),
        ):
            total = run_hash([*map(form_key, window)])
            hashes.update(_one_way_hash(total, int(mark)) for mark in marks if mark is not far_side)
    return sorted(hashes)


def run_hash(values: Sequence[int]) -> int:
    """Hash a run of numbers as the kernels do, in wrapping 64-bit arithmetic."""
    total = 0
    for value in values:
        total = (total * HASH_BASE + value + 2**63) % 2**64 - 2**63
    return total


@kernel
def find(ascending: Longs, value: int) -> int:
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) >> 1
        if ascending[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low if low < len(ascending) and ascending[low] == value else -1


@kernel
def _one_way_hash(total: int, mark: int) -> int:
    """Mix a run's hash, which is linear in its words and could otherwise be solved for them.

    Adding the input in every round makes the mixing one-way. The filter's bits stay as they are.
    """
    mixed = total + mark
    for _ in range(_ROUNDS):
        mixed = (mixed ^ (mixed >> 29)) * _MIXER + total
    return mixed & ~FILTER_MASK | total & FILTER_MASK


@kernel
def _find_passages(
    codes: Longs, starts: Longs, hashes: Longs, may_hold: Flags, is_taken: Flags, is_held: Flags
) -> None:
    places, keys = np.empty(len(codes), np.int64), np.empty(len(codes), np.int64)
    for document in range(len(starts) - 1):
        n = 0
        for i in range(starts[document], starts[document + 1]):
            places[n], keys[n] = i, codes[i] >> 32
            n += keys[n] != 0
        # Go forwards, then backwards, so that short passages are removed from both edges.
        has_any = False
        for step in range(2 * n):
            if step == n and not has_any:
                break
            first = step if step < n else 2 * n - 1 - step
            opens = first == 0 or is_taken[places[first - 1]]
            total = keys[first]
            for last in range(first + 1, min(first + WINDOW, n)):
                total = total * HASH_BASE + keys[last]
                found = (
                    find(hashes, _one_way_hash(total, 0)) if may_hold[total & FILTER_MASK] else -1
                )
                if found < 0:
                    continue
                is_held[found] = has_any = True
                marks = 0
                for mark in range(1, _N_MARKS + 1):
                    found = find(hashes, _one_way_hash(total, mark))
                    if found >= 0:
                        is_held[found], marks = True, marks | 1 << mark
                ends = last + 1 == n or is_taken[places[last + 1]]
                is_free = last - first + 1 >= MIN_FREE_WORDS or marks >> _ANYWHERE & 1
                if opens or ends or is_free:
                    size = MAX_NAME_WORDS if marks >> _LONG_NAME & 1 else 1
                    before = _name(places[:n], first, -1, size * (marks >> _AFTER_NAME & 1))
                    after = _name(places[:n], last, 1, size * (marks >> _BEFORE_NAME & 1))
                    for word in range(first - before, last + after + 1):
                        is_taken[places[word]] = True


@kernel
def _name(places: Longs, word: int, step: int, most: int) -> int:
    """Count the words beside this one that may be a name, which a comma may precede."""
    for size in range(most):
        beside = word + step
        if not 0 <= beside < len(places) or abs(places[beside] - places[word]) > 1 + (size == 0):
            return size
        word = beside
    return most
