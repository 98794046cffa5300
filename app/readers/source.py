"""A named run of bytes that can be read more than once, and gzip around one."""

import gzip
import io
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO, Any, Self, cast

from app.core.errors import quoted
from app.readers.context import ReadContext, unreadable

CHUNK_BYTES = 2**18
GZIP_MAGIC = b"\x1f\x8b"
_BOMB_BYTES = 2**26
_BOMB_RATIO = 500  # text packs about 3 to 1, and Deflate at most 1,032 to 1


@dataclass(frozen=True)
class Source:
    name: str
    size: int
    open: Callable[[], IO[bytes]]
    compression: str | None = None
    archive: str = ""  # the name of the zip that it came from

    @classmethod
    def of_bytes(cls, name: str, data: bytes) -> Self:
        return cls(name, len(data), lambda: io.BytesIO(data))

    @classmethod
    def of_range(cls, name: str, file: IO[bytes], start: int, size: int) -> Self:
        """Make a source of a part of `file`. Many may share the file, but only in one thread."""
        return cls(name, size, lambda: io.BufferedReader(_Range(file, start, size), 2**16))

    @property
    def label(self) -> str:
        return quoted(self.name, 200)

    @property
    def extension(self) -> str:
        return extension_of(self.name)

    def head(self, n_bytes: int) -> bytes:
        with self.open() as stream:
            return stream.read(n_bytes)

    def chunks(self, size: int = CHUNK_BYTES) -> Iterator[bytes]:
        with self.open() as stream:
            while chunk := stream.read(size):
                yield chunk

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """Open it for a format that jumps about. A compressed stream is first copied to disk."""
        with self.open() as stream:
            if self.compression is None:
                yield stream
                return
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(stream, copy, CHUNK_BYTES)
                copy.seek(0)
                yield copy


def extension_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower().removeprefix(".")


def without_gzip(source: Source, context: ReadContext) -> Source:
    """Return what a gzip file holds, checked to its end. Any other file is returned as it is."""
    if source.head(2) != GZIP_MAGIC:
        return source

    def open_unpacked() -> IO[bytes]:
        return cast(IO[bytes], _OwningGzipFile(source.open()))

    try:
        size = _unpacked_size(source, context)
    except EOFError:
        raise unreadable(f"The gzip file {source.label} is truncated. Send it again.") from None
    except (gzip.BadGzipFile, zlib.error):
        raise unreadable(f"The gzip file {source.label} is damaged. Pack it again.") from None
    name = source.name.rpartition(".")[0] if source.extension in ("gz", "gzip") else source.name
    return Source(name, size, open_unpacked, "gzip", source.archive)


def _unpacked_size(source: Source, context: ReadContext) -> int:
    size = 0
    with source.open() as packed, gzip.GzipFile(fileobj=packed, mode="rb") as stream:
        while chunk := stream.read(CHUNK_BYTES):
            context.unpack(len(chunk), source.label)
            size += len(chunk)
            # gzip does not state its size, and unpacking a bomb up to the limit takes seconds.
            ratio = size // packed.tell()
            is_bomb = size > _BOMB_BYTES and ratio > _BOMB_RATIO
            if is_bomb and ratio * source.size > context.limits.max_unpacked_bytes:
                what = f"At {ratio:,} to 1, the unpacked size of {source.label}"
                raise context.limits.exceeded("max_unpacked_bytes", what)
    return size


class _OwningGzipFile(gzip.GzipFile):
    def __init__(self, packed: IO[bytes]) -> None:
        super().__init__(fileobj=packed, mode="rb")
        self._packed = packed

    def close(self) -> None:
        super().close()
        self._packed.close()


class _Range(io.RawIOBase):
    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        self._file, self._start, self._size = file, start, size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        self._position = max(position, 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        self._file.seek(self._start + self._position)
        data = self._file.read(min(len(buffer), self._size - self._position))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
