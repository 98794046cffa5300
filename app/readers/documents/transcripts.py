"""WebVTT, SubRip and plain transcripts: each cue or turn is a document, with its speaker."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from app.readers.context import Notes, ReadContext, Row, Table
from app.readers.decoding import Text
from app.readers.documents.markup import unescaped
from app.readers.options import ReadAs

_CLOCK = r"((?:\d{1,4}:)?\d\d?:\d\d?(?:[.,]\d{1,3})?)"
_TIMES = re.compile(rf"{_CLOCK} *--> *{_CLOCK}")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)? ([^<>]*)>")
_STYLING = re.compile(r"</?(?:[biucv]|font|lang|ruby|rt|\d[\d:.]*)(?:[ .][^<>]*)?>|\{\\[^{}]*\}")
_NAME = re.compile(r"(?:>> |- )?((?:[^\s:!?]{1,40}\s){0,4}[^\s:!?]{1,40})(?::\s|：)")
_START, _SPEAKER = r"(?P<start>\d\d?:\d\d(?::\d\d)?)", r"(?P<speaker>[^\W\d][^:\]\t]{0,60}?)"
# Zoom's captions; its chat, with or without the addressee; and Teams's or Otter's text.
_TURNS = [
    re.compile(rf"\[{_SPEAKER}\] {_START}$"),
    re.compile(rf"(?:[\d-]{{10}} )?{_START}\s+From\s+{_SPEAKER}(?:\s+[Tt]o\s[^:]{{1,80}})? ?:"),
    re.compile(rf"{_SPEAKER} {{2,}}{_START}$"),
]
_SAMPLE_CUES = 200


def transcript_format(lines: list[str]) -> str | None:
    if lines and lines[0].startswith("WEBVTT"):
        return "vtt"
    is_subrip = len(lines) > 1 and lines[0].strip().isdigit() and _TIMES.match(lines[1].strip())
    if is_subrip:
        return "srt"
    n_turns = sum(bool(_turn(line)) for line in lines)
    return "transcript" if n_turns > 1 and _turn(lines[0]) else None


def read_turns(text: Text, context: ReadContext) -> Table:
    """A turn runs from a line with a speaker and a time to the next such line."""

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

    read_as = ReadAs(format="transcript", encoding=text.encoding, text_columns=["text"])
    return Table(read_as, rows, has_fixed_roles=True)


def read_transcript(name: str, text: Text, context: ReadContext) -> Table:
    # A colon after a few words names a speaker only where that is the file's habit.
    are_named = [bool(_NAME.match(_plain(cue))) for *_, cue in islice(_cues(text), _SAMPLE_CUES)]
    has_names = 3 * sum(are_named) > len(are_named)

    def rows(notes: Notes) -> Iterator[Row]:
        speaker = ""
        for number, times, cue in _cues(text):
            said = _plain(cue)
            if voice := _VOICE.search(cue):
                speaker = unescaped(voice[1]).strip()
            elif has_names and (named := _NAME.match(said)):
                speaker, said = named[1], said[named.end() :]
            start, end = (clock.replace(",", ".") for clock in times.groups())
            cells = {"file": text.source.name, "start": start, "end": end, "speaker": speaker}
            yield Row(text.place(number), cells | {"text": said})

    read_as = ReadAs(format=name, encoding=text.encoding, text_columns=["text"])
    return Table(read_as, rows, has_fixed_roles=True)


def _cues(text: Text) -> Iterator[tuple[int, re.Match[str], str]]:
    """A cue runs from its times to an empty line. Cue numbers, notes and styles lie outside."""
    start, times, lines, n_chars = 0, None, list[str](), 0
    for number, line in enumerate(chain(text.lines(), [""]), 1):
        found = _TIMES.match(line.strip())
        if found or not line.strip("\r\n"):
            if found and lines and lines[-1].isdigit():  # no empty line came before its number
                lines.pop()
            if times and lines:
                yield start, times, " ".join(lines)
            start, times, lines, n_chars = number, found, [], 0
        elif times and not line.isspace():
            lines.append(line.strip())
            if (n_chars := n_chars + len(line)) > text.limits.max_row_chars:
                raise text.limits.exceeded("max_row_chars", f"The cue at {text.place(start)}")


def _turn(line: str) -> re.Match[str] | None:
    return next(filter(None, (turn.match(line.strip()[:200]) for turn in _TURNS)), None)


def _plain(cue: str) -> str:
    return unescaped(_STYLING.sub("", cue)).strip()
