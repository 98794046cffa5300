"""Workspaces. What exists belongs to `default`."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_WITH_IDS = ("api_keys", "jobs", "corpora", "models", "searches", "batches")
_WITH_NAMES = {"aliases": "name", "idempotency_records": "digest"}


def upgrade() -> None:
    for table in (*_WITH_IDS, *_WITH_NAMES):
        column = sa.Column("workspace", sa.Text(), nullable=False, server_default="default")
        op.add_column(table, column)
    for table, name in _WITH_NAMES.items():
        with op.batch_alter_table(table) as batch:
            batch.drop_constraint(op.f(f"pk_{table}"), type_="primary")
            batch.create_primary_key(op.f(f"pk_{table}"), ["workspace", name])
    op.create_index(op.f("ix_jobs_workspace_started_at"), "jobs", ["workspace", "started_at"])
