"""The topics of rows that were appended after a model's training."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "appended_parts",
        sa.Column("model_id", sa.Text(), nullable=False),
        sa.Column("first_serial", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("last_serial", sa.Integer(), nullable=False),
        sa.Column("n_rows", sa.Integer(), nullable=False),
        sa.Column("corpus_id", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["model_id"], ["models.id"], name=op.f("fk_appended_parts_model_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["corpus_id"],
            ["corpora.id"],
            name=op.f("fk_appended_parts_corpus_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("model_id", "first_serial", name=op.f("pk_appended_parts")),
    )
    op.create_index(op.f("ix_appended_parts_corpus_id"), "appended_parts", ["corpus_id"])
