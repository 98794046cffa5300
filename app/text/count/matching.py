"""Streams of codes to words: boilerplate, non-answers and phrases are matched.

A code stands for one span. Its high half is the key of the word's form, which boilerplate is
matched on (0 for anything but a word of running text). Its low half is a slot: an index into
`PhraseTable.outcomes`, which phrases are matched on.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from app.text.arrays import Flags, Ints, Longs
from app.text.count.passages import (
    FILTER_MASK,
    HASH_BASE,
    BoilerplateHashes,
    find,
    form_key,
    run_hash,
)
from app.text.stored import STOP, UNKNOWN
from slda_engine.service import kernel

# Outcomes besides a word's id, STOP and UNKNOWN.
IGNORED = -3
CONTINUED = -4  # a later word of a phrase

STOP_SLOT, UNKNOWN_SLOT, IGNORED_SLOT = range(3)
FIXED_OUTCOMES = (STOP, UNKNOWN, IGNORED)
SLOT_MASK = 2**32 - 1

MAX_NON_ANSWER_WORDS = 14


class PhraseTable(NamedTuple):
    outcomes: Ints  # by slot
    opens_phrase: Flags  # by slot
    phrase_hashes: Longs  # ascending, of every phrase and its prefixes
    phrase_outcomes: Ints  # CONTINUED for a mere prefix


class Rules(NamedTuple):
    joins: PhraseTable | None  # matched first; its outcomes are slots
    phrases: PhraseTable  # its last slot stands for a later word of a join
    passages: BoilerplateHashes
    non_answer_hashes: Longs  # ascending
    opens_non_answer: Flags  # a filter on the key of the first word


def build_rules(
    outcomes: Sequence[int],
    phrases: Mapping[tuple[int, ...], int],
    joins: Mapping[tuple[int, ...], int],
    passages: Iterable[int],
    non_answers: Iterable[str],
) -> Rules:
    """Build the tables. `phrases` maps runs of slots to an outcome, and `joins` to a slot."""
    blanks = [[form_key(form) for form in forms.split(" ")] for forms in non_answers]
    opens_non_answer = np.zeros(FILTER_MASK + 1, np.bool_)
    opens_non_answer[[keys[0] & FILTER_MASK for keys in blanks]] = True
    return Rules(
        _phrase_table(range(len(outcomes)), joins) if joins else None,
        _phrase_table([*outcomes, CONTINUED], phrases),
        BoilerplateHashes.of(passages),
        np.array(sorted(set(map(run_hash, blanks))), np.int64),
        opens_non_answer,
    )


def resolve(codes: Longs, starts: Longs, rules: Rules) -> Ints:
    """Return the outcome of each code. Document d is `codes[starts[d]:starts[d + 1]]`."""
    slots = codes.astype(np.int32)  # the low half
    slots[rules.passages.find(codes, starts)[0]] = IGNORED_SLOT
    _ignore_non_answers(codes, starts, rules.non_answer_hashes, rules.opens_non_answer, slots)
    if rules.joins:
        _slots_to_outcomes(slots, starts, *rules.joins)
        slots[slots == CONTINUED] = len(rules.joins.outcomes)
    _slots_to_outcomes(slots, starts, *rules.phrases)
    return slots


def _phrase_table(outcomes: Sequence[int], phrases: Mapping[tuple[int, ...], int]) -> PhraseTable:
    opens_phrase = np.zeros(len(outcomes), np.bool_)
    opens_phrase[[slots[0] for slots in phrases]] = True
    table = {run_hash(slots[:n]): CONTINUED for slots in phrases for n in range(2, len(slots))}
    table.update((run_hash(slots), outcome) for slots, outcome in phrases.items())
    hashes = sorted(table)
    return PhraseTable(
        np.array(outcomes, np.int32),
        opens_phrase,
        np.array(hashes, np.int64),
        np.array([table[value] for value in hashes], np.int32),
    )


@kernel
def _ignore_non_answers(
    codes: Longs, starts: Longs, hashes: Longs, opens: Flags, slots: Ints
) -> None:
    """Ignore every word of a document that holds only non-answers and boilerplate."""
    keys = np.empty(MAX_NON_ANSWER_WORDS + 1, np.int64)
    for document in range(len(starts) - 1 if len(hashes) else 0):
        n = 0
        for i in range(starts[document], starts[document + 1]):
            keys[n] = codes[i] >> 32
            n += keys[n] != 0 and slots[i] != IGNORED_SLOT
            if n > MAX_NON_ANSWER_WORDS or (n and not opens[keys[0] & FILTER_MASK]):
                n = 0
                break
        reached = 1  # bit k: the first k words are non-answers
        for first in range(n):
            total = 0
            for last in range(first, n if reached >> first & 1 else first):
                total = total * HASH_BASE + keys[last]
                if find(hashes, total) >= 0:
                    reached |= 2 << last
        if n and reached >> n:
            for i in range(starts[document], starts[document + 1]):
                slots[i] = IGNORED_SLOT


@kernel
def spare_telling_words(codes: Longs, starts: Longs, keys: Longs, outcomes: Ints) -> None:
    """In a document of nothing but stop words, those with these keys become unknown words."""
    for document in range(len(starts) - 1):
        first, end = starts[document], starts[document + 1]
        place = first
        while place < end and outcomes[place] < 0 and outcomes[place] != UNKNOWN:
            place += 1
        for i in range(first, end if place == end else first):
            if outcomes[i] == STOP and find(keys, codes[i] >> 32) >= 0:
                outcomes[i] = UNKNOWN


@kernel
def _slots_to_outcomes(
    slots: Ints,
    starts: Longs,
    outcomes: Ints,
    opens_phrase: Flags,
    phrase_hashes: Longs,
    phrase_outcomes: Ints,
) -> None:
    """Replace slots by outcomes in place, taking the longest phrase from the left."""
    for document in range(len(starts) - 1):
        first, end = starts[document], starts[document + 1]
        while first < end:
            outcome, last = outcomes[slots[first]], first
            if opens_phrase[slots[first]]:
                total = np.int64(slots[first])
                for i in range(first + 1, end):
                    total = total * HASH_BASE + slots[i]
                    found = find(phrase_hashes, total)
                    if found < 0:
                        break
                    if phrase_outcomes[found] != CONTINUED:
                        outcome, last = phrase_outcomes[found], i
            slots[first] = outcome
            for i in range(first + 1, last + 1):
                slots[i] = CONTINUED
            first = last + 1
