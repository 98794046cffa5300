"""An index that holds the rows' dates and metadata apart from their texts."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    is_small = sa.text("length(meta) < 500")
    op.create_index(
        op.f("ix_documents_corpus_id_serial_date_meta"),
        "documents",
        ["corpus_id", "serial", "date", "meta"],
        sqlite_where=is_small,
        postgresql_where=is_small,
    )
