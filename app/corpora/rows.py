"""Documents to rows and back, and reading a corpus as it stood at one version."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, and_, func, or_, select
from sqlalchemy.orm import Session

from app.core.documents import Document, SheetText, SheetValue
from app.core.errors import Problem, quoted
from app.core.storage.database import Database
from app.corpora.tables import ERASED, Corpus, DocumentRow

# Rows are read in batches of about this much text, whatever the length of a document.
_BATCH_CHARS = 2_000_000
_BATCH_ROWS = 2_000
_FIRST_ROWS = 8
_MAX_PARAMETERS = 10_000
# After a workbook's cells, under a key of NULs that no cell has, a letter for each.
_LETTERS: dict[type, str] = {SheetText: "t", SheetValue: "v"}
_KINDS = {letter: kind for kind, letter in _LETTERS.items()}


def find_corpus(session: Session, corpus_id: str, *, lock: bool = False) -> Corpus:
    """Lock the corpus to delete it or to start a job on it, so that the two cannot cross."""
    corpus = session.get(Corpus, corpus_id, with_for_update={"of": Corpus} if lock else None)
    if corpus is None or corpus.hidden:
        raise Problem("not_found", f"There is no corpus {quoted(corpus_id)}.")
    return corpus


def row_values(document: Document) -> dict[str, Any]:
    """The columns of a `DocumentRow` that come from the document itself."""
    cells = document.cells
    text_cell = next((name for name, cell in cells.items() if cell == document.text), None)
    return {
        "document_id": document.id,
        "date": document.date,
        "meta": document.metadata,
        "cells": (cells if text_cell is None else {**cells, text_cell: None}) | _kinds(cells),
        "text_cell": text_cell,
        "tokens": document.tokens,
        "text": document.text,
    }


def to_document(row: DocumentRow | Row[Any]) -> Document:
    cells = row.cells if row.text_cell is None else {**row.cells, row.text_cell: row.text}
    return Document(row.document_id, row.text, row.tokens, row.date, row.meta, _typed(cells))


def _kinds(cells: dict[str, Any]) -> dict[str, str]:
    """A row with a column of such a name gets the key too, or that cell would pass for it."""
    letters = "".join(_LETTERS.get(type(cell), "-") for cell in cells.values())
    alike = [name for name in cells if _is_kinds_key(name)]
    return {max(alike, default="") + "\0": letters} if letters.strip("-") or alike else {}


def _typed(stored: dict[str, Any]) -> dict[str, Any]:
    key = next(reversed(stored), "")
    if not _is_kinds_key(key):
        return stored
    pairs = zip(stored.items(), stored[key], strict=False)
    return {name: _KINDS[k](cell) if k in _KINDS else cell for (name, cell), k in pairs}


def _is_kinds_key(name: str) -> bool:
    return bool(name) and not name.strip("\0")


def in_version(corpus_id: str, version: int) -> ColumnElement[bool]:
    return and_(
        DocumentRow.corpus_id == corpus_id,
        DocumentRow.added_in <= version,
        or_(DocumentRow.removed_in.is_(None), DocumentRow.removed_in > version),
    )


def is_erased() -> ColumnElement[bool]:
    return DocumentRow.removed_in.is_not_distinct_from(ERASED)


def erased_serials(db: Database, corpus_id: str) -> list[int]:
    query = select(DocumentRow.serial).filter_by(corpus_id=corpus_id, removed_in=ERASED)
    with db.read() as session:
        return list(session.scalars(query))


def read_batches(db: Database, corpus_id: str, version: int) -> Iterator[dict[int, Document]]:
    """The documents of one version in corpus order, by serial, holding no connection between."""
    query = _rows().where(in_version(corpus_id, version)).order_by(DocumentRow.position)
    after, size = -1, _FIRST_ROWS
    while True:
        with db.read() as session:
            rows = session.execute(query.where(DocumentRow.position > after).limit(size)).all()
        if not rows:
            return
        yield {row.serial: to_document(row) for row in rows}
        after, size = rows[-1].position, _next_size(len(rows), rows)


def read_serials(db: Database, corpus_id: str, serials: Iterable[int]) -> dict[int, Document]:
    wanted = [int(serial) for serial in serials]
    query = _rows().where(DocumentRow.corpus_id == corpus_id, ~is_erased())
    found = {}
    with db.read() as session:
        for start in range(0, len(wanted), _MAX_PARAMETERS):
            some = query.where(DocumentRow.serial.in_(wanted[start : start + _MAX_PARAMETERS]))
            found.update({row.serial: to_document(row) for row in session.execute(some)})
    return found


def read_in_steps(
    db: Database, query: Select[*tuple[Any, ...]], serials: list[int], *, in_order: bool = False
) -> Iterator[Any]:
    """The rows of `query` among `serials`, a batch at a time: all at once could be gigabytes.

    `in_order` keeps the order of `serials`, and needs the column `serial`.
    """
    start, size = 0, _FIRST_ROWS
    while some := serials[start : start + size]:
        with db.read() as session:
            rows = session.execute(query.where(DocumentRow.serial.in_(some))).all()
        places = {serial: place for place, serial in enumerate(some)}
        yield from sorted(rows, key=lambda row: places[row.serial]) if in_order else rows
        start, size = start + size, _next_size(size, rows)


def one_step(session: Session, which: ColumnElement[bool]) -> list[int]:
    """The serials of the last of these rows: as many as one short transaction should delete."""
    row, serials, n_chars = DocumentRow, list[int](), 0
    # SQLite reads only as far as we go. Postgres reads all, but knows their sizes in bytes.
    length_of = func.length if session.get_bind().dialect.name == "sqlite" else func.octet_length
    size = length_of(row.text) + length_of(row.cells) + length_of(row.meta)
    query = select(row.serial, size).where(which).order_by(row.serial.desc())
    with session.connection().execute(query) as rows:
        for serial, length in rows:
            serials.append(serial)
            if (n_chars := n_chars + length) >= _BATCH_CHARS:
                break
    return serials


def _next_size(size: int, rows: Sequence[Iterable[Any]]) -> int:
    """Every cell counts: a row may be large beside its text, or very wide."""
    n_chars = sum(len(str(value)) for row in rows for value in row)
    return max(1, min(_BATCH_ROWS, 4 * size, size * _BATCH_CHARS // (n_chars + 1)))


def _rows() -> Select[Any]:
    return select(DocumentRow.__table__)
