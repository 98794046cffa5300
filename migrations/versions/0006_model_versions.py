"""Versions of a model. Each existing model is the first and current one of its own lineage."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("models", sa.Column("parent_model_id", sa.Text(), nullable=True))
    op.add_column("models", sa.Column("first_model_id", sa.Text(), nullable=True))
    op.add_column(
        "models", sa.Column("superseded", sa.Boolean(), nullable=False, server_default=sa.false())
    )
