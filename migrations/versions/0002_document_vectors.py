"""Sentence vectors of stored rows."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "document_vectors",
        sa.Column("corpus_id", sa.Text(), nullable=False),
        sa.Column("digest", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("serial", sa.Integer(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["corpus_id", "serial"],
            ["documents.corpus_id", "documents.serial"],
            name=op.f("fk_document_vectors_corpus_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("corpus_id", "digest", name=op.f("pk_document_vectors")),
    )
    op.create_index(
        op.f("ix_document_vectors_corpus_id_serial"), "document_vectors", ["corpus_id", "serial"]
    )
