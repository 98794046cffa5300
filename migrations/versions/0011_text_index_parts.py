"""A record of which rows are indexed, and the end of defaults that only old programs needed.

The terms of a text have changed, so the index starts empty. Workers fill it after the commit, and
drop SQLite's old tables. A search reads the rows themselves meanwhile.
"""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

_DEFAULTS = {
    "api_keys": ["workspace"],
    "jobs": ["workspace"],
    "corpora": ["workspace", "n_erased"],
    "models": ["workspace", "superseded", "file_revision"],
    "searches": ["workspace"],
    "batches": ["workspace"],
    "aliases": ["workspace"],
    "idempotency_records": ["workspace"],
}


def upgrade() -> None:
    for table, columns in _DEFAULTS.items():
        with op.batch_alter_table(table) as batch:
            for column in columns:
                batch.alter_column(column, server_default=None)
    op.create_table(
        "text_index_parts",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column(
            "corpus_id",
            sa.Text(),
            sa.ForeignKey("corpora.id", ondelete="CASCADE"),
            nullable=False,
            index=True,
        ),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("stop", sa.Integer(), nullable=False),
        sa.Column("n_chars", sa.BigInteger(), nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        op.execute("TRUNCATE text_index")
