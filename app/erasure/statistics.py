"""Postgres keeps samples of the columns that look-ups use, among them rows' ids."""

from sqlalchemy import text

from app.core.storage.database import Database

_SAMPLED = {"documents": ("document_id", "text"), "document_vectors": ("digest", "bigint")}
_N_ROWS = text("SELECT reltuples FROM pg_class WHERE oid = CAST(:table AS regclass)")


def sample_again(db: Database) -> None:
    if db.url.get_backend_name() != "postgresql":
        return
    for table, (column, kind) in _SAMPLED.items():
        with db.writer.begin() as connection:
            connection.exec_driver_sql(f"ANALYZE {table} ({column})")
            has_old = text("SELECT 1 FROM pg_stats WHERE tablename = :table AND attname = :column")
            names = {"table": table, "column": column}
            # With no row to sample, it keeps the old ones. Restating the column's type drops them.
            if connection.scalar(_N_ROWS, names) <= 0 and connection.scalar(has_old, names):
                connection.exec_driver_sql(f"ALTER TABLE {table} ALTER {column} TYPE {kind}")
