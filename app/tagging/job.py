"""The job that tags the rows which a version has not read yet, and when it is queued.

It is also a batch's first job.
"""

import numpy as np
from sqlalchemy import func, select, union, update
from sqlalchemy.orm import InstrumentedAttribute, Session
from sqlalchemy.sql.selectable import ScalarSelect

from app.core.errors import Problem
from app.core.storage.blobs import MissingBlob
from app.core.storage.database import Database, find, lock_name
from app.corpora.rows import find_corpus, in_version, read_serials
from app.corpora.tables import Corpus, DocumentRow
from app.jobs.cluster import Cluster, on_cluster_or_here
from app.jobs.queue import Attempt, enqueue
from app.jobs.tables import UNFINISHED, Job
from app.models.store import find_model, serve
from app.models.tables import Alias, Batch, Model
from app.tagging.parts import last_tagged, tag_in_steps
from app.tagging.tables import TaggingPart
from app.text.learn.stock.repeats import spread
from app.text.mismatch import SAMPLE_SIZE, language_warnings

_MOST_ALONE = 200  # rows, which are tagged sooner than a cluster is made ready


def queue_taggings(db: Database) -> None:
    """For batches, and for the own corpus of each version that is current or has an alias.

    Other versions tag their rows when someone reads them.
    """
    is_served = ~Model.superseded | Model.id.in_(select(Alias.model_id))
    own = select(Model.id, Model.corpus_id).where(is_served, Model.job.has(status="succeeded"))
    batches = select(Batch.model_id, Batch.corpus_id).where(Batch.job.has(status="succeeded"))
    pairs = union(own, batches).subquery()
    tagged = select(func.max(TaggingPart.last_serial)).where(
        TaggingPart.model_id == Model.id, TaggingPart.corpus_id == Corpus.id
    )
    has_appended = _of_newest_row(DocumentRow.added_in) > Model.corpus_version
    behind = (
        select(Model.workspace, Model.id, Corpus.id, Corpus.version)
        .join(pairs, pairs.c.id == Model.id)
        .join(Corpus, Corpus.id == pairs.c.corpus_id)
        .where(~Corpus.hidden, Model.corpus_id.is_distinct_from(Corpus.id) | has_appended)
        .where(_of_newest_row(DocumentRow.serial) > func.coalesce(tagged.scalar_subquery(), -1))
    )
    with db.everywhere().read() as session:
        found = session.execute(behind).all()
    for workspace, model_id, corpus_id, version in found:
        tagging_job(db.within(workspace), model_id, corpus_id, version)


def tagging_job(db: Database, model_id: str, corpus_id: str, version: int) -> Job:
    """The one under way, or else that version's. One that failed or was canceled is not repeated.

    It names no corpus or model as in use, so it keeps neither from being deleted.
    """
    pair = f"{model_id}@{corpus_id}@"
    under_way = select(Job).where(
        Job.status.in_(UNFINISHED), Job.resource_id.startswith(pair, autoescape=True)
    )
    its_own = select(Job).filter_by(resource_id=f"{pair}{version}")

    def existing(session: Session) -> Job | None:
        return session.scalar(under_way) or session.scalar(its_own)

    with db.read() as session:
        if job := existing(session):
            return job
    with db.write() as session:
        lock_name(session.connection(), f"tagging {model_id}")
        payload = {"model_id": model_id, "corpus_id": corpus_id}
        return existing(session) or enqueue(session, "tagging", f"{pair}{version}", payload=payload)


def _of_newest_row(column: InstrumentedAttribute[int]) -> ScalarSelect[int]:
    row = DocumentRow
    is_current = (row.added_in <= Corpus.version) & row.removed_in.is_(None)
    newest = select(column).where(row.corpus_id == Corpus.id, is_current)
    return newest.order_by(row.serial.desc()).limit(1).scalar_subquery()


def run(attempt: Attempt) -> None:
    if attempt.job.kind == "batch":
        _start_batch(attempt)
        return
    try:
        _tag_waiting_rows(attempt, **attempt.job.payload)
    except MissingBlob:
        pass  # The model or its corpus has been deleted, so there is nothing left to tag.
    except Problem as problem:
        if problem.code != "not_found":
            raise
    with attempt.succeed():
        pass


def _tag_waiting_rows(attempt: Attempt, model_id: str, corpus_id: str) -> None:
    context, report = attempt.context, attempt.stage("assigning topics", 0.0, 0.97)
    with context.db.read() as session:
        model, corpus = find_model(session, model_id), find_corpus(session, corpus_id)
        is_waiting = DocumentRow.serial > last_tagged(context, model, corpus.id)
        waiting = select(func.count()).where(in_version(corpus.id, corpus.version), is_waiting)
        total, done = session.scalar(waiting) or 1, 0

    def tag_all(cluster: Cluster | None) -> None:
        nonlocal done
        before = None
        while done != before:
            before = done
            for n_read in tag_in_steps(context, model, corpus, cluster):
                report((done := done + n_read) / total)

    on_cluster_or_here(context.settings, tag_all, is_wanted=total > _MOST_ALONE)


def _start_batch(attempt: Attempt) -> None:
    """It also checks the corpus's language."""
    context = attempt.context
    with context.db.read() as session:
        batch = find(session, Batch, attempt.job.resource_id)
    _tag_waiting_rows(attempt, batch.model_id, batch.corpus_id)
    rows = select(DocumentRow.serial).where(in_version(batch.corpus_id, batch.corpus_version))
    with context.db.read() as session:
        serials = np.fromiter(session.scalars(rows.order_by(DocumentRow.position)), np.int64)
    sample = read_serials(context.db, batch.corpus_id, spread(serials, SAMPLE_SIZE)).values()
    pipeline = serve(context, batch.model_id).trained.pipeline
    warnings = language_warnings(pipeline, [document.content for document in sample])
    # A batch's status is its job's, so there is little else to publish.
    with attempt.succeed() as session:
        payload = {"warnings": [each.details for each in warnings]}
        session.execute(update(Job).filter_by(id=attempt.job.id).values(payload=payload))
