"""The ids that an upload has met, and the rows that hold them."""

import sqlite3
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from sqlalchemy import select

from app.core.storage.database import Database
from app.corpora.rows import in_version, is_erased
from app.corpora.tables import Corpus, DocumentRow

GENERATED_PREFIX = "doc-"
_IDS_PER_QUERY = 1_000


class Slot(NamedTuple):
    id: str
    serial: int
    position: int
    date: str | None
    likeness: int
    place: str | None  # in this upload; None for a row that the corpus already had
    is_generated: bool = False
    cells: int | None = None  # a hash of them, for a row of this upload


class Ids:
    """Kept in an unnamed SQLite database, which spills to disk where a dict would keep growing."""

    def __init__(self, db: Database, corpus: Corpus | None) -> None:
        self._db = db
        self._corpus = corpus if corpus is not None and corpus.version else None
        self.erased: set[str] = set()  # generated ids that are not to be generated again
        self._scratch = sqlite3.connect("")
        self._scratch.execute(
            f"CREATE TABLE slots ({', '.join(Slot._fields)}, PRIMARY KEY (id)) WITHOUT ROWID"
        )

    def fetch(self, ids: Iterable[str]) -> None:
        """Makes `get` aware of those among `ids` that the corpus holds."""
        if self._corpus is None:
            return
        row = DocumentRow
        columns = row.document_id, row.serial, row.position, row.date, row.likeness
        query = select(*columns, is_erased()).where(
            row.corpus_id == self._corpus.id,
            in_version(self._corpus.id, self._corpus.version) | is_erased(),
        )
        remaining = iter(ids)
        while some := list(islice(remaining, _IDS_PER_QUERY)):
            with self._db.read() as session:
                rows = session.execute(query.where(row.document_id.in_(some))).all()
            insert = "INSERT OR IGNORE INTO slots VALUES (?, ?, ?, ?, ?, NULL, 0, NULL)"
            self._scratch.executemany(insert, (tuple(r[:-1]) for r in rows if not r[-1]))
            self.erased.update(r.document_id for r in rows if r[-1])

    def get(self, document_id: str) -> Slot | None:
        query = "SELECT * FROM slots WHERE id = ? AND serial IS NOT NULL"
        row = self._scratch.execute(query, (document_id,)).fetchone()
        return Slot(*row) if row else None

    def put(self, slot: Slot) -> None:
        self._scratch.execute("INSERT OR REPLACE INTO slots VALUES (?, ?, ?, ?, ?, ?, ?, ?)", slot)

    def free(self, document_id: str) -> None:
        # The entry stays, or `fetch` would bring back the corpus's row.
        self._scratch.execute("UPDATE slots SET serial = NULL WHERE id = ?", (document_id,))

    def close(self) -> None:
        self._scratch.close()
