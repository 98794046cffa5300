"""A zip that is sent as it is written, and the formats of the tables in it."""

import io
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any

from app.http.delimited import csv_chunks
from app.http.download import CHUNK_BYTES, Chunks

Member = tuple[str, Iterable[bytes]]

_QUICKEST = 1  # digits hardly pack better at a higher level, which takes several times as long


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self.held = bytearray()

    def write(self, data: Any) -> int:
        self.held += data
        return len(data)

    def take(self) -> bytes:
        taken, self.held = self.held, bytearray()
        return bytes(taken)


def zipped(members: Iterable[Member]) -> Chunks:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=_QUICKEST) as archive:
        for name, pieces in members:
            with archive.open(name, "w", force_zip64=True) as member:
                for piece in pieces:
                    member.write(piece)
                    if len(pipe.held) >= CHUNK_BYTES:
                        yield pipe.take()
    yield pipe.take()


def started(chunks: Chunks) -> Chunks:
    """With the first one made now, while a failure can still be answered as a problem."""
    first = next(chunks)

    def every() -> Chunks:
        with closing(chunks):
            yield first
            yield from chunks

    return every()


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Chunks:
    """CSV in which no cell is a formula, and from which the loaders get each text back exactly.

    They take one apostrophe off any cell, so a text that starts with one gets a second.
    """
    escaped = (
        [f"'{cell}" if isinstance(cell, str) and cell.startswith("'") else cell for cell in row]
        for part in ([header], rows)
        for row in part
    )
    return csv_chunks(escaped, bom=False)


def matrix_header(field: str, n_rows: int, n_columns: int, n_entries: int) -> bytes:
    """Of a sparse Matrix Market file, whose rows and columns count from 1."""
    kind = f"%%MatrixMarket matrix coordinate {field} general"
    return f"{kind}\n{n_rows} {n_columns} {n_entries}\n".encode()
