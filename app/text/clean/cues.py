"""Which texts hold which short strings, in one pass: far quicker than a search for each."""

import string
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from slda_engine.service import kernel

Bytes = NDArray[np.uint8]
Longs = NDArray[np.int64]

_OPENERS = b"\n.!?"
_INDENT = b" \t\r<>*_-#="
_LETTERS = string.ascii_letters.encode()
_NEWLINE, _A, _Z = b"\naz"
_CASE_BIT = 0x20


class Joined(NamedTuple):
    """Texts in UTF-8, each followed by a space."""

    data: Bytes
    starts: Longs  # one more than there are texts

    @classmethod
    def of(cls, encoded: list[bytes]) -> Self:
        sizes = [len(text) + 1 for text in encoded]
        starts = np.fromiter(accumulate(sizes, initial=0), np.int64, len(sizes) + 1)
        return cls(np.frombuffer(bytearray(b" ").join([*encoded, b""]), np.uint8), starts)


class Cues:
    """Up to 63 groups of cues. A cue that ends in a letter must end a word.

    One that starts with a line break or a full stop, "!" or "?" stands for the start of a line or
    sentence: the rest may be indented and in any case. A text starts with a line.
    """

    def __init__(self, groups: Sequence[Sequence[str]]) -> None:
        trie: list[dict[int, int]] = [{}]
        ends: list[tuple[int, int, int]] = []
        for n, cues in enumerate(groups):
            for cue in map(str.encode, cues):
                ends.append((_add(trie, cue), int(cue[-1] in _LETTERS), 1 << n))
        self._next = np.zeros((len(trie), 256), np.uint16)
        for state, children in enumerate(trie):
            self._next[state, list(children)] = list(children.values())
        self._found = np.zeros((len(trie), 2), np.int64)  # before a letter, and before all else
        for state, ends_word, bit in ends:
            self._found[state, ends_word:] |= bit

    def find(self, texts: Joined) -> Longs:
        """For each text, a bit for each group with a cue in it."""
        masks = np.zeros(len(texts.starts) - 1, np.int64)
        _find(*texts, self._next, self._found, masks)
        return masks


def _add(trie: list[dict[int, int]], cue: bytes) -> int:
    state, is_loose = 0, cue[0] in _OPENERS
    for n, byte in enumerate(cue):
        if byte not in trie[state]:
            cases = (byte, byte ^ _CASE_BIT) if is_loose and byte in _LETTERS else (byte,)
            trie[state].update(dict.fromkeys(cases, len(trie)))
            trie.append(dict.fromkeys(_INDENT if is_loose and n == 0 else b"", len(trie)))
        state = trie[state][byte]
    return state


@kernel
def _find(
    data: Bytes, starts: Longs, steps: NDArray[np.uint16], found: Longs, masks: Longs
) -> None:
    for text in range(len(masks)):
        i, end, mask = starts[text], starts[text + 1], 0
        state = steps[0, _NEWLINE]
        while i < end:
            ahead = i
            while state != 0 and ahead < end:
                is_letter = _A <= data[ahead] | _CASE_BIT <= _Z
                mask |= found[state, 0 if is_letter else 1]
                state, ahead = steps[state, data[ahead]], ahead + 1
            state = 0
            while state == 0 and i < end:
                state, i = steps[0, data[i]], i + 1
        masks[text] = mask
