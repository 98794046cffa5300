"""Every stored model gets format 4, so that the service reads no other."""

import json
import zipfile
import zlib
from contextlib import suppress
from io import BytesIO

import sqlalchemy as sa
from alembic import op

from app.models.upgrade import complete_settings, to_format_4

revision = "0014"
down_revision = "0013"

_CHUNK_BYTES = 4 * 2**20
_MODELS = sa.table("models", *map(sa.column, ("id", "settings", "format_version", "stored_bytes")))
_CHUNKS = sa.table(
    "blob_chunks", *map(sa.column, ("owner_id", "name", "number", "is_last", "written_at", "data"))
)


def upgrade() -> None:
    connection = op.get_bind()
    for model in connection.execute(sa.select(_MODELS)).all():
        update = sa.update(_MODELS).filter_by(id=model.id)
        settings = complete_settings(json.loads(model.settings))
        connection.execute(update.values(settings=json.dumps(settings)))
        if model.format_version in (1, 2, 3):  # It is null until a training has stored its file.
            # A damaged file could not be served before either, and must not stop the service.
            with suppress(zipfile.BadZipFile, zlib.error, EOFError, ValueError):
                n_bytes = _upgrade_file(connection, model.id)
                connection.execute(update.values(format_version=4, stored_bytes=n_bytes))


def _upgrade_file(connection: sa.Connection, model_id: str) -> int:
    blob = {"owner_id": model_id, "name": "model"}
    chunks = connection.execute(sa.select(_CHUNKS).filter_by(**blob).order_by("number")).all()
    with zipfile.ZipFile(BytesIO(b"".join(chunk.data for chunk in chunks))) as old:
        members = to_format_4({name: old.read(name) for name in old.namelist()})
    with zipfile.ZipFile(buffer := BytesIO(), "w") as new:
        for name, content in members.items():
            # The fastest level, since every other writer waits for this.
            new.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    data = buffer.getvalue()
    connection.execute(sa.delete(_CHUNKS).filter_by(**blob))
    for number, start in enumerate(range(0, len(data), _CHUNK_BYTES)):
        stop = start + _CHUNK_BYTES
        chunk = {"number": number, "is_last": stop >= len(data), "data": data[start:stop]}
        connection.execute(sa.insert(_CHUNKS), blob | chunk | {"written_at": chunks[0].written_at})
    return len(data)
