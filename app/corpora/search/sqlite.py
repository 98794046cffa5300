"""The index on SQLite: an FTS5 table for each part, which holds no copy of the texts.

FTS5 forgets a row's words only by rewriting its whole table, and version 3.40 breaks a table at its
thousandth rewrite. So parts are small, and one that loses a row is dropped and built again.
"""

import sqlite3
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError

from app.corpora.search.parts import BrokenPart, Part, TextIndex, give_up
from app.corpora.search.query import Phrase

_PART_CHARS = 4_000_000
_CHUNKS_PER_STEP = 250  # of 4 KB
_PREFIX = "text_index_"
_UNUSED_TABLES = f"""SELECT name FROM sqlite_master
    WHERE type = 'table' AND rootpage = 0 AND name GLOB '{_PREFIX}*'
    EXCEPT SELECT '{_PREFIX}' || corpus_id || ':' || id FROM text_index_parts"""
# The chunk that lists a table's levels, and its content if there are none.
_STRUCTURE, _NO_LEVELS = 10, bytes(7)


class SqliteIndex(TextIndex):
    def _has_room(self, part: Part) -> bool:
        return part.n_chars < _PART_CHARS

    def _store(self, part_id: str, terms: Mapping[int, str]) -> None:
        # FTS5 writes when the savepoint ends, so that a broken table fails here and not at commit.
        with self._using(part_id) as table, self._connection.begin_nested():
            self._run(
                f"CREATE VIRTUAL TABLE IF NOT EXISTS {table} "
                "USING fts5(terms, content='', columnsize=0, tokenize='ascii')"
            )
            self._run(f"INSERT INTO {table} (rowid, terms) VALUES (?, ?)", list(terms.items()))

    def remove(self, serials: list[int]) -> None:
        ordered = sorted(serials)
        losing = [
            part.id
            for part in self.parts()
            if bisect_left(ordered, part.start) < bisect_left(ordered, part.stop)
        ]
        give_up(self._connection, losing)

    def purge_some(self) -> bool:
        if (name := unused_tables(self._connection).get(self._corpus_id)) is None:
            return False
        chunks = self._quote(f"{name}_data")
        some = f"SELECT id FROM {chunks} WHERE id > {_STRUCTURE} LIMIT {_CHUNKS_PER_STEP}"
        if self._run(f"DELETE FROM {chunks} WHERE id IN ({some})").rowcount < _CHUNKS_PER_STEP:
            # FTS5 opens a table to drop it, and cannot open one whose list of levels is broken.
            self._run(f"REPLACE INTO {chunks} VALUES (?, ?)", (_STRUCTURE, _NO_LEVELS))
            self._run(f"DROP TABLE {self._quote(name)}")
        return True

    def find(self, choices: list[list[Phrase]]) -> str:
        match = " AND ".join(f"({' OR '.join(map(_as_fts5, phrases))})" for phrases in choices)
        found = []
        for part in self.parts():
            with self._using(part.id) as table:
                search = f"SELECT group_concat(rowid) FROM {table} WHERE terms MATCH ?"
                found.append(self._run(search, (match,)).scalar())
        return ",".join(filter(None, found))

    def _quote(self, name: str) -> str:
        return self._connection.dialect.identifier_preparer.quote_identifier(name)

    @contextmanager
    def _using(self, part_id: str) -> Iterator[str]:
        """Yield the name of a part's table, and turn its corruption into `BrokenPart`."""
        try:
            yield self._quote(f"{_PREFIX}{self._corpus_id}:{part_id}")
        except DatabaseError as error:
            if getattr(error.orig, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_CORRUPT:
                raise BrokenPart(part_id) from error
            raise


def unused_tables(connection: Connection) -> dict[str, str]:
    """Return an FTS5 table that belongs to no part, for each corpus that has any."""
    names = connection.exec_driver_sql(_UNUSED_TABLES).scalars()
    return {name.removeprefix(_PREFIX).partition(":")[0]: name for name in names}


def _as_fts5(phrase: Phrase) -> str:
    return f'"{" ".join(phrase.terms)}"' + "*" * phrase.is_open
