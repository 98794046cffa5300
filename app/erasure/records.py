"""What is on record about a corpus and may quote its rows: warnings, errors, jobs and searches.

A message quotes a cell or a file's name in part and without saying whose, so all of them go.
"""

import json
from collections.abc import Collection

from sqlalchemy import ColumnElement, delete, select, text, update
from sqlalchemy.orm import Session

from app.core.errors import Problem
from app.core.storage.blobs import BlobChunk, delete_blobs
from app.core.storage.columns import JsonObject
from app.core.storage.database import Database
from app.corpora.tables import Corpus
from app.jobs import queue
from app.jobs.tables import UNFINISHED, Job
from app.models.erasing.tracking import taught_by
from app.models.tables import Model
from app.training.searches.tables import Search

_REMOVED = "The cause was removed when documents were erased, since it may have quoted them."
_ERROR_KEPT = "type", "title", "status", "code", "field", "limit", "op"
_NAMES_ERASED_ROWS = "Rows that this edit names have been erased. Send it again without them."
_SAMPLED = {"documents": ("document_id", "text"), "document_vectors": ("digest", "bigint")}
_N_ROWS = text("SELECT reltuples FROM pg_class WHERE oid = CAST(:table AS regclass)")


def clear_jobs(session: Session, corpus_id: str, erased_ids: Collection[str]) -> None:
    """Checkpoints go, and an edit that names an erased row fails. Other jobs go on."""
    unfinished = Job.status.in_(UNFINISHED)
    trainings = update(Job).where(unfinished, Job.kind == "train", Job.corpus_id == corpus_id)
    job_ids = session.scalars(trainings.values(checkpoint=None).returning(Job.id)).all()
    session.execute(delete(BlobChunk).where(BlobChunk.owner_id.in_(job_ids)))
    for job in session.scalars(select(Job).where(unfinished, Job.kind == "edit")).all():
        request = select(BlobChunk.data).filter_by(owner_id=job.id).order_by(BlobChunk.number)
        named = (
            str(document_id)
            for edit in json.loads(b"".join(session.scalars(request)) or "{}").get("edits", ())
            if (edit.get("corpus_id") or job.corpus_id) == corpus_id
            for document_id in edit.get("document_ids") or ()
        )
        if any(document_id in erased_ids for document_id in named):
            failure = queue.failure(Problem("conflict", _NAMES_ERASED_ROWS))
            session.execute(update(Job).where(Job.id == job.id, unfinished).values(failure))
            session.execute(delete(BlobChunk).filter_by(owner_id=job.id))


def clear_messages(session: Session, corpus: Corpus) -> None:
    corpus.warnings = []
    corpus.read_as = corpus.read_as and _without_files(corpus.read_as)
    for job in session.scalars(select(Job).where(_ended_on(corpus.id))):
        if job.kind == "upload":
            job.payload = {}
        if job.error and job.error["detail"] != _NAMES_ERASED_ROWS:
            job.error = {key: job.error.get(key) for key in _ERROR_KEPT} | {"detail": _REMOVED}


def clear_searches(session: Session, corpus_id: str, versions: Collection[int]) -> None:
    """Their measures and advice stay. Their topics have the rows' words and phrases."""
    made_of = Search.corpus_id == corpus_id, Search.corpus_version.in_(versions)
    for search in session.scalars(select(Search).where(*made_of)):
        points = [point | {"topics": []} for point in search.result.get("points", ())]
        search.result = search.result | {"points": points}


def clear_listed_passages(db: Database, corpus_id: str) -> None:
    """A model's row lists its boilerplate as it was written, which goes with the corpus."""
    models = select(Model).where(Model.lineage_id.in_(taught_by(corpus_id)))
    with db.write() as session:
        for model in session.scalars(models.order_by(Model.id.desc()).with_for_update(of=Model)):
            if model.summary.get("boilerplate"):
                model.summary = model.summary | {"boilerplate": []}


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
    """Also those on a model that it taught or may have, since they can quote a topic's name."""
    unrelated = select(Model.id).where(Model.lineage_id.not_in(taught_by(corpus_id)))
    is_on_taught = Job.model_id.is_not(None) & Job.model_id.not_in(unrelated)
    return ((Job.corpus_id == corpus_id) | is_on_taught) & Job.status.not_in(UNFINISHED)


def _without_files(read_as: JsonObject) -> JsonObject:
    last = {"last": _without_files(read_as["last"])} if read_as.get("last") else {}
    return read_as | {"files": [], "unread_files": []} | last


def refresh_statistics(db: Database) -> None:
    """Postgres keeps samples of the columns that look-ups use, among them rows' ids."""
    if db.url.get_backend_name() != "postgresql":
        return
    for table, (column, kind) in _SAMPLED.items():
        with db.writer.begin() as connection:
            connection.exec_driver_sql(f"ANALYZE {table} ({column})")
            has_old = text("SELECT 1 FROM pg_stats WHERE tablename = :table AND attname = :column")
            names = {"table": table, "column": column}
            # With no row to sample, it keeps the old ones. Restating the column's type drops them.
            if connection.scalar(_N_ROWS, names) <= 0 and connection.scalar(has_old, names):
                connection.exec_driver_sql(f"ALTER TABLE {table} ALTER {column} TYPE {kind}")
