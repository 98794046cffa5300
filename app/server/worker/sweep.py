"""Removes what finished jobs no longer need, and what crashes leave hidden, and indexes rows."""

from sqlalchemy import func, select, union
from sqlalchemy.orm import Session

from app.core.storage.blobs import BlobChunk, delete_blobs
from app.core.storage.columns import DatabaseClock
from app.core.storage.database import Database
from app.core.storage.disk import finish_wiping, keep_reserve
from app.corpora.search.index import catch_up
from app.corpora.tables import Corpus
from app.corpora.writer import sweep_corpora
from app.encoders.store import encoder_owners
from app.erasure.job import resume_erasures
from app.exports.scratch import sweep_scratch
from app.http.idempotency import forget_old_keys
from app.jobs.tables import UNFINISHED, Job
from app.models.tables import Batch, Model
from app.tagging.blanking import drop_assignments_of_deleted_corpora
from app.tagging.parts import drop_unused_parts

# An import, an upload or an encoder writes blobs before their owner exists.
ORPHAN_SECONDS = 600
_INDEXING_SECONDS = 3.0  # a worker that is told to stop waits for its sweep


def sweep(db: Database) -> None:
    db = db.everywhere()  # or other workspaces' blobs would pass for orphans
    with db.read() as session:
        owners = set(_dead_owners(session)) - encoder_owners(session)
    for owner_id in owners:
        delete_blobs(db.write, owner_id)
    sweep_corpora(db)
    resume_erasures(db)
    drop_assignments_of_deleted_corpora(db)
    drop_unused_parts(db)
    forget_old_keys(db)
    finish_wiping(db, is_idle=_is_idle(db))
    keep_reserve(db)
    sweep_scratch()
    catch_up(db, _INDEXING_SECONDS)


def _is_idle(db: Database) -> bool:
    """Whether nobody holds a lease, which would lapse while the whole file is rewritten."""
    jobs = select(Job.id).where(Job.status == "running")
    uploads = select(Corpus.id).where(Corpus.writer.is_not(None))
    with db.read() as session:
        return session.scalar(union(jobs, uploads).limit(1)) is None


def _dead_owners(session: Session) -> list[str]:
    owner = BlobChunk.owner_id
    ended = union(
        select(Job.id).where(Job.status.not_in(UNFINISHED)),
        select(Job.resource_id).where(Job.status.in_(("failed", "canceled"))),
    )
    known = union(select(Job.id), select(Model.id), select(Batch.id))
    orphans = (
        select(owner)
        .where(owner.not_in(known))
        .group_by(owner)
        .having(func.max(BlobChunk.written_at) < DatabaseClock() - ORPHAN_SECONDS)
    )
    return list(session.scalars(union(select(owner).where(owner.in_(ended)), orphans)))
