"""Large values in chunks: both databases cap a value near 1 GB, and transactions must be short.

A blob is not written atomically. Its owner stays hidden until the blob is whole.
"""

from collections.abc import Iterator
from functools import partial
from io import BytesIO
from itertools import chain, count
from typing import IO, Any

import numpy as np
from more_itertools import mark_ends
from numpy.typing import NDArray
from sqlalchemy import delete, select
from sqlalchemy.orm import Mapped, mapped_column

from app.core.storage.columns import Base, DatabaseClock
from app.core.storage.database import Database, Write

CHUNK_BYTES = 4 * 2**20


class BlobChunk(Base):
    __tablename__ = "blob_chunks"

    owner_id: Mapped[str] = mapped_column(primary_key=True)  # a model, batch, job or encoder
    name: Mapped[str] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    is_last: Mapped[bool]
    written_at: Mapped[float] = mapped_column(default=DatabaseClock())
    data: Mapped[bytes]


class MissingBlob(LookupError):
    """The blob was never completed, or its owner has been deleted."""


def write_blob(write: Write, owner_id: str, name: str, source: IO[bytes]) -> None:
    """Store the rest of `source`, in place of any blob of that name."""
    delete_blobs(write, owner_id, name)
    read = partial(source.read, CHUNK_BYTES)
    chunks = chain([read()], iter(read, b""))  # an empty blob has one too
    for number, (_, is_last, data) in enumerate(mark_ends(chunks)):
        chunk = BlobChunk(owner_id=owner_id, name=name, number=number, is_last=is_last, data=data)
        with write() as session:
            session.add(chunk)


def read_chunks(db: Database, owner_id: str, name: str) -> Iterator[bytes]:
    for number in count():
        with db.read() as session:
            chunk = session.get(BlobChunk, (owner_id, name, number))
        if chunk is None:
            raise MissingBlob(f"{name} of {owner_id}")
        yield chunk.data
        if chunk.is_last:
            return


def read_blob(db: Database, owner_id: str, name: str) -> bytes:
    """Read it in one statement, so that a blob being replaced is never half old and half new."""
    query = select(BlobChunk.data, BlobChunk.is_last).filter_by(owner_id=owner_id, name=name)
    with db.read() as session:
        chunks = session.execute(query.add_columns(BlobChunk.number).order_by("number")).all()
    if not chunks or not chunks[-1].is_last or chunks[-1].number != len(chunks) - 1:
        raise MissingBlob(f"{name} of {owner_id}")
    return b"".join(chunk.data for chunk in chunks)


def delete_blobs(write: Write, owner_id: str, name: str | None = None) -> None:
    """Delete one of an owner's blobs, or all of them, a chunk at a time."""
    chosen = [BlobChunk.owner_id == owner_id, *([BlobChunk.name == name] if name else [])]
    with write() as session:
        chunks = session.execute(select(BlobChunk.name, BlobChunk.number).where(*chosen)).all()
    for chunk_name, number in chunks:
        with write() as session:
            session.execute(
                delete(BlobChunk).filter_by(owner_id=owner_id, name=chunk_name, number=number)
            )


def write_arrays(write: Write, owner_id: str, name: str, arrays: dict[str, NDArray[Any]]) -> None:
    buffer = BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    buffer.seek(0)
    write_blob(write, owner_id, name, buffer)


def read_arrays(db: Database, owner_id: str, name: str) -> dict[str, NDArray[Any]]:
    with np.load(BytesIO(read_blob(db, owner_id, name)), allow_pickle=False) as arrays:
        return dict(arrays)
