"""Clears what assignments keep of an erased row: words, passages, tones, its day and a hash.

The arrays keep their shape, so copies and masks in any replica's cache still line up.
"""

from contextlib import nullcontext, suppress

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.core.storage.blobs import BlobChunk, MissingBlob, delete_blobs, read_arrays
from app.core.storage.database import Database
from app.corpora.rows import erased_serials
from app.corpora.tables import Corpus
from app.models.tables import Model
from app.models.tags import NO_TONE
from app.tagging.assignments import BLOB, Assignments, save_assignments
from app.tagging.parts import pack, unpack
from app.tagging.tables import TaggingPart


def blank_assignments(db: Database, corpus_id: str) -> None:
    """Those of every version that has tagged the corpus, finished or not."""
    with db.read() as session:
        model_ids = session.scalars(select(Model.id).filter_by(corpus_id=corpus_id)).all()
    for model_id in model_ids:
        blank_erased(db, corpus_id, model_id)
    _blank_parts(db, corpus_id)


def blank_erased(db: Database, corpus_id: str, model_id: str) -> None:
    """A job calls this once it has saved its assignments, for rows that were erased meanwhile."""
    if not erased_serials(db, corpus_id):
        return
    with suppress(MissingBlob), db.write() as session:
        _lock(session, corpus_id)
        table = Assignments.of(read_arrays(db, model_id, BLOB))
        if _blank(table, erased_serials(db, corpus_id)):
            save_assignments(lambda: nullcontext(session), model_id, table)


def _blank_parts(db: Database, corpus_id: str) -> None:
    places = select(TaggingPart.model_id, TaggingPart.first_serial, TaggingPart.last_serial)
    with db.read() as session:
        parts = session.execute(places.filter_by(corpus_id=corpus_id)).all()
    serials = erased_serials(db, corpus_id)
    for model_id, first, last in parts:
        if any(first <= serial <= last for serial in serials):
            with db.write() as session:
                _lock(session, corpus_id)
                part = session.get(TaggingPart, (model_id, corpus_id, first))
                if part and _blank(table := unpack(part.data), serials):
                    part.data = pack(table)


def _lock(session: Session, corpus_id: str) -> None:
    """Otherwise another writer could put back what it read before the rows were cleared."""
    session.execute(select(Corpus.id).filter_by(id=corpus_id).with_for_update(key_share=True))


def _blank(table: Assignments, serials: list[int]) -> bool:
    """True if any of these rows was not blank yet."""
    erased = np.isin(table.serials, serials)
    has_traces = bool(table.digests[erased].any())
    table.digests[erased], table.days[erased] = 0, np.datetime64("NaT", "D")
    tags = table.tags
    own = erased[tags.rows]
    tags.evidence[own], tags.sentiments[own] = -1, NO_TONE
    spans = own.repeat(tags.n_spans)
    tags.span_starts[spans], tags.span_ends[spans], tags.span_sentiments[spans] = 0, 0, NO_TONE
    return has_traces


def drop_assignments_of_deleted_corpora(db: Database) -> None:
    stored = select(BlobChunk.owner_id).filter_by(name=BLOB)
    is_orphan = Model.id.in_(stored) & Model.corpus_id.not_in(select(Corpus.id))
    with db.read() as session:
        model_ids = session.scalars(select(Model.id).where(is_orphan)).all()
    for model_id in model_ids:
        delete_blobs(db.write, model_id, BLOB)
