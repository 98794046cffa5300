"""A corpus's text index, on either database. It changes in the same transactions as the rows."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select
from sqlalchemy.orm import Session

from app.core.storage.database import Database
from app.corpora.search.postgres import PostgresIndex
from app.corpora.search.query import Query
from app.corpora.search.sqlite import SqliteIndex
from app.corpora.search.terms import terms_of
from app.corpora.tables import DocumentRow


class TextIndex(Protocol):
    """`terms` holds what `terms_of` gives for some rows, by serial. It is never empty."""

    def add(self, terms: Mapping[int, str]) -> None: ...

    def remove(self, terms: Mapping[int, str]) -> None: ...

    def purge_some(self) -> bool:
        """A step in ridding it of what `remove` only marked. True if there is more."""

    def drop_some(self) -> bool:
        """A step in dropping what does not go with the rows. True if there is more."""

    def find(self, query: Query) -> str | None:
        """Serials with commas between: as rows, they would take longer to fetch than to find."""


def text_index(connection: Connection, corpus_id: str) -> TextIndex:
    kind = SqliteIndex if connection.dialect.name == "sqlite" else PostgresIndex
    return kind(connection, corpus_id)


def remove_from_index(session: Session, corpus_id: str, serials: list[int]) -> None:
    """Before the rows lose their text."""
    row = DocumentRow
    query = select(row.serial, row.text, row.tokens).filter_by(corpus_id=corpus_id)
    rows = session.execute(query.where(row.serial.in_(serials)).order_by(row.serial))
    terms = {serial: terms_of(tokens or text) for serial, text, tokens in rows}
    text_index(session.connection(), corpus_id).remove(terms)


def find_serials(db: Database, corpus_id: str, query: Query) -> NDArray[np.int64]:
    """Of any version of the corpus."""
    with db.read() as session:
        found = text_index(session.connection(), corpus_id).find(query) if query else None
    return np.fromstring(found or "", np.int64, sep=",")


def is_declared(name: str | None, kind: str, _: object) -> bool:
    """For Alembic: the index's tables differ by database, so no class declares them."""
    return not (kind == "table" and name and name.startswith("text_index"))
