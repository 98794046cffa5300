"""The XML parts of an Office file as a stream of events, in bounded memory."""

from collections.abc import Iterator
from typing import NoReturn
from xml.parsers import expat
from zipfile import ZipFile

from app.core.errors import quoted
from app.core.limits import Limits
from app.readers.context import unreadable

# A tag's local name, its attributes or None if it closes, and the text since the tag before it.
Event = tuple[str, dict[str, str] | None, str]

_CHUNK_BYTES = 2**16
_MAX_DEPTH = 100


def xml_events(archive: ZipFile, part: str, label: str, limits: Limits) -> Iterator[Event]:
    events: list[Event] = []
    pieces: list[str] = []
    depth = n_quiet_bytes = 0

    def refuse(cause: object) -> NoReturn:
        raise unreadable(f"{label} is damaged: {quoted(part)} {cause}. Save it again.") from None

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        events.append((tag.rpartition(":")[2], attributes, "".join(pieces)))
        pieces.clear()

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        events.append((tag.rpartition(":")[2], None, "".join(pieces)))
        pieces.clear()

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = pieces.append
    parser.StartDoctypeDeclHandler = lambda *_: refuse("declares entities")
    if part not in archive.NameToInfo:
        refuse("is missing")
    with archive.open(part) as stream:
        while True:
            # Expat parses an unfinished tag again with each chunk, so the chunks grow with it.
            chunk = stream.read(max(_CHUNK_BYTES, min(n_quiet_bytes, 2**22)))
            try:
                parser.Parse(chunk, not chunk)
            except (expat.ExpatError, LookupError, ValueError):
                refuse("is not XML")
            n_quiet_bytes = 0 if events else n_quiet_bytes + len(chunk)
            if n_quiet_bytes > limits.max_row_chars:
                raise limits.exceeded("max_row_chars", f"A cell of {label}")
            if depth > _MAX_DEPTH:
                refuse("is nested too deeply")
            yield from events
            events.clear()
            if not chunk:
                return
