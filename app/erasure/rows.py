"""Finding the rows that some ids stand for, and blanking them with their vectors and index."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import Field
from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.orm import Session

from app.core.documents import Document
from app.core.storage.database import Database
from app.corpora.rows import in_version, is_erased, read_in_steps, read_serials, row_values
from app.corpora.search.index import remove_from_index
from app.corpora.tables import ERASED, Corpus, DocumentRow
from app.corpora.upload.ids import GENERATED_PREFIX
from app.http.schemas import Reply
from app.models.erasing.fragments import ROW_COLUMNS, as_row
from app.models.erasing.tracking import ErasedRow
from app.tagging.tables import DocumentVector

_SHOWN_ROWS, _SHOWN_CHARS = 50, 200
_PASSAGE = re.compile(r"#\d+$")
_ANSWER = re.compile(r":\d+$")
_PART_COLUMNS = {"source_id", "question"}  # which uploads add, with `_` in front if need be
_GENERATED = re.compile(rf"{GENERATED_PREFIX}\d+(-\d+)?(?=(#\d+)?$)")


class RowToErase(Reply):
    id: str
    text: str = Field(description="Its first 200 characters.")


class RowsToErase(NamedTuple):
    serials: list[int]
    unknown_ids: list[str]


def find_rows(db: Database, corpus: Corpus, ids: list[str]) -> RowsToErase:
    """Every version of each row, and the parts that it was cut into. Ids may have blanks around."""
    wanted, row = {*ids, *map(str.strip, ids)}, DocumentRow
    query = select(row.serial, row.document_id).where(row.corpus_id == corpus.id, ~is_erased())
    with db.read() as session:
        found = [
            (serial, name)
            for serial, name in session.execute(query.where(row.document_id.in_(wanted)))
        ]
    if _PART_COLUMNS & {name.lstrip("_") for name in corpus.columns}:
        found += _parts(db, corpus, wanted)
    known = {document_id for _, document_id in found}
    unknown = [each for each in dict.fromkeys(ids) if not {each, each.strip()} & known]
    return RowsToErase(sorted({serial for serial, _ in found}), unknown)


def describe_rows(db: Database, corpus: Corpus, serials: list[int]) -> tuple[int, list[RowToErase]]:
    """For a dry run: how many of the rows have not been replaced, and the first of those."""
    row = DocumentRow
    query = select(row.serial).where(in_version(corpus.id, corpus.version))
    current = sorted(serial for (serial,) in read_in_steps(db, query, serials))
    first = read_serials(db, corpus.id, current[:_SHOWN_ROWS])
    shown = [
        RowToErase(id=each.id, text=(each.text or " ".join(each.tokens or ()))[:_SHOWN_CHARS])
        for _, each in sorted(first.items())
    ]
    return len(current), shown


def _parts(db: Database, corpus: Corpus, wanted: set[str]) -> Iterator[tuple[int, str]]:
    """The passages and answers that were cut from these ids, each with the id that it came from.

    An id such as `repo#12` may be a whole document's own, so the row's cells decide.
    """
    row = DocumentRow
    own = select(row.serial, row.document_id).where(row.corpus_id == corpus.id, ~is_erased())
    with db.read() as session:
        named_so = [
            serial
            for serial, name in session.connection().execute(own)
            if (whole := _PASSAGE.sub("", name)) in wanted or _ANSWER.sub("", whole) in wanted
        ]
    for serial, name, metadata in read_in_steps(db, own.add_columns(row.meta), named_so):
        yield from ((serial, whole) for whole in _wholes(name, metadata, corpus) if whole in wanted)


def _wholes(name: str, metadata: dict[str, Any], corpus: Corpus) -> Iterator[str]:
    added = [(column.lstrip("_"), cell) for column, cell in metadata.items()]
    if ("source_id", _PASSAGE.sub("", name)) in added:
        yield (name := _PASSAGE.sub("", name))
    if any(column == "question" and cell in corpus.columns for column, cell in added):
        yield _ANSWER.sub("", name)


class Blanked(NamedTuple):
    ids: set[str]
    versions: set[int]  # those of the corpus that had any of the rows


def blank_rows(session: Session, corpus: Corpus, serials: list[int]) -> Blanked:
    """What they held moves to `erased_rows`, until the models have lost it too."""
    row = DocumentRow
    own = row.corpus_id == corpus.id
    query = select(row.serial, row.added_in, row.removed_in, *ROW_COLUMNS)
    rows = session.execute(query.where(own, row.serial.in_(serials))).all()
    remove_from_index(session, corpus.id, serials)
    held = [{"wanted": each.serial, "held": as_row(*each[3:])._asdict()} for each in rows]
    listed = update(ErasedRow).filter_by(corpus_id=corpus.id, serial=bindparam("wanted"))
    session.connection().execute(listed, held)
    blanks = [
        {
            "wanted": each.serial,
            "removed_in": ERASED,
            "likeness": None,
            **row_values(Document(_kept(each.document_id))),
        }
        for each in rows
    ]
    session.connection().execute(update(row).where(own, row.serial == bindparam("wanted")), blanks)
    # A job that stores a vector locks its row, so from here on it stores none for these.
    vectors = delete(DocumentVector).filter_by(corpus_id=corpus.id)
    session.execute(vectors.where(DocumentVector.serial.in_(serials)))
    corpus.n_documents -= sum(each.removed_in is None for each in rows)
    corpus.n_erased += len(rows)
    spans = {range(each.added_in, each.removed_in or corpus.version + 1) for each in rows}
    return Blanked({each.document_id for each in rows}, set[int]().union(*spans))


def _kept(document_id: str) -> str:
    """A caller's id may name a person. One of ours stays, so that it is not given out again."""
    generated = _GENERATED.match(document_id)
    return generated[0] if generated else ""
