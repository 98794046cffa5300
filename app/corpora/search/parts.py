"""What both databases' indexes share.

An index has parts, which are ranges of a corpus's serials. A search reads other rows itself.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection, column, delete, func, insert, select, table, update

from app.core.storage.columns import new_id
from app.corpora.search.query import Phrase
from app.corpora.tables import DocumentRow

PARTS = table("text_index_parts", *map(column, ("id", "corpus_id", "start", "stop", "n_chars")))


class Part(NamedTuple):
    id: str
    start: int
    stop: int  # the serial after its last
    n_chars: int


class BrokenPart(Exception):
    def __init__(self, part_id: str) -> None:
        self.part_id = part_id


def give_up(connection: Connection, part_ids: list[str]) -> None:
    """Forget these parts, so that their rows count as not indexed."""
    connection.execute(delete(PARTS).where(PARTS.c.id.in_(part_ids)))


class TextIndex(ABC):
    """One corpus's index. Whoever changes it must hold the lock on the corpus's row."""

    def __init__(self, connection: Connection, corpus_id: str) -> None:
        self._connection, self._corpus_id = connection, corpus_id
        self._run = connection.exec_driver_sql

    def parts(self) -> list[Part]:
        """Return the corpus's parts, in the order of their rows."""
        query = select(*(PARTS.c[name] for name in Part._fields)).order_by(PARTS.c.start)
        rows = self._connection.execute(query.where(PARTS.c.corpus_id == self._corpus_id))
        return [Part(*row) for row in rows]

    def gaps(self) -> list[range]:
        """Return the ranges of serials whose rows are not indexed."""
        parts = self.parts()
        query = select(func.max(DocumentRow.serial)).filter_by(corpus_id=self._corpus_id)
        end = 0 if (last := self._connection.scalar(query)) is None else last + 1
        starts, stops = [0, *(part.stop for part in parts)], [*(part.start for part in parts), end]
        return [gap for gap in map(range, starts, stops) if gap]

    def add(self, terms: Mapping[int, str]) -> None:
        """Index a run of rows that no part has. `terms` maps each serial to its `terms_of`."""
        start, stop, n_chars = min(terms), max(terms) + 1, sum(map(len, terms.values()))
        for part in self.parts():
            if part.stop == start and self._has_room(part):
                try:
                    self._store(part.id, terms)
                except BrokenPart:
                    give_up(self._connection, [part.id])
                    break
                longer = update(PARTS).values(stop=stop, n_chars=part.n_chars + n_chars)
                self._connection.execute(longer.where(PARTS.c.id == part.id))
                return
        part = Part(new_id("part"), start, stop, n_chars)
        self._store(part.id, terms)
        self._connection.execute(insert(PARTS).values(corpus_id=self._corpus_id, **part._asdict()))

    def drop_some(self) -> bool:
        """Take a step in dropping the whole index. Return whether there may be more."""
        self._connection.execute(delete(PARTS).where(PARTS.c.corpus_id == self._corpus_id))
        return self.purge_some()

    def purge_some(self) -> bool:
        """Delete some terms of the parts that were given up. Return whether there may be more."""
        return False

    @abstractmethod
    def remove(self, serials: list[int]) -> None:
        """Take these rows out of the index, which may shorten parts or give them up."""

    @abstractmethod
    def find(self, choices: list[list[Phrase]]) -> str:
        """Return the rows that have a phrase of each list, or raise `BrokenPart`.

        Their serials come joined by commas, since fetching rows would take longer than the search.
        """

    @abstractmethod
    def _store(self, part_id: str, terms: Mapping[int, str]) -> None:
        """Write the terms, or raise `BrokenPart`."""

    def _has_room(self, part: Part) -> bool:
        return True
