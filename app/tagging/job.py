"""The job that tags the rows which a version has not read yet. It is also a batch's first job."""

import numpy as np
from sqlalchemy import func, select, update

from app.core.errors import Problem
from app.core.storage.blobs import MissingBlob
from app.core.storage.database import find
from app.corpora.rows import find_corpus, in_version, read_serials
from app.corpora.tables import DocumentRow
from app.jobs.attempt import Attempt
from app.jobs.tables import Job
from app.models.store import find_model, serve
from app.models.tables import Batch
from app.tagging.parts import last_tagged, tag_next_rows
from app.text.learn.stock.repeats import spread
from app.text.mismatch import SAMPLE_SIZE, language_warnings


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
    while n_read := tag_next_rows(context, model, corpus):
        report((done := done + n_read) / total)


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
