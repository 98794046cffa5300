"""Blanking rows, with their vectors and their words in the index."""

import re

from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.orm import Session

from app.core.documents import Document
from app.corpora.ids import GENERATED_PREFIX
from app.corpora.rows import row_values
from app.corpora.search.index import remove_from_index
from app.corpora.tables import ERASED, Corpus, DocumentRow
from app.tagging.assignments.tables import DocumentVector

_GENERATED = re.compile(rf"{GENERATED_PREFIX}\d+(-\d+)?(?=(#\d+)?$)")


def blank_rows(session: Session, corpus: Corpus, serials: list[int]) -> list[range]:
    """Gives the versions of the corpus that each was in."""
    row = DocumentRow
    own = row.corpus_id == corpus.id
    query = select(row.serial, row.document_id, row.added_in, row.removed_in)
    rows = session.execute(query.where(own, row.serial.in_(serials))).all()
    remove_from_index(session, corpus.id, serials)
    vectors = delete(DocumentVector).filter_by(corpus_id=corpus.id)
    session.execute(vectors.where(DocumentVector.serial.in_(serials)))
    blanks = [
        {
            "wanted": each.serial,
            "removed_in": ERASED,
            **row_values(Document(_kept(each.document_id))),
        }
        for each in rows
    ]
    session.connection().execute(update(row).where(own, row.serial == bindparam("wanted")), blanks)
    corpus.n_documents -= sum(each.removed_in is None for each in rows)
    corpus.n_erased += len(rows)
    return [range(each.added_in, each.removed_in or corpus.version + 1) for each in rows]


def _kept(document_id: str) -> str:
    """A caller's id may name a person. One of ours stays, so that it is not given out again."""
    generated = _GENERATED.match(document_id)
    return generated[0] if generated else ""
