"""The job that tags the rows which a version has not read yet."""

from sqlalchemy import func, select

from app.core.errors import Problem
from app.core.storage.blobs import MissingBlob
from app.corpora.rows import find_corpus, in_version
from app.corpora.tables import DocumentRow
from app.jobs.attempt import Attempt
from app.models.store import find_model
from app.tagging.parts import last_tagged, tag_next_rows


def run(attempt: Attempt) -> None:
    try:
        tag_waiting_rows(attempt, **attempt.job.payload)
    except MissingBlob:
        pass  # The model or its corpus has been deleted, so there is nothing left to tag.
    except Problem as problem:
        if problem.code != "not_found":
            raise
    with attempt.succeed():
        pass


def tag_waiting_rows(attempt: Attempt, model_id: str, corpus_id: str) -> None:
    context, report = attempt.context, attempt.stage("assigning topics", 0.0, 0.97)
    with context.db.read() as session:
        model, corpus = find_model(session, model_id), find_corpus(session, corpus_id)
        is_waiting = DocumentRow.serial > last_tagged(context, model, corpus.id)
        waiting = select(func.count()).where(in_version(corpus.id, corpus.version), is_waiting)
        total, done = session.scalar(waiting) or 1, 0
    while n_read := tag_next_rows(context, model, corpus):
        report((done := done + n_read) / total)
