"""A hash of each row's text, by which an append finds the rows that it sends again.

Rows that are already stored get theirs at their corpus's next append.
"""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("documents", sa.Column("likeness", sa.BigInteger()))
    is_live = sa.text("removed_in IS NULL")
    op.create_index(
        op.f("ix_documents_corpus_id_likeness_date_serial"),
        "documents",
        ["corpus_id", "likeness", "date", "serial"],
        sqlite_where=is_live,
        postgresql_where=is_live,
    )
    if op.get_bind().dialect.name == "postgresql":
        # The planner's statistics would keep the hashes of erased rows.
        op.execute("ALTER TABLE documents ALTER likeness SET STATISTICS 0")
