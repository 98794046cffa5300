"""Changes to a whole text before it is split, and the way back to the offsets as sent."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from app.text.clean.cues import Cues, Joined

GAP = " <>\n"  # a pause and a line break, in place of what is taken out

Stretch = tuple[int, int]


class Edit(NamedTuple):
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
    """Makes edits in order. Thread-safe."""

    def __init__(self, edits: Sequence[Edit]) -> None:
        self.edits = edits
        self._cues = Cues([edit.cues for edit in edits])

    def edited(self, texts: Sequence[str]) -> Joined:
        """What `EditedText.text` would be for each, only faster."""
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

    def cued(self, text: str) -> int:
        """A bit for each edit that may change the text."""
        return int(self._cues.find(Joined.of([text.encode("utf-8", "surrogatepass")]))[0])


class _Step(NamedTuple):
    """One edit's stretches, before and after it."""

    edit: Edit
    source: str
    old: list[Stretch]
    new_starts: list[int]
    new_ends: list[int]

    def before(self, start: int, end: int) -> Stretch:
        first = bisect_right(self.new_ends, start) - 1
        last = bisect_left(self.new_starts, end) - 1
        if first < last and start > self.new_starts[first + 1]:  # the pause inside a gap
            return self.old[first + 1][0], self.old[first + 1][0]
        return start + self._shift(first), end + self._shift(last)

    def _shift(self, n: int) -> int:
        return self.old[n][1] - self.new_ends[n] if n >= 0 else 0


class EditedText:
    """A text after its edits."""

    def __init__(self, text: str, editor: TextEditor) -> None:
        self.text = text
        self._steps: list[_Step] = []
        mask = editor.cued(text)
        for n, edit in enumerate(editor.edits if mask else ()):
            if mask >> n & 1 and self._apply(edit):
                mask = editor.cued(self.text)

    @property
    def is_moved(self) -> bool:
        return bool(self._steps)

    def origin(self, start: int, end: int, n_steps: int | None = None) -> Stretch:
        """Where a word of the edited text stood at first."""
        for step in reversed(self._steps[:n_steps]):
            start, end = step.before(start, end)
        return start, end

    def taken(self, spans: Callable[[str], Iterable[Stretch]]) -> Iterator[Stretch]:
        """What is to be listed as ignored, at its first offsets. `spans` finds a text's words."""
        for n, step in enumerate(self._steps):
            for start, end in step.old if step.edit.takes != "spelling" else ():
                whole = [(0, end - start)]
                for a, b in whole if step.edit.takes == "tag" else spans(step.source[start:end]):
                    yield self.origin(start + a, start + b, n)

    def closings(self) -> list[str]:
        steps = [step for step in self._steps if step.edit.takes == "closing"]
        return [step.source[start:end] for step in steps for start, end in step.old]

    def _apply(self, edit: Edit) -> bool:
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
