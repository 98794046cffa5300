"""A table for the documents' words. On SQLite, indexing makes the tables that it needs."""

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    if op.get_bind().dialect.name != "postgresql":
        return
    # Compressing each vector would take longer than indexing it.
    op.execute(
        """CREATE TABLE text_index (
            corpus_id text NOT NULL,
            serial integer NOT NULL,
            is_piece boolean NOT NULL,
            terms tsvector NOT NULL,
            FOREIGN KEY (corpus_id, serial) REFERENCES documents ON DELETE CASCADE
        ) WITH (toast_tuple_target = 8160)"""
    )
    op.execute("CREATE INDEX ix_text_index_rows ON text_index (corpus_id, serial)")
    op.execute("CREATE INDEX ix_text_index_pieces ON text_index (corpus_id) WHERE is_piece")
    op.execute("CREATE INDEX ix_text_index_terms ON text_index USING gin (terms)")
    # Statistics of `terms` would keep words that have been erased.
    op.execute("ALTER TABLE text_index ALTER terms SET STATISTICS 0")
