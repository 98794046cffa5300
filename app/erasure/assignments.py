"""Drops the assignments that a deleted corpus leaves behind."""

from sqlalchemy import select

from app.analysis.topics import overview
from app.core.storage.blobs import BlobChunk, delete_blobs
from app.core.storage.database import Database
from app.corpora.tables import Corpus
from app.models.tables import Model
from app.tagging.assignments import BLOB
from app.tagging.batches.tables import Batch

_OWNERS: tuple[type[Model | Batch], ...] = (Model, Batch)


def drop_assignments_of_deleted_corpora(db: Database) -> None:
    stored = select(BlobChunk.owner_id).filter_by(name=BLOB)
    for kind in _OWNERS:
        is_orphan = kind.id.in_(stored) & kind.corpus_id.not_in(select(Corpus.id))
        with db.read() as session:
            owners = session.scalars(select(kind.id).where(is_orphan)).all()
        for owner_id in owners:
            if kind is Model:
                overview.keep_counts(db, owner_id)
            delete_blobs(db.write, owner_id, BLOB)
