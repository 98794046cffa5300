"""Erasure: a count on each corpus, and marks on the models that learned from erased rows."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column(
        "corpora", sa.Column("n_erased", sa.Integer(), nullable=False, server_default="0")
    )
    op.create_table(
        "erased_from",
        sa.Column("lineage_id", sa.Text(), nullable=False),
        sa.Column("corpus_id", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("lineage_id", "corpus_id", name=op.f("pk_erased_from")),
    )
    is_removed = sa.text("removed_in IS NOT NULL")
    op.create_index(
        op.f("ix_documents_corpus_id_removed_in"),
        "documents",
        ["corpus_id", "removed_in"],
        sqlite_where=is_removed,
        postgresql_where=is_removed,
    )
    if op.get_bind().dialect.name == "postgresql":
        # The planner's statistics hold sample values. Restating a column's type drops them.
        for column in ("text", "tokens", "cells", "meta"):
            op.execute(f'ALTER TABLE documents ALTER "{column}" SET STATISTICS 0')
            op.execute(f'ALTER TABLE documents ALTER "{column}" TYPE text')
