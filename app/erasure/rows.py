"""Blanking rows, with their vectors and their words in the index."""

import re
from typing import NamedTuple

from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.orm import Session

from app.core.documents import Document
from app.corpora.rows import row_values
from app.corpora.search.index import remove_from_index
from app.corpora.tables import ERASED, Corpus, DocumentRow
from app.corpora.upload.ids import GENERATED_PREFIX
from app.models.erased import ErasedRow
from app.models.forgetting.survivors import ROW_COLUMNS, as_row
from app.tagging.tables import DocumentVector

_GENERATED = re.compile(rf"{GENERATED_PREFIX}\d+(-\d+)?(?=(#\d+)?$)")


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
