"""Zip files, and the XML parts of Office files (which are zips), read within the limits."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any, NoReturn, cast
from xml.parsers import expat
from zipfile import ZipFile

from app.core.errors import quoted
from app.core.limits import Limits
from app.readers.context import ReadContext, unreadable
from app.readers.source import Source

ZIP_MAGICS = (b"PK\x03\x04", b"PK\x05\x06")
_DIRECTORY_ENTRY = b"PK\x01\x02"
_MAX_BYTES_PER_ENTRY = 512
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
# zipfile inflates the other methods without a bound on each step.
_SAFE_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)

# A tag's local name, its attributes or None if it closes, and the text since the tag before it.
Event = tuple[str, dict[str, str] | None, str]

_CHUNK_BYTES = 2**16
_MAX_DEPTH = 100


@contextmanager
def open_zip(source: Source, limits: Limits) -> Iterator[zipfile.ZipFile]:
    """Open a zip. Damage that the block meets while it reads members is refused too."""
    with source.seekable() as stream, refusing_damage(source):
        guard = _DirectoryGuard(stream, source, limits)
        with _CheckedZipFile(cast(IO[bytes], guard)) as archive:
            guard.is_armed, archive.label = False, source.label
            yield archive


@contextmanager
def refusing_damage(source: Source) -> Iterator[None]:
    try:
        yield
    except _DAMAGE:
        detail = f"{source.label} is truncated or damaged. Save it and send it again."
        raise unreadable(detail) from None


def unpacked_size(archive: zipfile.ZipFile) -> int:
    # Sizes may lie, but zipfile never gives more of a member than it declares.
    return sum(member.file_size for member in archive.infolist())


def members(archive: zipfile.ZipFile, source: Source, context: ReadContext) -> list[Source]:
    context.unpack(unpacked_size(archive), source.label)
    return [
        Source(_name(member), member.file_size, partial(archive.open, member), "zip", source.name)
        for member in archive.infolist()
        if not _name(member).endswith("/")
    ]


def check_members(archive: zipfile.ZipFile) -> None:
    """Refuse unsafe members, before a library opens the zip by itself."""
    for member in archive.infolist():
        archive.open(member).close()


def _name(member: zipfile.ZipInfo) -> str:
    name = member.filename.replace("\\", "/")
    if member.flag_bits & _UTF8_NAME:
        return name
    try:  # macOS and Info-ZIP write UTF-8 without saying so
        return name.encode("cp437").decode()
    except UnicodeError:
        return name


class _CheckedZipFile(zipfile.ZipFile):
    """Refuses a member only when it is opened, so that the others can still be read."""

    label = ""

    def open(self, name: str | zipfile.ZipInfo, *args: Any, **kwargs: Any) -> IO[bytes]:
        member = self.getinfo(name) if isinstance(name, str) else name
        what = f"{quoted(member.filename)} in {self.label}"
        if member.flag_bits & _ENCRYPTED:
            raise unreadable(f"{what} has a password. Zip the files without one.")
        if member.compress_type not in _SAFE_METHODS:
            raise unreadable(f"{what} is packed by an unusual method. Zip it with Deflate.")
        return super().open(member, *args, **kwargs)


class _DirectoryGuard:
    """Counts a zip's entries as zipfile reads its directory, before it makes an object of each."""

    def __init__(self, stream: IO[bytes], source: Source, limits: Limits) -> None:
        self._stream, self._source, self._limits = stream, source, limits
        self.is_armed = True

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._stream.seek(offset, whence)
        except (ValueError, OverflowError, OSError):
            raise zipfile.BadZipFile("it points outside itself") from None

    def read(self, size: int = -1) -> bytes:
        if not self.is_armed or size < 0:
            return self._stream.read(size)
        most = self._limits.max_archive_files
        if size <= most * _MAX_BYTES_PER_ENTRY + 2**16:
            data = self._stream.read(size)
            if data.count(_DIRECTORY_ENTRY) <= most:
                return data
        raise self._limits.exceeded(
            "max_archive_files", f"The number of files in {self._source.label}"
        )


def xml_events(archive: ZipFile, part: str, label: str, limits: Limits) -> Iterator[Event]:
    """Yield the events of one XML part, in bounded memory."""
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
            limits.check("max_row_chars", n_quiet_bytes, f"A cell of {label}")
            if depth > _MAX_DEPTH:
                refuse("is nested too deeply")
            yield from events
            events.clear()
            if not chunk:
                return
