"""A batch's first tagging, and the check of its corpus's language."""

import numpy as np
from sqlalchemy import select, update

from app.core.storage.database import find
from app.corpora.rows import in_version, read_serials
from app.corpora.tables import DocumentRow
from app.jobs.attempt import Attempt
from app.jobs.tables import Job
from app.models.batches import Batch
from app.models.store import serve
from app.tagging.job import tag_waiting_rows
from app.text.learn.stock.repeats import spread
from app.text.mismatch import SAMPLE_SIZE, language_warnings


def run(attempt: Attempt) -> None:
    context = attempt.context
    with context.db.read() as session:
        batch = find(session, Batch, attempt.job.resource_id)
    tag_waiting_rows(attempt, batch.model_id, batch.corpus_id)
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
