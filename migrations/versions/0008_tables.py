"""New tables and columns. The next revisions fill them."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

# Only the replicas of earlier releases needed these defaults.
_IN_WORKSPACES = "api_keys job_queue corpora models searches batches aliases idempotency_records"
_DEFAULTS = {"corpora": ["n_erased"], "models": ["file_revision"]}
# Postgres's statistics would keep samples of erased text, and no query's plan needs these.
_UNSAMPLED = {
    "blob_chunks": {"data": "bytea"},
    "corpora": dict.fromkeys(("name", "read_as", "warnings"), "text"),
    "decisions": {"digest": "bigint"},
    "document_vectors": {"vector": "bytea"},
    "documents": {"date": "text", "likeness": "bigint"},
    "erased_rows": {"held": "text"},
    "job_queue": dict.fromkeys(("payload", "error"), "text"),
    "models": dict.fromkeys(("name", "settings", "summary", "topic_labels"), "text"),
    "searches": dict.fromkeys(("settings", "result"), "text"),
    "tagging_parts": {"data": "bytea"},
    "topics": dict.fromkeys(("name", "theme"), "text"),
}
# Look-ups need statistics of these. Each erasure samples them again, so the sample is small.
_SAMPLED = {"documents": ("document_id", "text"), "document_vectors": ("digest", "bigint")}


def upgrade() -> None:
    # The new name stops every replica of an earlier release, since those never check the revision.
    # Left running, they would answer from models that an erasure has changed, and sweep away blobs.
    op.rename_table("jobs", "job_queue")
    for columns in (["resource_id"], ["status"], ["workspace", "started_at"]):
        op.drop_index(op.f(f"ix_jobs_{'_'.join(columns)}"), "job_queue")
        _index("job_queue", *columns)
    op.add_column("job_queue", sa.Column("key_id", sa.Text()))
    op.add_column(
        "models", sa.Column("file_revision", sa.Integer, nullable=False, server_default="0")
    )
    # Rows that are already stored get this hash at their corpus's next append.
    op.add_column("documents", sa.Column("likeness", sa.BigInteger()))
    _index(
        "documents", "corpus_id", "likeness", "date", "serial", where=sa.text("removed_in IS NULL")
    )
    for table in _IN_WORKSPACES.split():
        with op.batch_alter_table(table) as batch:
            for column in "workspace", *_DEFAULTS.get(table, ()):
                batch.alter_column(column, server_default=None)
    _create_tables()
    if op.get_bind().dialect.name == "postgresql":
        # The terms of a text have changed. Workers index the rows again, and drop SQLite's tables.
        op.execute("TRUNCATE text_index")
        _drop_samples()


def _create_tables() -> None:
    text, number, big, flag = sa.Text(), sa.Integer(), sa.BigInteger(), sa.Boolean()
    corpus, lineage = {"corpus_id": "corpora"}, {"lineage_id": "lineages"}
    _table("learned_from", 2, {}, lineage_id=text, corpus_id=text, workspace=text)
    _table("erased_rows", 2, corpus, corpus_id=text, serial=number, asked_at=sa.Double(), held=text)
    span = {"start": number, "stop": number, "n_chars": big}
    _table("text_index_parts", 1, corpus, id=text, corpus_id=text, **span)
    part = dict.fromkeys(("first_serial", "last_serial", "n_rows"), number) | {
        "data": sa.LargeBinary()
    }
    _table(
        "tagging_parts", 3, corpus | {"model_id": "models"}, model_id=text, corpus_id=text, **part
    )
    for table in "learned_from", "text_index_parts", "tagging_parts":
        _index(table, "corpus_id")
    counters = dict.fromkeys(("next_topic_id", "codebook_revision", "n_rewrites"), number)
    _table("lineages", 1, {}, id=text, current_model_id=text, workspace=text, **counters)
    names = dict.fromkeys(("name", "named_by", "theme"), text)
    _table("topics", 2, lineage, lineage_id=text, id=number, hidden=flag, **names)
    key = {"lineage_id": text, "model_id": text, "digest": big, "topic_id": number}
    when = sa.DateTime(timezone=True)
    _table(
        "decisions", 4, lineage, **key, is_present=flag, tone=text, is_label=flag, created_at=when
    )


def _table(table: str, n_keys: int, owners: dict[str, str], /, **kinds: Any) -> None:
    """The first `n_keys` columns are its key. A row is deleted with any of its owners."""
    optional = "held", "name", "theme", "tone"
    op.create_table(
        table,
        *(sa.Column(name, kind, nullable=name in optional) for name, kind in kinds.items()),
        sa.PrimaryKeyConstraint(*[*kinds][:n_keys], name=op.f(f"pk_{table}")),
        *(
            sa.ForeignKeyConstraint(
                [name], [f"{owner}.id"], op.f(f"fk_{table}_{name}"), ondelete="CASCADE"
            )
            for name, owner in owners.items()
        ),
    )


def _index(table: str, *columns: str, where: sa.TextClause | None = None) -> None:
    name = op.f(f"ix_{table}_{'_'.join(columns)}")
    op.create_index(name, table, columns, sqlite_where=where, postgresql_where=where)


def _drop_samples() -> None:
    """Restating a column's type drops the samples that it has."""
    targets = [(t, *column, 0) for t, columns in _UNSAMPLED.items() for column in columns.items()]
    targets += [(table, *column, 1) for table, column in _SAMPLED.items()]
    for table, column, kind, target in targets:
        op.execute(f'ALTER TABLE {table} ALTER "{column}" SET STATISTICS {target}')
        op.execute(f'ALTER TABLE {table} ALTER "{column}" TYPE {kind}')
    for table, (column, _) in _SAMPLED.items():
        op.execute(f"ANALYZE {table} ({column})")
