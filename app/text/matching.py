"""Streams of codes to words: boilerplate, non-answers and phrases are matched.

A code stands for one span. Its high half is the key of the word's form, which boilerplate is
matched on (0 for anything but a word of running text). Its low half is a slot: an index into
`PhraseTable.outcomes`, which phrases are matched on.
"""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.text.stored import STOP, UNKNOWN, Passage
from slda_engine.service import kernel

# Outcomes besides a word's id, STOP and UNKNOWN.
IGNORED = -3
CONTINUED = -4  # a later word of a phrase

STOP_SLOT, UNKNOWN_SLOT, IGNORED_SLOT = range(3)
FIXED_OUTCOMES = (STOP, UNKNOWN, IGNORED)
SLOT_MASK = 2**32 - 1

WINDOW = 8  # any this many words in a row from a passage are boilerplate
MIN_FREE_WORDS = 5  # a shorter passage is boilerplate only at an edge
MAX_NON_ANSWER_WORDS = 14
_FILTER_MASK = 2**16 - 1
_HASH_BASE = 1_000_000_007_919


class PhraseTable(NamedTuple):
    outcomes: NDArray[np.int32]  # by slot
    opens_phrase: NDArray[np.bool_]  # by slot
    phrase_hashes: NDArray[np.int64]  # ascending, of every phrase and its prefixes
    phrase_outcomes: NDArray[np.int32]  # CONTINUED for a mere prefix


class Rules(NamedTuple):
    joins: PhraseTable | None  # matched first; its outcomes are slots
    phrases: PhraseTable  # its last slot stands for a later word of a join
    passage_hashes: NDArray[np.int64]  # ascending, of windows and of shorter passages
    opens_passage: NDArray[np.bool_]  # a filter on the hash of the first two words
    non_answer_hashes: NDArray[np.int64]  # ascending
    opens_non_answer: NDArray[np.bool_]  # a filter on the key of the first word


def form_key(form: str) -> int:
    return zlib.crc32(form.encode()) >> 1 or 1


def passage_keys(passages: Iterable[Passage]) -> list[list[int]]:
    return [[form_key(form) for form in passage.forms] for passage in passages]


def build_rules(
    outcomes: Sequence[int],
    phrases: Mapping[tuple[int, ...], int],
    joins: Mapping[tuple[int, ...], int],
    passages: Iterable[Sequence[int]],
    non_answers: Iterable[str],
) -> Rules:
    """`phrases` maps slots to an outcome and `joins` to a slot. A passage is its words' keys."""
    windows = [
        keys[start : start + WINDOW]
        for keys in passages
        for start in range(max(len(keys) - WINDOW, 0) + 1)
    ]
    opens_passage = np.zeros(_FILTER_MASK + 1, np.bool_)
    opens_passage[[_hash(window[:2]) & _FILTER_MASK for window in windows]] = True
    blanks = [[form_key(form) for form in forms.split(" ")] for forms in non_answers]
    opens_non_answer = np.zeros(_FILTER_MASK + 1, np.bool_)
    opens_non_answer[[keys[0] & _FILTER_MASK for keys in blanks]] = True
    return Rules(
        _phrase_table(range(len(outcomes)), joins) if joins else None,
        _phrase_table([*outcomes, CONTINUED], phrases),
        np.array(sorted(set(map(_hash, windows))), np.int64),
        opens_passage,
        np.array(sorted(set(map(_hash, blanks))), np.int64),
        opens_non_answer,
    )


def resolve(codes: NDArray[np.int64], starts: NDArray[np.int64], rules: Rules) -> NDArray[np.int32]:
    """The outcome of each code. Document d is `codes[starts[d]:starts[d + 1]]`."""
    slots = np.empty(len(codes), np.int32)
    _slots_outside_passages(codes, starts, rules.passage_hashes, rules.opens_passage, slots)
    _ignore_non_answers(codes, starts, rules.non_answer_hashes, rules.opens_non_answer, slots)
    if rules.joins:
        _slots_to_outcomes(slots, starts, *rules.joins)
        slots[slots == CONTINUED] = len(rules.joins.outcomes)
    _slots_to_outcomes(slots, starts, *rules.phrases)
    return slots


def _phrase_table(outcomes: Sequence[int], phrases: Mapping[tuple[int, ...], int]) -> PhraseTable:
    opens_phrase = np.zeros(len(outcomes), np.bool_)
    opens_phrase[[slots[0] for slots in phrases]] = True
    table = {_hash(slots[:n]): CONTINUED for slots in phrases for n in range(2, len(slots))}
    table.update((_hash(slots), outcome) for slots, outcome in phrases.items())
    hashes = sorted(table)
    return PhraseTable(
        np.array(outcomes, np.int32),
        opens_phrase,
        np.array(hashes, np.int64),
        np.array([table[value] for value in hashes], np.int32),
    )


def _hash(values: Sequence[int]) -> int:
    """As the kernels compute it, in wrapping 64-bit arithmetic."""
    total = 0
    for value in values:
        total = (total * _HASH_BASE + value + 2**63) % 2**64 - 2**63
    return total


@kernel
def find(ascending: NDArray[np.int64], value: int) -> int:
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) >> 1
        if ascending[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low if low < len(ascending) and ascending[low] == value else -1


@kernel
def _slots_outside_passages(
    codes: NDArray[np.int64],
    starts: NDArray[np.int64],
    hashes: NDArray[np.int64],
    opens: NDArray[np.bool_],
    slots: NDArray[np.int32],
) -> None:
    for i in range(len(codes)):
        slots[i] = codes[i] & SLOT_MASK
    if len(hashes) == 0:
        return
    places = np.empty(len(codes), np.int64)  # of one document's words
    for document in range(len(starts) - 1):
        n = 0
        for i in range(starts[document], starts[document + 1]):
            places[n] = i
            n += codes[i] >> 32 != 0
        # Forwards, then backwards, so that short passages peel off from either edge.
        for step in range(2 * n):
            first = step if step < n else 2 * n - 1 - step
            if first + 1 < n:
                pair = (codes[places[first]] >> 32) * _HASH_BASE + (codes[places[first + 1]] >> 32)
                if opens[pair & _FILTER_MASK]:
                    _ignore_passages_from(first, n, codes, places, hashes, slots)


@kernel
def _ignore_passages_from(
    first: int,
    n_words: int,
    codes: NDArray[np.int64],
    places: NDArray[np.int64],
    hashes: NDArray[np.int64],
    slots: NDArray[np.int32],
) -> None:
    opens_at_edge = first == 0 or slots[places[first - 1]] == IGNORED_SLOT
    total = codes[places[first]] >> 32
    for last in range(first + 1, min(first + WINDOW, n_words)):
        total = total * _HASH_BASE + (codes[places[last]] >> 32)
        at_edge = opens_at_edge or last + 1 == n_words or slots[places[last + 1]] == IGNORED_SLOT
        if (at_edge or last - first + 1 >= MIN_FREE_WORDS) and find(hashes, total) >= 0:
            for word in range(first, last + 1):
                slots[places[word]] = IGNORED_SLOT


@kernel
def _ignore_non_answers(
    codes: NDArray[np.int64],
    starts: NDArray[np.int64],
    hashes: NDArray[np.int64],
    opens: NDArray[np.bool_],
    slots: NDArray[np.int32],
) -> None:
    """Empties each document whose words outside boilerplate are non-answers, end to end."""
    keys = np.empty(MAX_NON_ANSWER_WORDS + 1, np.int64)
    for document in range(len(starts) - 1 if len(hashes) else 0):
        n = 0
        for i in range(starts[document], starts[document + 1]):
            keys[n] = codes[i] >> 32
            n += keys[n] != 0 and slots[i] != IGNORED_SLOT
            if n > MAX_NON_ANSWER_WORDS or (n and not opens[keys[0] & _FILTER_MASK]):
                n = 0
                break
        reached = 1  # bit k: the first k words are non-answers
        for first in range(n):
            total = 0
            for last in range(first, n if reached >> first & 1 else first):
                total = total * _HASH_BASE + keys[last]
                if find(hashes, total) >= 0:
                    reached |= 2 << last
        if n and reached >> n:
            for i in range(starts[document], starts[document + 1]):
                slots[i] = IGNORED_SLOT


@kernel
def _slots_to_outcomes(
    slots: NDArray[np.int32],
    starts: NDArray[np.int64],
    outcomes: NDArray[np.int32],
    opens_phrase: NDArray[np.bool_],
    phrase_hashes: NDArray[np.int64],
    phrase_outcomes: NDArray[np.int32],
) -> None:
    """In place, taking the longest phrase from the left."""
    for document in range(len(starts) - 1):
        first, end = starts[document], starts[document + 1]
        while first < end:
            outcome, last = outcomes[slots[first]], first
            if opens_phrase[slots[first]]:
                total = np.int64(slots[first])
                for i in range(first + 1, end):
                    total = total * _HASH_BASE + slots[i]
                    found = find(phrase_hashes, total)
                    if found < 0:
                        break
                    if phrase_outcomes[found] != CONTINUED:
                        outcome, last = phrase_outcomes[found], i
            slots[first] = outcome
            for i in range(first + 1, last + 1):
                slots[i] = CONTINUED
            first = last + 1
