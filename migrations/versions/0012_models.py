"""Models get format 4. Each lineage gets a codebook and decisions, which each version had before.

Where versions differ, the current one's name or theme is kept, or else the newest one's.
"""

import json
import struct
import zipfile
import zlib
from collections import defaultdict
from io import BytesIO
from typing import Any

import sqlalchemy as sa
from alembic import op

from app.models.upgrade import Json, Members, complete_settings, to_format_4

revision = "0012"
down_revision = "0011"

_CHUNK_BYTES = 4 * 2**20
_MODELS = sa.table(
    "models",
    *map(sa.column, ("id", "workspace", "parent_model_id", "first_model_id", "superseded")),
    *map(sa.column, ("topic_labels", "revision", "settings", "format_version", "stored_bytes")),
    sa.column("created_at", sa.DateTime(timezone=True)),
)
_CHUNKS = sa.table(
    "blob_chunks", *map(sa.column, ("owner_id", "name", "number", "is_last", "written_at", "data"))
)
_JOBS = sa.table("job_queue", *map(sa.column, ("id", "kind", "resource_id", "model_id", "payload")))


def upgrade() -> None:
    connection, tables = op.get_bind(), sa.MetaData()
    lineages, topics, decisions = (
        sa.Table(name, tables, autoload_with=connection)
        for name in ("lineages", "topics", "decisions")
    )
    by_lineage = defaultdict[str, list[Any]](list)
    for model in connection.execute(sa.select(_MODELS).order_by("id")):
        by_lineage[model.first_model_id or model.id].append(model)
    for lineage_id, versions in by_lineage.items():
        current = max(versions, key=lambda version: (not version.superseded, version.id))
        lineage = _Lineage(lineage_id)
        for version in versions:
            own = json.dumps(lineage.add(version, _upgrade_model(connection, version)))
            row = sa.update(_MODELS).filter_by(id=version.id)
            connection.execute(row.values(first_model_id=lineage_id, topic_labels=own))
        state = {"current_model_id": current.id, "codebook_revision": 0, "n_rewrites": 0}
        state |= {"id": lineage_id, "next_topic_id": len(lineage.ids)}
        op.bulk_insert(lineages, [state | {"workspace": current.workspace}])
        op.bulk_insert(topics, lineage.topics(current.id))
        op.bulk_insert(decisions, [*lineage.decisions.values()])
    _mark_edit_jobs(connection, {v.id: key for key, some in by_lineage.items() for v in some})
    with op.batch_alter_table("models") as batch:
        batch.alter_column("first_model_id", new_column_name="lineage_id", nullable=False)
        batch.alter_column("topic_labels", new_column_name="topics")
        batch.drop_column("superseded")
        batch.drop_column("revision")
    with op.batch_alter_table("models") as batch:
        batch.create_foreign_key(op.f("fk_models_lineage_id"), "lineages", ["lineage_id"], ["id"])
        batch.create_index(op.f("ix_models_lineage_id"), ["lineage_id"])


class _Lineage:
    """Takes its versions from the oldest on."""

    def __init__(self, lineage_id: str) -> None:
        self.id = lineage_id
        self.ids: dict[tuple[str | None, int], int] = {}  # by the request that added it, and number
        self.decisions: dict[tuple[str, int, int], Json] = {}
        self._entries: dict[str, list[Json]] = {}
        self._assigned: dict[str, dict[int, int]] = {}
        self._changed: set[str] = set()  # the versions whose names or flags a person changed

    def add(self, version: Any, file: Members) -> list[Json]:
        """Gives the part of the codebook that stays with the version."""
        if not file:
            return []
        if version.revision:
            self._changed.add(version.id)
        history = json.loads(file.get("history.json", "[]"))
        added_by = {s["topic"]: s["model_id"] for s in history if s["op"] == "add_topic"}
        splits = [step for step in history if step["op"] == "split"]
        added_by |= {topic: step["model_id"] for step in splits for topic in step["topics"][1:]}
        entries = self._entries[version.id] = json.loads(file["labels.json"])["topics"]
        for number, entry in enumerate(entries):
            entry["id"] = self.ids.setdefault((added_by.get(number), number), len(self.ids))
        steps = [step for step in history if step["model_id"] == version.id]
        targets = {step["topic"] for step in steps if step["op"] in ("assign", "add_topic")}
        self._add_decisions(version, file, targets)
        return [{"id": e["id"], "automatic_name": e["automatic_name"]} for e in entries]

    def _add_decisions(self, version: Any, file: Members, targets: set[int]) -> None:
        """A request decided what its version has and its parent lacks, if that is kept."""
        digests = [n for (n,) in struct.iter_unpack("<q", file.get("assigned_digests.bin", b""))]
        numbers = [n for (n,) in struct.iter_unpack("<i", file.get("assigned_topics.bin", b""))]
        parent = self._assigned.get(version.parent_model_id)
        model_id = self.id if parent is None else version.id
        self._assigned[version.id] = dict(zip(digests, numbers, strict=True))
        is_labels = file.get("assigned_is_label.bin", b"")
        for digest, number, is_label in zip(digests, numbers, is_labels, strict=True):
            before = (parent or {}).get(digest)
            if before is None or (before != number and number in targets):
                topic_id = self._entries[version.id][number]["id"]
                row = {"model_id": model_id, "digest": digest, "topic_id": topic_id}
                row |= {"is_present": True, "is_label": is_label > 0, "lineage_id": self.id}
                row |= {"created_at": version.created_at}
                self.decisions.setdefault((model_id, digest, topic_id), row)

    def topics(self, current_id: str) -> list[Json]:
        rows: dict[int, Json] = {}
        for model_id in sorted(self._entries, key=lambda each: (each == current_id, each)):
            for entry in self._entries[model_id]:
                blank = {"name": None, "named_by": "model", "theme": None, "hidden": False}
                row = rows.setdefault(
                    entry["id"], blank | {"lineage_id": self.id, "id": entry["id"]}
                )
                is_weaker = row["named_by"] == "person" and entry["named_by"] != "person"
                if entry["named_by"] != "model" and not is_weaker:
                    row |= {"name": _escaped(entry["name"]), "named_by": entry["named_by"]}
                if entry.get("theme"):
                    row["theme"] = _escaped(entry["theme"])
                # A version that nobody changed cannot have shown a hidden topic again.
                stays_hidden = row["hidden"] and model_id not in self._changed
                row["hidden"] = entry.get("hidden", False) or stays_hidden
        return [*rows.values()]


def _escaped(text: str) -> str:
    """As text columns hold it, since Postgres refuses NUL."""
    return text.replace("\x01", "\x010001").replace("\x00", "\x010000")


def _upgrade_model(connection: sa.Connection, model: Any) -> Members:
    """Stores its file in format 4, and gives that with its names. It may have no file yet."""
    row = sa.update(_MODELS).filter_by(id=model.id)
    connection.execute(
        row.values(settings=json.dumps(complete_settings(json.loads(model.settings))))
    )
    if model.format_version is None:
        return {}
    blob = {"owner_id": model.id, "name": "model"}
    chunks = connection.execute(sa.select(_CHUNKS).filter_by(**blob).order_by("number")).all()
    labels = {"labels.json": f'{{"topics":{model.topic_labels}}}'.encode()}
    try:
        with zipfile.ZipFile(BytesIO(b"".join(chunk.data for chunk in chunks))) as old:
            members = to_format_4({name: old.read(name) for name in old.namelist()} | labels)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError):
        return {}  # A damaged file could not be served before either, and must not stop the rest.
    with zipfile.ZipFile(buffer := BytesIO(), "w") as new:
        for name in sorted(members.keys() - labels.keys()):
            # The fastest level, since every other writer waits for this.
            new.writestr(zipfile.ZipInfo(name), members[name], zipfile.ZIP_DEFLATED, 1)
    data = buffer.getvalue()
    connection.execute(sa.delete(_CHUNKS).filter_by(**blob))
    for number, start in enumerate(range(0, len(data), _CHUNK_BYTES)):
        stop = start + _CHUNK_BYTES
        chunk = {"number": number, "is_last": stop >= len(data), "data": data[start:stop]}
        connection.execute(sa.insert(_CHUNKS), blob | chunk | {"written_at": chunks[0].written_at})
    connection.execute(row.values(format_version=4, stored_bytes=len(data)))
    return members


def _mark_edit_jobs(connection: sa.Connection, lineage_of: dict[str, str]) -> None:
    """An edit's job names its lineage, so that a version which is gone leads to the current one."""
    lineage_of |= {lineage_id: lineage_id for lineage_id in lineage_of.values()}
    for job in connection.execute(sa.select(_JOBS).filter_by(kind="edit").order_by("id")).all():
        if lineage_id := lineage_of.get(job.resource_id) or lineage_of.get(job.model_id):
            lineage_of[job.resource_id] = lineage_id
            payload = json.dumps({"lineage_id": lineage_id})
            connection.execute(sa.update(_JOBS).filter_by(id=job.id).values(payload=payload))
