"""Tags are stored by version and corpus, and a batch only names the two.

A batch of a superseded version stays with that version, so that its tags do not change.
"""

from io import BytesIO
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op
from numpy.typing import NDArray

revision = "0010"
down_revision = "0009"

_PART_ROWS = 10_000
_COLUMNS = "model_id corpus_id first_serial last_serial n_rows data"
_BATCHES = """
    SELECT batches.id, batches.model_id, batches.corpus_id, models.corpus_id FROM batches
    JOIN models ON models.id = batches.model_id
    JOIN corpora ON corpora.id = batches.corpus_id
    JOIN job_queue ON job_queue.id = batches.job_id AND job_queue.status = 'succeeded'
    ORDER BY batches.corpus_version"""

Arrays = dict[str, NDArray[Any]]


def upgrade() -> None:
    parts = sa.table("tagging_parts", *map(sa.column, _COLUMNS.split()))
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

    # Quotes are chosen when they are asked for.
    op.execute(
        "DELETE FROM blob_chunks WHERE name = 'overview' "
        "OR (name = 'assignments' AND owner_id IN (SELECT id FROM batches))"
    )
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
