"""The job that tags the rows appended to a model's corpus."""

from sqlalchemy import func, select

from app.core.errors import Problem
from app.core.storage.blobs import MissingBlob
from app.corpora.rows import find_corpus, in_version
from app.corpora.tables import DocumentRow
from app.jobs.attempt import Attempt
from app.models.store import find_model
from app.tagging.appended import last_tagged, tag_next_rows


def run(attempt: Attempt) -> None:
    try:
        _tag(attempt, attempt.job.payload["model_id"])
    except MissingBlob:
        pass  # The model or its corpus has been deleted, so there is nothing left to tag.
    except Problem as problem:
        if problem.code != "not_found":
            raise
    with attempt.succeed():
        pass


def _tag(attempt: Attempt, model_id: str) -> None:
    context, report = attempt.context, attempt.stage("assigning topics", 0.0, 1.0)
    with context.db.read() as session:
        corpus = find_corpus(session, find_model(session, model_id).corpus_id or "")
        is_waiting = DocumentRow.serial > last_tagged(context, model_id)
        waiting = select(func.count()).where(in_version(corpus.id, corpus.version), is_waiting)
        total, done = session.scalar(waiting) or 1, 0
    while n_read := tag_next_rows(context, model_id, corpus.id, corpus.version):
        report((done := done + n_read) / total)
