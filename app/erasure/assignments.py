"""What a model's or a batch's assignments keep of a row: some of its words, its day and a hash."""

from contextlib import nullcontext, suppress

import numpy as np
from sqlalchemy import select

from app.core.storage.blobs import BlobChunk, MissingBlob, delete_blobs, read_arrays
from app.core.storage.database import Database
from app.corpora.rows import erased_serials
from app.corpora.tables import Corpus
from app.models.tables import Model
from app.tagging.assignments.table import BLOB, Assignments, save_assignments
from app.tagging.batches.tables import Batch
from app.tagging.topics import overview

_OWNERS: tuple[type[Model | Batch], ...] = (Model, Batch)


def blank_assignments(db: Database, corpus_id: str) -> None:
    """The arrays keep their shape, so copies and masks in any replica's cache still line up."""
    serials = erased_serials(db, corpus_id)
    owners: list[str] = []
    with db.read() as session:
        for kind in _OWNERS:
            is_made = kind.job.has(status="succeeded")
            owners += session.scalars(select(kind.id).where(kind.corpus_id == corpus_id, is_made))
    for owner_id in owners:
        with suppress(MissingBlob):  # deleted meanwhile
            table = Assignments(**read_arrays(db, owner_id, BLOB))
            erased = np.isin(table.serials, serials)
            if table.digests[erased].any():
                table.digests[erased], table.evidence[erased] = 0, -1
                table.days[erased] = np.datetime64("NaT", "D")
                with db.write() as session:
                    save_assignments(lambda: nullcontext(session), owner_id, table)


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
