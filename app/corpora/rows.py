"""Documents to rows and back, and reading a corpus as it stood at one version."""

from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any

from more_itertools import chunked, constrained_batches
from sqlalchemy import ColumnElement, LargeBinary, Row, Select, and_, cast, func, or_, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.core.caller import stop_if_abandoned
from app.core.documents import Document, SheetText, SheetValue
from app.core.errors import Problem, quoted
from app.core.storage.database import Database
from app.corpora.tables import ERASED, Corpus, DocumentRow

# Rows are read in batches of about this size, whatever the size of a row.
_BATCH_BYTES = 2_000_000
_BATCH_ROWS = 2_000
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
    """Record which cells were a sheet's text or values, under a key that no column can have."""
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
    position, after = DocumentRow.position, -1
    query = _rows().where(in_version(corpus_id, version)).order_by(position)
    while sizes := read_sizes(db, query.where(position > after).limit(_BATCH_ROWS), position):
        for step in steps(sizes):
            with db.read() as session:
                rows = session.execute(query.where(position.between(step[0], step[-1]))).all()
            if rows:
                yield {row.serial: to_document(row) for row in rows}
        after = max(sizes)


def read_serials(db: Database, corpus_id: str, serials: Iterable[int]) -> dict[int, Document]:
    query = _rows().where(DocumentRow.corpus_id == corpus_id, ~is_erased())
    found = {}
    with db.read() as session:
        for wanted in chunked(map(int, serials), _MAX_PARAMETERS):
            some = query.where(DocumentRow.serial.in_(wanted))
            found.update({row.serial: to_document(row) for row in session.execute(some)})
    return found


def read_in_steps(
    db: Database, query: Select[*tuple[Any, ...]], serials: list[int], *, in_order: bool = False
) -> Iterator[Any]:
    """The rows of `query` among `serials`, a batch at a time: all at once could be gigabytes.

    `in_order` keeps the order of `serials`, and needs the column `serial`.
    """
    serial = DocumentRow.serial
    for some in chunked(serials, _BATCH_ROWS):
        sizes = read_sizes(db, query.where(serial.in_(some)), serial)
        for step in steps({each: sizes[each] for each in some if each in sizes}):
            with db.read() as session:
                rows = session.execute(query.where(serial.in_(step))).all()
            places = {each: place for place, each in enumerate(step)}
            yield from sorted(rows, key=lambda row: places[row.serial]) if in_order else rows


def read_sizes(
    db: Database, query: Select[*tuple[Any, ...]], key: InstrumentedAttribute[int]
) -> dict[int, int]:
    """Return each row's size in bytes, since earlier rows tell nothing of later ones."""
    with db.read() as session:
        sized = query.with_only_columns(key, _size(session))
        return dict(session.connection().execute(sized).all())


def steps(sizes: dict[int, int]) -> Iterator[list[int]]:
    """The keys in their order, as many at a time as make one batch."""
    for step in constrained_batches(sizes, _BATCH_BYTES, get_len=sizes.__getitem__, strict=False):
        stop_if_abandoned()
        yield list(step)


def one_step(session: Session, which: ColumnElement[bool]) -> list[int]:
    """The serials of the last of these rows: as many as one short transaction should delete."""
    serial = DocumentRow.serial
    query = select(serial, _size(session)).where(which).order_by(serial.desc())
    with session.connection().execute(query) as rows:  # SQLite reads only as far as we go
        batches = constrained_batches(rows, _BATCH_BYTES, get_len=itemgetter(1), strict=False)
        return [each for each, _ in next(batches, ())]


def _size(session: Session) -> ColumnElement[int]:
    """Every cell counts: a row may be large beside its text, or very wide."""
    row, is_sqlite = DocumentRow, session.get_bind().dialect.name == "sqlite"
    text, cells, meta, tokens = (
        func.length(cast(part, LargeBinary)) if is_sqlite else func.octet_length(part)
        for part in (row.text, row.cells, row.meta, row.tokens)
    )
    return text + cells + meta + func.coalesce(tokens, 0)


def _rows() -> Select[Any]:
    return select(DocumentRow.__table__)
