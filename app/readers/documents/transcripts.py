"""Plain transcripts: each turn is a document, with its speaker."""

import re
from collections.abc import Iterator
from itertools import chain

from app.readers.context import Notes, ReadContext, Row, Table
from app.readers.decoding import Text
from app.readers.options import ReadAs

_START, _SPEAKER = r"(?P<start>\d\d?:\d\d(?::\d\d)?)", r"(?P<speaker>[^\W\d][^:\]\t]{0,60}?)"
# Zoom's captions; its chat, with or without the addressee; and Teams's or Otter's text.
_TURNS = [
    re.compile(rf"\[{_SPEAKER}\] {_START}$"),
    re.compile(rf"(?:[\d-]{{10}} )?{_START}\s+From\s+{_SPEAKER}(?:\s+[Tt]o\s[^:]{{1,80}})? ?:"),
    re.compile(rf"{_SPEAKER} {{2,}}{_START}$"),
]


def is_transcript(lines: list[str]) -> bool:
    return sum(bool(_turn(line)) for line in lines) > 1 and bool(_turn(lines[0]))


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


def _turn(line: str) -> re.Match[str] | None:
    return next(filter(None, (turn.match(line.strip()[:200]) for turn in _TURNS)), None)
