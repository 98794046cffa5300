"""An index of the documents' words."""

import sqlalchemy as sa
from alembic import op

from app.core.storage.columns import AnyText, JsonText
from app.corpora.search.index import text_index
from app.corpora.search.terms import terms_of

revision = "0004"
down_revision = "0003"

_STEP_CHARS = 2_000_000
_ROWS_PER_FETCH = 20
_ROWS = sa.table(
    "documents",
    sa.column("corpus_id"),
    sa.column("serial"),
    sa.column("text", AnyText),
    sa.column("tokens", JsonText),
)


def upgrade() -> None:
    connection = op.get_bind()
    is_postgres = connection.dialect.name == "postgresql"
    if is_postgres:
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
    for corpus_id in connection.scalars(sa.text("SELECT id FROM corpora")).all():
        _index_corpus(connection, corpus_id)
    if is_postgres:
        op.execute("CREATE INDEX ix_text_index_rows ON text_index (corpus_id, serial)")
        op.execute("CREATE INDEX ix_text_index_pieces ON text_index (corpus_id) WHERE is_piece")
        op.execute("CREATE INDEX ix_text_index_terms ON text_index USING gin (terms)")
        # Statistics of `terms` would keep words that have been erased.
        op.execute("ALTER TABLE text_index ALTER terms SET STATISTICS 0")
        op.execute("ANALYZE text_index")


def _index_corpus(connection: sa.Connection, corpus_id: str) -> None:
    query = sa.select(_ROWS).where(_ROWS.c.corpus_id == corpus_id).order_by(_ROWS.c.serial)
    index, terms, n_chars = text_index(connection, corpus_id), dict[int, str](), 0
    for row in connection.execute(query.execution_options(yield_per=_ROWS_PER_FETCH)):
        terms[row.serial] = terms_of(row.tokens or row.text)
        if (n_chars := n_chars + len(terms[row.serial]) + 1) >= _STEP_CHARS:
            index.add(terms)
            terms, n_chars = {}, 0
    if terms:
        index.add(terms)
