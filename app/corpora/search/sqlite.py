"""The index on SQLite: an FTS5 table for each corpus, which holds no copy of the texts.

FTS5 forgets a row's words only by rewriting its whole table, so corpora do not share one.
"""

from collections.abc import Mapping

from sqlalchemy import Connection

from app.corpora.search.query import Phrase, Query

_CHUNKS_PER_STEP = 250  # of 4 KB


class SqliteIndex:
    def __init__(self, connection: Connection, corpus_id: str) -> None:
        self._run, self._name = connection.exec_driver_sql, f"text_index_{corpus_id}"
        quote = connection.dialect.identifier_preparer.quote_identifier
        self._table, self._chunks = quote(self._name), quote(f"{self._name}_data")

    def add(self, terms: Mapping[int, str]) -> None:
        self._run(
            f"CREATE VIRTUAL TABLE IF NOT EXISTS {self._table} "
            "USING fts5(terms, content='', columnsize=0, tokenize='ascii')"
        )
        self._run(f"INSERT INTO {self._table} (rowid, terms) VALUES (?, ?)", list(terms.items()))

    def remove(self, terms: Mapping[int, str]) -> None:
        removal = f"INSERT INTO {self._table} ({self._table}, rowid, terms) VALUES ('delete', ?, ?)"
        self._run(removal, list(terms.items()))

    def purge_some(self) -> bool:
        """FTS5 tells that a merge has nothing left to do by changing fewer than two rows."""
        before = self._n_changes()
        merge = f"INSERT INTO {self._table} ({self._table}, rank) VALUES ('merge', ?)"
        self._run(merge, (-_CHUNKS_PER_STEP,))
        return self._n_changes() - before >= 2

    def drop_some(self) -> bool:
        if not self._run("SELECT 1 FROM sqlite_master WHERE name = ?", (self._name,)).first():
            return False
        # The first few chunks describe the table, which cannot be dropped without them.
        some = f"SELECT id FROM {self._chunks} WHERE id > 10 LIMIT {_CHUNKS_PER_STEP}"
        if self._run(f"DELETE FROM {self._chunks} WHERE id IN ({some})").rowcount:
            return True
        self._run(f"DROP TABLE {self._table}")
        return False

    def find(self, query: Query) -> str | None:
        match = " AND ".join(f"({' OR '.join(map(_spelled, choices))})" for choices in query)
        search = f"SELECT group_concat(rowid) FROM {self._table} WHERE terms MATCH ?"
        return self._run(search, (match,)).scalar()

    def _n_changes(self) -> int:
        return int(self._run("SELECT total_changes()").scalar_one())


def _spelled(phrase: Phrase) -> str:
    return f'"{" ".join(phrase.terms)}"' + "*" * phrase.is_open
