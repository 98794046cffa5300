"""The key that asked for each job, so that keys can take turns."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("key_id", sa.Text(), nullable=True))
