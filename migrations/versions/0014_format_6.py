"""Models get format 6."""

import zipfile
import zlib
from contextlib import suppress
from io import BytesIO

import sqlalchemy as sa
from alembic import op

from app.models.upgrade import to_format_6

revision = "0014"
down_revision = "0013"

_CHUNK_BYTES = 4 * 2**20
_MODELS = sa.table("models", *map(sa.column, ("id", "format_version", "stored_bytes")))
_CHUNKS = sa.table(
    "blob_chunks", *map(sa.column, ("owner_id", "name", "number", "is_last", "written_at", "data"))
)


def upgrade() -> None:
    connection = op.get_bind()
    for model_id in connection.scalars(sa.select(_MODELS.c.id).filter_by(format_version=5)).all():
        # A damaged file could not be served before either, and must not stop the rest.
        with suppress(zipfile.BadZipFile, zlib.error, EOFError, ValueError):
            _upgrade_file(connection, model_id)


def _upgrade_file(connection: sa.Connection, model_id: str) -> None:
    blob = {"owner_id": model_id, "name": "model"}
    chunks = connection.execute(sa.select(_CHUNKS).filter_by(**blob).order_by("number")).all()
    with zipfile.ZipFile(BytesIO(b"".join(chunk.data for chunk in chunks))) as old:
        members = to_format_6({name: old.read(name) for name in old.namelist()})
    with zipfile.ZipFile(buffer := BytesIO(), "w") as new:
        for name in sorted(members):
            # The fastest level, since every other writer waits for this.
            new.writestr(zipfile.ZipInfo(name), members[name], zipfile.ZIP_DEFLATED, 1)
    data = buffer.getvalue()
    connection.execute(sa.delete(_CHUNKS).filter_by(**blob))
    for number, start in enumerate(range(0, len(data), _CHUNK_BYTES)):
        stop = start + _CHUNK_BYTES
        chunk = {"number": number, "is_last": stop >= len(data), "data": data[start:stop]}
        connection.execute(sa.insert(_CHUNKS), blob | chunk | {"written_at": chunks[0].written_at})
    row = sa.update(_MODELS).filter_by(id=model_id)
    connection.execute(row.values(format_version=6, stored_bytes=len(data)))
