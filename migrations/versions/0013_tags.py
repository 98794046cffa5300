"""Models get format 5, and taggings store their tags, which were worked out from the mixes before.

A row keeps its one tag. That has the whole text for its span, and no tone.
A decision says whether it made its tag the text's only one, as all did until now.
"""

import json
import re
import zipfile
import zlib
from contextlib import suppress
from functools import lru_cache, partial
from io import BytesIO
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op
from numpy.typing import NDArray

from app.models.upgrade import settings_of_format_5, to_format_5

revision = "0013"
down_revision = "0012"

_CHUNK_BYTES = 4 * 2**20
_MODELS = sa.table(
    "models", *map(sa.column, ("id", "corpus_id", "settings", "format_version", "stored_bytes"))
)
_CHUNKS = sa.table(
    "blob_chunks", *map(sa.column, ("owner_id", "name", "number", "is_last", "written_at", "data"))
)
_PARTS = sa.table(
    "tagging_parts", *map(sa.column, ("model_id", "corpus_id", "first_serial", "data"))
)
_ROWS = sa.table("documents", *map(sa.column, ("corpus_id", "serial", "tokens", "text")))
_SURE, _LOW_FIT = 0.5, 0.05
# A damaged file could not be served before either, and must not stop the rest.
_DAMAGED = zipfile.BadZipFile, zlib.error, EOFError, ValueError


def upgrade() -> None:
    op.add_column(
        "decisions", sa.Column("is_only", sa.Boolean(), nullable=False, server_default=sa.true())
    )
    with op.batch_alter_table("decisions") as decisions:
        decisions.alter_column("is_only", existing_type=sa.Boolean(), server_default=None)

    connection = op.get_bind()
    # The versions of a model come one after another, so a corpus is seldom measured twice.
    lengths = lru_cache(8)(partial(_lengths, connection))
    for model in connection.execute(sa.select(_MODELS).order_by("corpus_id", "id")).all():
        settings = json.dumps(settings_of_format_5(json.loads(model.settings)))
        connection.execute(sa.update(_MODELS).filter_by(id=model.id).values(settings=settings))
        assigned = _assigned(connection, model.id)
        with suppress(*_DAMAGED):
            if data := _read(connection, model.id, "assignments"):
                data = _with_tags(data, assigned, lengths(model.corpus_id))
                _replace(connection, model.id, "assignments", data)
        keys = sa.select(_PARTS.c.corpus_id, _PARTS.c.first_serial).filter_by(model_id=model.id)
        for corpus_id, first_serial in connection.execute(keys.order_by("corpus_id")).all():
            key = {"model_id": model.id, "corpus_id": corpus_id, "first_serial": first_serial}
            with suppress(*_DAMAGED):
                data = connection.scalars(sa.select(_PARTS.c.data).filter_by(**key)).one()
                data = _with_tags(data, assigned, lengths(corpus_id))
                connection.execute(sa.update(_PARTS).filter_by(**key).values(data=data))
        if model.format_version == 4:
            with suppress(*_DAMAGED):
                _upgrade_file(connection, model.id)


def _assigned(connection: sa.Connection, model_id: str) -> NDArray[np.uint64]:
    """The digests of the texts that a person gave a topic."""
    data = b""
    with (
        suppress(KeyError, *_DAMAGED),
        zipfile.ZipFile(BytesIO(_read(connection, model_id, "model"))) as file,
    ):
        data = file.read("assigned_digests.bin")
    return np.frombuffer(data, "<u8")


def _lengths(connection: sa.Connection, corpus_id: str | None) -> NDArray[np.int32]:
    """In code points, by serial. The last entry stands for the rows that are gone."""
    text = _ROWS.c.text
    escaped = sa.case((text.contains("\x01"), text))
    query = sa.select(_ROWS.c.serial, sa.func.length(text), escaped, _ROWS.c.tokens)
    query = query.where(_ROWS.c.corpus_id == corpus_id).execution_options(yield_per=1000)
    found = {}
    for serial, length, whole, tokens in connection.execute(query):
        if tokens is not None:
            found[serial] = len(" ".join(json.loads(_unescaped(tokens))))
        else:
            found[serial] = length if whole is None else len(_unescaped(whole))
    lengths = np.zeros(max(found, default=-1) + 2, np.int32)
    lengths[list(found)] = list(found.values())
    return lengths


def _unescaped(text: str) -> str:
    return re.sub("\x01([0-9a-f]{4})", lambda match: chr(int(match[1], 16)), text)


def _with_tags(data: bytes, assigned: NDArray[np.uint64], lengths: NDArray[np.int32]) -> bytes:
    table: dict[str, Any] = dict(np.load(BytesIO(data), allow_pickle=False))
    rows = np.flatnonzero(table["sizes"])
    first = (np.cumsum(table["sizes"], dtype=np.int64) - table["sizes"])[rows]
    probabilities, no_tones = table["probabilities"][first], np.zeros(len(rows), np.uint8)
    table |= {
        "tag_rows": rows,
        "tag_topics": table["topics"][first],
        "tag_probabilities": probabilities,
        "tag_unsure": (probabilities < _SURE) | (table["fit"][rows] < _LOW_FIT),
        "tag_by_person": np.isin(table["digests"][rows], assigned),
        "tag_sentiments": no_tones,
        "tag_evidence": table.pop("evidence")[rows],
        "tag_n_spans": np.ones(len(rows), np.int32),
        "tag_span_starts": np.zeros(len(rows), np.int32),
        "tag_span_ends": lengths.take(table["serials"][rows], mode="clip"),
        "tag_span_sentiments": no_tones,
    }
    np.savez(buffer := BytesIO(), allow_pickle=False, **table)
    return buffer.getvalue()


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
