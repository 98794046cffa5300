"""Drops the assignments that a deleted corpus leaves behind."""

from sqlalchemy import select

from app.core.storage.blobs import BlobChunk, delete_blobs
from app.core.storage.database import Database
from app.corpora.tables import Corpus
from app.models.tables import Model
from app.tagging.assignments import BLOB


def drop_assignments_of_deleted_corpora(db: Database) -> None:
    stored = select(BlobChunk.owner_id).filter_by(name=BLOB)
    is_orphan = Model.id.in_(stored) & Model.corpus_id.not_in(select(Corpus.id))
    with db.read() as session:
        model_ids = session.scalars(select(Model.id).where(is_orphan)).all()
    for model_id in model_ids:
        delete_blobs(db.write, model_id, BLOB)
