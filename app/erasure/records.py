"""What is on record about a corpus and may quote its rows: warnings, errors, jobs and searches.

A message quotes a cell or a file's name in part and without saying whose, so all of them go.
"""

from collections.abc import Collection

from sqlalchemy import ColumnElement, delete, or_, select, update
from sqlalchemy.orm import Session

from app.core.storage.blobs import BlobChunk, delete_blobs
from app.core.storage.columns import JsonObject
from app.core.storage.database import Database
from app.corpora.tables import Corpus
from app.jobs import queue
from app.jobs.tables import UNFINISHED, Job
from app.training.searches.tables import Search

_REMOVED = "The cause was removed when documents were erased, since it may have quoted them."


def restart_jobs(session: Session, corpus_id: str, model_ids: Collection[str]) -> None:
    """They have read the rows, or a model that holds their words, and would publish some of it."""
    retrains = (Job.kind == "train") & Job.model_id.in_(model_ids)
    job_ids = queue.restart(
        session, or_(Job.corpus_id == corpus_id, retrains) & (Job.kind != "upload")
    )
    checkpoints = BlobChunk.owner_id.in_(job_ids) & BlobChunk.name.startswith("checkpoint")
    session.execute(delete(BlobChunk).where(checkpoints))
    session.execute(update(Search).where(Search.job_id.in_(job_ids)).values(result={}))


def clear_messages(session: Session, corpus: Corpus) -> None:
    corpus.warnings = []
    corpus.read_as = corpus.read_as and _without_files(corpus.read_as)
    for job in session.scalars(select(Job).where(_ended_on(corpus.id))):
        if job.kind == "upload":
            job.payload = {}
        if job.error:
            job.error = job.error | {"detail": _REMOVED, "choices": None}


def clear_searches(session: Session, corpus_id: str, versions: Collection[int]) -> None:
    """Their measures and advice stay. Their topics have the rows' words and phrases."""
    made_of = Search.corpus_id == corpus_id, Search.corpus_version.in_(versions)
    for search in session.scalars(select(Search).where(*made_of)):
        points = [point | {"topics": []} for point in search.result.get("points", ())]
        search.result = search.result | {"points": points}


def drop_leftovers(db: Database, corpus_id: str) -> None:
    """Uploaded files, checkpoints and half-made results, which the sweep would take only later."""
    ended = select(Job.id).where(_ended_on(corpus_id))
    makes = Job.kind.in_(("train", "edit", "batch")) & (Job.status != "succeeded")
    unmade = ended.with_only_columns(Job.resource_id).where(makes)
    owner = BlobChunk.owner_id
    with db.read() as session:
        owners = set(session.scalars(select(owner).where(owner.in_(ended) | owner.in_(unmade))))
    for owner_id in owners:
        delete_blobs(db.write, owner_id)


def _ended_on(corpus_id: str) -> ColumnElement[bool]:
    return (Job.corpus_id == corpus_id) & Job.status.not_in(UNFINISHED)


def _without_files(read_as: JsonObject) -> JsonObject:
    last = {"last": _without_files(read_as["last"])} if read_as.get("last") else {}
    return read_as | {"files": [], "unread_files": []} | last
