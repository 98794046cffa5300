"""Speech as text: plain transcripts, WebVTT and SubRip. A speaker's turn or cue is a document.

We parse captions ourselves because the libraries read a file whole, keep one voice for a cue, and
repeat the lines of rolling captions.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import NamedTuple

from app.readers.context import Notes, ReadContext, Row, Table, unreadable
from app.readers.decoding import Text
from app.readers.documents.markup import unescaped

_START, _SPEAKER = r"(?P<start>\d\d?:\d\d(?::\d\d)?)", r"(?P<speaker>[^\W\d][^:\]\t]{0,60}?)"
# Zoom's captions; its chat, with or without the addressee; and Teams's or Otter's text.
_TURNS = [
    re.compile(rf"\[{_SPEAKER}\] {_START}$"),
    re.compile(rf"(?:[\d-]{{10}} )?{_START}\s+From\s+{_SPEAKER}(?:\s+[Tt]o\s[^:]{{1,80}})? ?:"),
    re.compile(rf"{_SPEAKER} {{2,}}{_START}$"),
]

_CLOCK = r"((?:\d{1,9}:)?\d\d?:\d\d?(?:[.,:]\d{1,3})?)"
_TIMES = re.compile(rf"{_CLOCK}\s*--?>\s*{_CLOCK}")
_BROKEN_TIMES = re.compile(r"\d+:\d\S*\s*-->")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>|</v>")
_READING_AID = r"<rt[^<>]*>[^<]*"  # how a ruby's word is pronounced
_TAGS = {
    "vtt": re.compile(rf"{_READING_AID}|</?[a-zA-Z\d][^<>]*>"),
    # SubRip has no escapes, so only its own tags are tags.
    "srt": re.compile(
        rf"{_READING_AID}|</?(?:[biuc]|font|ruby|rt|\d[\d:.]*)(?:[ .][^<>]*)?>|\{{\\[^{{}}]*\}}",
        re.IGNORECASE,
    ),
}
_NAME = re.compile(r"(>> ?|- ?)?((?:[^\s:!?]{1,40} ){0,4}[^\s:!?]{1,40})(?::\s|：)")
_SAMPLE_CUES = 200
_MAX_ROLLED_LINES = 5


def is_transcript(lines: list[str]) -> bool:
    return sum(bool(_turn(line)) for line in lines) > 1 and bool(_turn(lines[0]))


def read_turns(text: Text, context: ReadContext) -> Table:
    """Read turns, each of which runs from a line with a speaker and a time to the next."""

    def rows(notes: Notes) -> Iterator[Row]:
        first, n_chars, said = 1, 0, list[str]()
        cells = {"file": text.source.name, "start": "", "speaker": ""}
        for number, line in chain(text.filled_lines(), [(0, "")]):
            if (turn := _turn(line)) or not line:
                if any(said):
                    yield Row(text.place(first), cells | {"text": "\n".join(said).strip()})
                first, n_chars, said = number, 0, []
            if turn:
                cells |= turn.groupdict()
            said.append(line[turn.end() if turn else 0 :])
            if (n_chars := n_chars + len(line)) > text.limits.max_row_chars:
                raise text.limits.exceeded("max_row_chars", f"The turn at {text.place(first)}")

    return Table.fixed("transcript", rows, encoding=text.encoding)


def _turn(line: str) -> re.Match[str] | None:
    return next(filter(None, (turn.match(line.strip()[:200]) for turn in _TURNS)), None)


class _Cue(NamedTuple):
    line: int
    start: str
    end: str
    said: list[tuple[str, str]]  # each line, or each voice in one, after its speaker


def caption_format(lines: list[str]) -> str | None:
    if lines and lines[0].lstrip().startswith("WEBVTT"):
        return "vtt"
    is_subrip = len(lines) > 1 and lines[0].strip().isdigit() and _TIMES.match(lines[1].strip())
    return "srt" if is_subrip else None


def read_captions(name: str, text: Text, context: ReadContext) -> Table:
    sample = list(islice(_cues(text, name), _SAMPLE_CUES))
    are_rolling = _are_rolling(sample)
    # A colon after a few words names a speaker only where that is the file's habit.
    names = [named[2] for cue in sample if (named := _NAME.match(cue.said[0][1]))]
    has_names = 3 * len(names) > len(sample)

    def rows(notes: Notes) -> Iterator[Row]:
        cues = _unrolled(_cues(text, name)) if are_rolling else _cues(text, name)
        for cue in _with_names(cues, set(names)) if has_names else cues:
            cells = {"file": text.source.name, "start": cue.start, "end": cue.end}
            lines: dict[str, list[str]] = {}
            for speaker, line in cue.said:
                lines.setdefault(speaker, []).append(line)
            for speaker, own in lines.items():
                yield Row(text.place(cue.line), cells | {"speaker": speaker, "text": " ".join(own)})

    return Table.fixed(name, rows, encoding=text.encoding)


def _cues(text: Text, name: str) -> Iterator[_Cue]:
    """Yield cues. One runs from its times to an empty line, or in SubRip to the next number."""
    first, times, lines, n_chars = 0, None, list[str](), 0
    for number, line in enumerate(chain(text.lines(), [""]), 1):
        found = _TIMES.match(line.strip())
        if not found and _BROKEN_TIMES.match(line.strip()[:100]):
            raise unreadable(
                f"The times at {text.place(number)} cannot be read. "
                "Write them as 00:01:02.000 --> 00:01:05.000."
            )
        if found or not line or (name == "vtt" and not line.strip("\r\n")):
            if found and lines and lines[-1].isdigit():
                lines.pop()
            if times and (said := _voices("\n".join(filter(None, lines)), name)):
                yield _Cue(first, times[1].replace(",", "."), times[2].replace(",", "."), said)
            first, times, lines, n_chars = number, found, [], 0
        elif times:
            lines.append(line.strip())
            if (n_chars := n_chars + len(line)) > text.limits.max_row_chars:
                raise text.limits.exceeded("max_row_chars", f"The cue at {text.place(first)}")


def _voices(payload: str, name: str) -> list[tuple[str, str]]:
    parts = [None, *_VOICE.split(payload)]
    said = [
        (" ".join(unescaped(voice or "").split()), plain)
        for voice, part in zip(parts[::2], parts[1::2], strict=True)
        for line in _TAGS[name].sub("", part or "").split("\n")
        if (plain := " ".join(unescaped(line).split()))
    ]
    # A dash before a voice's tag is nobody's speech.
    return [each for each in said if len(parts) == 2 or each[0] or each[1].strip("-–> ")]


def _with_names(cues: Iterable[_Cue], known: set[str]) -> Iterator[_Cue]:
    """Give lines to the last speaker named. Inside a cue, a name must be known or follow a dash."""
    speaker = ""
    for cue in cues:
        said = []
        for index, (voice, line) in enumerate(cue.said):
            named = None if voice else _NAME.match(line)
            if named and (index == 0 or named[1] or named[2] in known):
                speaker, line = named[2], line[named.end() :].strip()
            said.append((voice or speaker, line))
        yield cue._replace(said=said)


def _are_rolling(cues: list[_Cue]) -> bool:
    """Whether each line is shown again above the next, as in live and automatic captions."""
    repeats = [(_n_repeated(before, cue), len(_joined(cue.said))) for before, cue in pairwise(cues)]
    n_repeating = sum(n > 0 for n, _ in repeats)
    return 2 * n_repeating > len(repeats) and any(0 < n < length for n, length in repeats)


def _unrolled(cues: Iterable[_Cue]) -> Iterator[_Cue]:
    """Drop from each cue what the one before it showed. A line that grows stays one line."""
    before = waiting = None
    for cue in cues:
        n_chars, new = _n_repeated(before, cue) if before else 0, []
        for speaker, line in cue.said:
            if n_chars <= 0:
                new.append((speaker, line))
            elif n_chars < len(line) and waiting:
                waiting.said.append((speaker, line[n_chars:].strip()))
                waiting = waiting._replace(end=cue.end)
            n_chars -= len(line) + 1
        if new:
            yield from [waiting] if waiting else []
            waiting = cue._replace(said=new)
        before = cue
    yield from [waiting] if waiting else []


def _n_repeated(before: _Cue, cue: _Cue) -> int:
    """How many characters at the start of `cue` are the last lines of `before`."""
    shown = _joined(cue.said) + " "
    tails = (_joined(before.said[-n:]) for n in range(_MAX_ROLLED_LINES, 0, -1))
    return next((len(tail) for tail in tails if shown.startswith(tail + " ")), 0)


def _joined(said: list[tuple[str, str]]) -> str:
    return " ".join(line for _, line in said)
