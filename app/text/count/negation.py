"""Which word a negation falls on: "doesn't work" and "not yet working" both deny "work"."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from app.text.arrays import Flags, Ints, Longs
from app.text.count.matching import CONTINUED, IGNORED
from app.text.count.passages import find, form_key
from app.text.stored import STOP, Role
from slda_engine.service import kernel

_ROLES = get_args(Role)
_NEXT, _NEXT_OR_PREVIOUS, _PREVIOUS_OR_NEXT, _DETERMINER = range(len(_ROLES))
_MAX_SUBJECT_WORDS = 4
_MAX_STOP_WORDS = 2  # between the two: "not been able", but not "don't know why my card"
_FILTER_MASK = 2**12 - 1


class Negated(NamedTuple):
    """Both arrays have an entry for each outcome, which is set where a denied word starts."""

    words: Ints  # the negated word, or -1
    negators: NDArray[np.int8]  # where the negator stands, counted from there


class Negator:
    def __init__(
        self,
        roles: Mapping[str, Role],
        n_words: int,
        negated: Mapping[int, int],
        parts: Mapping[int, Sequence[int]],
    ) -> None:
        """`negated` maps a word to its negation. Of a phrase's `parts`, the nearest is denied."""
        keys = sorted((form_key(form), _ROLES.index(role)) for form, role in roles.items())
        self._keys = np.array([key for key, _ in keys], np.int64)
        self._roles = np.array([role for _, role in keys], np.int8)
        self._filter = np.zeros(_FILTER_MASK + 1, np.bool_)
        self._filter[self._keys & _FILTER_MASK] = True
        self._negated = np.full((n_words, 2), -1, np.int32)  # after a negator, and before one
        self._negated[list(negated)] = np.array(list(negated.values()), np.int32)[:, None]
        for phrase, words in parts.items():
            self._negated[phrase] = negated.get(words[0], -1), negated.get(words[-1], -1)

    def find(self, codes: Longs, outcomes: Ints, starts: Longs) -> Negated:
        found = Negated(np.empty(len(codes), np.int32), np.empty(len(codes), np.int8))
        tables = self._filter, self._keys, self._roles, self._negated
        _negate(codes, outcomes, starts, *tables, *found)
        return found


@kernel(inline=True)
def _is_known(outcome: int) -> bool:
    return outcome >= 0 or outcome == CONTINUED


@kernel(inline=True)
def _nearest(outcomes: Ints, at: int, step: int, bound: int) -> int:
    """Return the distance to the next known word, skipping only stop words, or 0 if none."""
    for distance in range(1, _MAX_STOP_WORDS + 2):
        i = at + step * distance
        if i == bound:
            break
        if outcomes[i] != STOP:
            return distance if _is_known(outcomes[i]) else 0
    return 0


@kernel(inline=True)
def _role(code: int, may_have: Flags, keys: Longs, roles: NDArray[np.int8]) -> int:
    found = find(keys, code >> 32) if may_have[code >> 32 & _FILTER_MASK] else -1
    return roles[found] if found >= 0 else -1


@kernel(inline=True)
def _end_of_run(outcomes: Ints, first: int, end: int) -> int:
    last = first
    while last + 1 < min(end, first + _MAX_SUBJECT_WORDS + 1) and _is_known(outcomes[last + 1]):
        last += 1
    return last


@kernel
def _negate(
    codes: Longs,
    outcomes: Ints,
    starts: Longs,
    may_have: Flags,
    keys: Longs,
    roles: NDArray[np.int8],
    negated: Ints,
    words: Ints,
    negators: NDArray[np.int8],
) -> None:
    for i in range(len(words)):
        words[i] = -1
    for document in range(len(starts) - 1):
        first, end = starts[document], starts[document + 1]
        for i in range(first, end):
            role = _role(codes[i], may_have, keys, roles)
            if role < 0 or role == _DETERMINER or outcomes[i] in (CONTINUED, IGNORED):
                continue
            ahead = _nearest(outcomes, i, 1, end)
            behind = 0 if role == _NEXT else _nearest(outcomes, i, -1, first - 1)
            wins_tie = behind == ahead and role == _PREVIOUS_OR_NEXT
            looks_back = behind > 0 and (ahead == 0 or behind < ahead or wins_tie)
            if looks_back or ahead > 0:
                target = i - behind if looks_back else i + ahead
                # "isn't my new card working" denies the last word, as does "not my new card".
                if ahead > 1 and _role(codes[i + 1], may_have, keys, roles) == _DETERMINER:
                    target = _end_of_run(outcomes, target, end)
                while outcomes[target] == CONTINUED:
                    target -= 1
                # A negator inside a phrase is a part of that phrase.
                if outcomes[target] >= 0 and (looks_back or target > i):
                    words[target] = negated[outcomes[target], 1 if looks_back else 0]
                    negators[target] = i - target
