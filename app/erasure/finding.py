"""The rows that some ids stand for: every version of each, and the parts that it was cut into."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import select

from app.core.storage.database import Database
from app.corpora.rows import in_version, is_erased, read_in_steps, read_serials
from app.corpora.tables import Corpus, DocumentRow
from app.erasure.schemas import RowToErase

_SHOWN_ROWS, _SHOWN_CHARS = 50, 200
_PASSAGE = re.compile(r"#\d+$")
_ANSWER = re.compile(r":\d+$")
_PART_COLUMNS = {"source_id", "question"}  # which uploads add, with `_` in front if need be


class RowsToErase(NamedTuple):
    serials: list[int]
    unknown_ids: list[str]


def find_rows(db: Database, corpus: Corpus, ids: list[str]) -> RowsToErase:
    """Uploads drop the blanks around an id, so they do not matter here."""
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
    """How many of them have not been replaced, and the first of those."""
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
    """An id such as `repo#12` may be a whole document's own, so the row's cells decide."""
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
