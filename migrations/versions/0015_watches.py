"""Watches, their alerts, and the alerts' webhooks."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "watches",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("alias", sa.Text()),
        sa.Column("lineage_id", sa.Text(), _owner("lineages")),
        sa.Column("period", sa.Text(), nullable=False),
        sa.Column("column", sa.Text()),
        sa.Column("time_zone", sa.Text(), nullable=False),
        sa.Column("webhook_url", sa.Text()),
        sa.Column("webhook_secret", sa.Text()),
        sa.Column("webhook_gone", sa.Boolean(), nullable=False),
        sa.Column("checked_model_id", sa.Text(), nullable=False),
        sa.Column("corpus_id", sa.Text(), nullable=False),
        sa.Column("corpus_version", sa.Integer(), nullable=False),
        sa.Column("n_erased", sa.Integer(), nullable=False),
        sa.Column("start_serial", sa.Integer(), nullable=False),
        sa.Column("checked_serial", sa.Integer(), nullable=False),
        sa.Column("searched_serial", sa.Integer(), nullable=False),
        sa.Column("arrivals", sa.Text(), nullable=False),
        sa.Column("warnings", sa.Text(), nullable=False),
        sa.Column("checked_at", _TIME),
        sa.Column("created_at", _TIME, nullable=False),
    )
    op.create_table(
        "alerts",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("watch_id", sa.Text(), _owner("watches"), nullable=False, index=True),
        sa.Column("corpus_id", sa.Text(), _owner("corpora"), nullable=False, index=True),
        sa.Column("model_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("topic", sa.Integer()),
        sa.Column("group", sa.Text()),
        sa.Column("subject_name", sa.Text()),
        sa.Column("quotes", sa.Text()),
        sa.Column("ongoing", sa.Boolean(), nullable=False),
        sa.Column("is_quiet", sa.Boolean(), nullable=False),
        sa.Column("created_at", _TIME, nullable=False),
        sa.Column("updated_at", _TIME, nullable=False),
    )
    op.create_table(
        "alert_periods",
        sa.Column("alert_id", sa.Text(), _owner("alerts"), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("n_documents", sa.Integer(), nullable=False),
        sa.Column("expected", sa.Double(), nullable=False),
        sa.Column("p_value", sa.Double(), nullable=False),
        sa.Column("packed_serials", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "deliveries",
        sa.Column("alert_id", sa.Text(), _owner("alerts"), primary_key=True),
        sa.Column("status", sa.Text(), nullable=False, index=True),
        sa.Column("n_attempts", sa.Integer(), nullable=False),
        sa.Column("n_failures", sa.Integer(), nullable=False),
        sa.Column("due", sa.Double(), nullable=False),
        sa.Column("last_attempt_at", _TIME),
        sa.Column("status_code", sa.Integer()),
        sa.Column("error", sa.Text()),
    )
    if op.get_bind().dialect.name == "postgresql":
        # The planner's statistics hold sample values, which an erasure would leave behind.
        for column in ("group", "subject_name", "quotes"):
            op.execute(f'ALTER TABLE alerts ALTER "{column}" SET STATISTICS 0')


def _owner(table: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
