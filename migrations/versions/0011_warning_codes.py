"""Stored warnings get the details that hold their codes. Their sentences stay as they are."""

import json
import re
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from alembic import op

from app.models.upgrade import warning_detail

revision = "0011"
down_revision = "0010"

_ESCAPED = re.compile("\x01([0-9a-f]{4})")  # how a lone surrogate is stored


def upgrade() -> None:
    _change("corpora", "warnings", _details)
    _change("models", "summary", _with_details)
    _change("searches", "result", _with_details)
    _change("job_queue", "payload", lambda old: old | {"warnings": _details(old["warnings"])})


def _details(sentences: list[str]) -> list[dict[str, Any]]:
    return [warning_detail(sentence) for sentence in sentences]


def _with_details(old: dict[str, Any]) -> dict[str, Any]:
    points = {"points": [*map(_with_details, old["points"])]} if "points" in old else {}
    return old | points | {"warning_details": _details(old.get("warnings", []))}


def _change(name: str, column: str, change: Callable[[Any], Any]) -> None:
    connection, table = op.get_bind(), sa.table(name, *map(sa.column, ("id", "kind", column)))
    rows = sa.select(table.c.id, table.c[column])
    if name == "job_queue":
        rows = rows.where(table.c.kind == "batch", table.c.payload.contains('"warnings"'))
    for row_id, text in connection.execute(rows).all():
        if old := json.loads(_ESCAPED.sub(lambda match: chr(int(match[1], 16)), text)):
            new = json.dumps(change(old))
            connection.execute(sa.update(table).filter_by(id=row_id).values({column: new}))
