"""Replacements in a whole text before it is split, and the way back to the offsets as sent.

Each replacement has cues, which are short strings. One pass finds the cues of all of them, and a
pattern is then searched only in the texts that have one of its cues.
"""

import re
import string
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from app.text.arrays import Bytes, Longs
from slda_engine.service import kernel

_OPENERS = b"\n.!?"
_INDENT = b" \t\r<>*_-#="
_LETTERS = string.ascii_letters.encode()
_NEWLINE, _A, _Z = b"\naz"
_CASE_BIT = 0x20

GAP = " <>\n"  # a pause and a line break, in place of what is taken out

Stretch = tuple[int, int]


class Joined(NamedTuple):
    """Many texts as one array of UTF-8, in which a space follows each text."""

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
        """Return a bit mask for each text: bit n is set if the text holds a cue of group n."""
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


class TextEdit(NamedTuple):
    """Puts `replacement` in place of every match of `pattern`."""

    cues: Sequence[str]  # only a text with one of these is searched; see `Cues`
    pattern: re.Pattern[str]
    replacement: str | Callable[[re.Match[str]], str] = GAP
    # What is taken out is listed as ignored: whole, word by word, or, if it was no more than
    # spelling, not at all. A closing is taken word by word, and may be reported as boilerplate.
    takes: Literal["tag", "words", "closing", "spelling"] = "words"
    reach: int = 0  # only so many characters at the end are searched; -1 for the very start
    applies: Callable[[str], bool] | None = None  # if set, only to the texts that pass it

    def matches(self, text: str) -> Iterable[re.Match[str]]:
        if self.applies and not self.applies(text):
            return ()
        if self.reach < 0:
            return [found] if (found := self.pattern.match(text)) else ()
        return self.pattern.finditer(text, max(len(text) - self.reach, 0) if self.reach else 0)

    def apply(self, text: str) -> str:
        if self.applies and not self.applies(text):
            return text
        if not self.reach:
            return self.pattern.sub(self.replacement, text)
        for found in reversed(list(self.matches(text))):
            text = text[: found.start()] + self.replace(found) + text[found.end() :]
        return text

    def replace(self, found: re.Match[str]) -> str:
        return self.replacement if isinstance(self.replacement, str) else self.replacement(found)


class TextEditor:
    """Applies a list of edits in order. It is thread-safe."""

    def __init__(self, edits: Sequence[TextEdit]) -> None:
        self.edits = edits
        self._cues = Cues([edit.cues for edit in edits])

    def edited(self, texts: Sequence[str]) -> Joined:
        """Edit many texts at once. Each equals its `EditedText.text`, but no offsets are kept."""
        encoded = [text.encode("utf-8", "surrogatepass") for text in texts]
        joined = Joined.of(encoded)
        masks = self._cues.find(joined)
        if not np.count_nonzero(masks):
            return joined
        texts, n = list(texts), 0
        while pending := int(np.bitwise_or.reduce(masks)) >> n:
            n += (pending & -pending).bit_length()
            changed = []
            for row in np.flatnonzero(masks & 1 << n - 1).tolist():
                if (text := self.edits[n - 1].apply(texts[row])) != texts[row]:
                    texts[row], encoded[row] = text, text.encode("utf-8", "surrogatepass")
                    changed.append(row)
            if changed:
                masks[changed] = self._cues.find(Joined.of([encoded[row] for row in changed]))
        return Joined.of(encoded)

    def cued(self, texts: Sequence[str]) -> list[int]:
        """Return for each text a bit mask of the edits whose cues it holds."""
        joined = Joined.of([text.encode("utf-8", "surrogatepass") for text in texts])
        masks: list[int] = self._cues.find(joined).tolist()
        return masks


class _Step(NamedTuple):
    """The stretches that one edit replaced, with their offsets before and after it."""

    edit: TextEdit
    source: str
    old: list[Stretch]
    new_starts: list[int]
    new_ends: list[int]

    def before(self, start: int, end: int) -> Stretch:
        first = bisect_right(self.new_ends, start) - 1
        last = bisect_left(self.new_starts, end) - 1
        if first < last and start > self.new_starts[first + 1]:  # it lies inside a `GAP`
            return self.old[first + 1][0], self.old[first + 1][0]
        return start + self._shift(first), end + self._shift(last)

    def _shift(self, n: int) -> int:
        return self.old[n][1] - self.new_ends[n] if n >= 0 else 0


class EditedText:
    """A text after its edits."""

    def __init__(self, text: str, editor: TextEditor) -> None:
        self.text = text
        self._steps: list[_Step] = []
        [mask] = editor.cued([text])
        for n, edit in enumerate(editor.edits if mask else ()):
            if mask >> n & 1 and self._apply(edit):
                [mask] = editor.cued([self.text])

    @property
    def is_moved(self) -> bool:
        return bool(self._steps)

    def origin(self, start: int, end: int, n_steps: int | None = None) -> Stretch:
        """Return the offsets that a word of the edited text had in the text as it was sent."""
        for step in reversed(self._steps[:n_steps]):
            start, end = step.before(start, end)
        return start, end

    def taken(self, spans: Callable[[str], Iterable[Stretch]]) -> Iterator[Stretch]:
        """Yield the original offsets of what was removed.

        `spans` splits a removed text into words.
        """
        for n, step in enumerate(self._steps):
            for start, end in step.old if step.edit.takes != "spelling" else ():
                whole = [(0, end - start)]
                for a, b in whole if step.edit.takes == "tag" else spans(step.source[start:end]):
                    yield self.origin(start + a, start + b, n)

    def closings(self) -> list[str]:
        steps = [step for step in self._steps if step.edit.takes == "closing"]
        return [step.source[start:end] for step in steps for start, end in step.old]

    def _apply(self, edit: TextEdit) -> bool:
        step = _Step(edit, self.text, [], [], [])
        pieces: list[str] = []
        position, size = 0, 0
        for found in edit.matches(self.text):
            replacement = edit.replace(found)
            if replacement == found[0]:
                continue
            pieces += self.text[position : found.start()], replacement
            size += found.start() - position + len(replacement)
            position = found.end()
            step.old.append(found.span())
            step.new_starts.append(size - len(replacement))
            step.new_ends.append(size)
        if pieces:
            self._steps.append(step)
            self.text = "".join(pieces) + self.text[position:]
        return bool(pieces)
