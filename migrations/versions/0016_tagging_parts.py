"""Tags are stored by version and corpus, and a batch only names the two.

A batch of a superseded version stays with that version, so that its tags do not change.
"""

from io import BytesIO
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op
from numpy.typing import NDArray

revision = "0016"
down_revision = "0015"

_PART_ROWS = 10_000
_COLUMNS = "model_id, corpus_id, first_serial, last_serial, n_rows, data"
_BATCHES = """
    SELECT batches.id, batches.model_id, batches.corpus_id, models.corpus_id FROM batches
    JOIN models ON models.id = batches.model_id
    JOIN corpora ON corpora.id = batches.corpus_id
    JOIN job_queue ON job_queue.id = batches.job_id AND job_queue.status = 'succeeded'
    ORDER BY batches.corpus_version"""

Arrays = dict[str, NDArray[Any]]


def upgrade() -> None:
    parts = op.create_table(
        "tagging_parts",
        sa.Column("model_id", sa.Text(), nullable=False),
        sa.Column("corpus_id", sa.Text(), nullable=False),
        sa.Column("first_serial", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("last_serial", sa.Integer(), nullable=False),
        sa.Column("n_rows", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["model_id"], ["models.id"], name=op.f("fk_tagging_parts_model_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["corpus_id"], ["corpora.id"], op.f("fk_tagging_parts_corpus_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint(
            "model_id", "corpus_id", "first_serial", name=op.f("pk_tagging_parts")
        ),
    )
    op.create_index(op.f("ix_tagging_parts_corpus_id"), "tagging_parts", ["corpus_id"])
    op.execute(f"INSERT INTO tagging_parts ({_COLUMNS}) SELECT {_COLUMNS} FROM appended_parts")
    op.drop_table("appended_parts")
    for batch_id, model_id, corpus_id, own_id in op.get_bind().execute(sa.text(_BATCHES)).all():
        pair = {"model_id": model_id, "corpus_id": corpus_id}
        last = op.get_bind().scalar(sa.select(sa.func.max(parts.c.last_serial)).filter_by(**pair))
        if last is None:
            own = _assignments(model_id) if corpus_id == own_id else {}
            last = int(own["serials"].max()) if own else -1
        if table := _assignments(batch_id):
            order = table["serials"].argsort()
            order = order[table["serials"][order] > last]
            for start in range(0, len(order), _PART_ROWS):
                part = _part(table, order[start : start + _PART_ROWS])
                op.get_bind().execute(parts.insert(), pair | part)

    # Quotes are chosen when they are asked for, and the worker queues its taggings again.
    op.execute(
        "DELETE FROM blob_chunks WHERE name = 'overview' "
        "OR (name = 'assignments' AND owner_id IN (SELECT id FROM batches))"
    )
    op.execute("DELETE FROM job_queue WHERE kind = 'tagging' AND status IN ('queued', 'running')")
    op.add_column("batches", sa.Column("follows_edits", sa.Boolean()))
    current = "SELECT id FROM models WHERE NOT superseded"
    op.execute(f"UPDATE batches SET follows_edits = model_id IN ({current})")
    with op.batch_alter_table("batches") as batches:
        batches.alter_column("follows_edits", existing_type=sa.Boolean(), nullable=False)


def _assignments(owner_id: str) -> Arrays:
    query = "SELECT data FROM blob_chunks WHERE owner_id = :id AND name = 'assignments'"
    data = b"".join(op.get_bind().scalars(sa.text(f"{query} ORDER BY number"), {"id": owner_id}))
    return dict(np.load(BytesIO(data), allow_pickle=False)) if data else {}


def _part(table: Arrays, rows: NDArray[np.intp]) -> dict[str, Any]:
    """A row has `sizes` entries of `topics` and `probabilities`, and one of each other array."""
    sizes, serials = table["sizes"][rows], table["serials"][rows].tolist()
    shifts = np.cumsum(table["sizes"])[rows] - np.cumsum(sizes)
    entries = np.arange(sizes.sum()) + np.repeat(shifts, sizes)
    taken = {k: v[entries if k in ("topics", "probabilities") else rows] for k, v in table.items()}
    np.savez(buffer := BytesIO(), allow_pickle=False, **taken)
    ends = {"first_serial": serials[0], "last_serial": serials[-1]}
    return ends | {"n_rows": len(serials), "data": buffer.getvalue()}
