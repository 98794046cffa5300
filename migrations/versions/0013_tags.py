"""Models get format 5."""

import zipfile
import zlib
from contextlib import suppress
from io import BytesIO

import sqlalchemy as sa
from alembic import op

from app.models.upgrade import to_format_5

revision = "0013"
down_revision = "0012"

_CHUNK_BYTES = 4 * 2**20
_MODELS = sa.table("models", *map(sa.column, ("id", "format_version", "stored_bytes")))
_CHUNKS = sa.table(
    "blob_chunks", *map(sa.column, ("owner_id", "name", "number", "is_last", "written_at", "data"))
)
# A damaged file could not be served before either, and must not stop the rest.
_DAMAGED = zipfile.BadZipFile, zlib.error, EOFError, ValueError


def upgrade() -> None:
    connection = op.get_bind()
    for model_id in connection.scalars(sa.select(_MODELS.c.id).filter_by(format_version=4)).all():
        with suppress(*_DAMAGED):
            _upgrade_file(connection, model_id)


def _upgrade_file(connection: sa.Connection, model_id: str) -> None:
    with zipfile.ZipFile(BytesIO(_read(connection, model_id, "model"))) as old:
        members = to_format_5({name: old.read(name) for name in old.namelist()})
    with zipfile.ZipFile(buffer := BytesIO(), "w") as new:
        for name in sorted(members):
            # The fastest level, since every other writer waits for this.
            new.writestr(zipfile.ZipInfo(name), members[name], zipfile.ZIP_DEFLATED, 1)
    _replace(connection, model_id, "model", data := buffer.getvalue())
    row = sa.update(_MODELS).filter_by(id=model_id)
    connection.execute(row.values(format_version=5, stored_bytes=len(data)))


def _read(connection: sa.Connection, owner_id: str, name: str) -> bytes:
    chunks = sa.select(_CHUNKS.c.data).filter_by(owner_id=owner_id, name=name).order_by("number")
    return b"".join(connection.scalars(chunks))


def _replace(connection: sa.Connection, owner_id: str, name: str, data: bytes) -> None:
    blob = {"owner_id": owner_id, "name": name}
    written_at = connection.scalar(sa.select(_CHUNKS.c.written_at).filter_by(**blob))
    connection.execute(sa.delete(_CHUNKS).filter_by(**blob))
    for number, start in enumerate(range(0, len(data), _CHUNK_BYTES)):
        stop = start + _CHUNK_BYTES
        chunk = {"number": number, "is_last": stop >= len(data), "data": data[start:stop]}
        connection.execute(sa.insert(_CHUNKS), blob | chunk | {"written_at": written_at})
