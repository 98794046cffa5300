"""The batch job: a model's topics for every document of a corpus."""

from sqlalchemy import update

from app.core.storage.database import find
from app.corpora.rows import read_serials
from app.jobs.attempt import Attempt
from app.jobs.tables import Job
from app.models.store import serve
from app.tagging.assigning import tag_corpus
from app.tagging.assignments import save_assignments
from app.tagging.batches.tables import Batch
from app.tagging.blanking import blank_erased
from app.text.learn.stock.repeats import spread
from app.text.mismatch import SAMPLE_SIZE, language_warnings


def run(attempt: Attempt) -> None:
    context = attempt.context
    with context.db.read() as session:
        batch = find(session, Batch, attempt.job.resource_id)
    analyzer = serve(context, batch.model_id).analyzer
    report = attempt.stage("assigning topics", 0.02, 0.97)
    tagged = tag_corpus(context, analyzer, batch.corpus_id, batch.corpus_version, report)
    serials = spread(tagged.assignments.serials, SAMPLE_SIZE)
    sample = read_serials(context.db, batch.corpus_id, serials).values()
    warnings = language_warnings(analyzer.pipeline, [document.content for document in sample])
    attempt.stage("saving", 0.97, 1.0)
    save_assignments(attempt.write, batch.id, tagged.assignments)
    blank_erased(context.db, batch.corpus_id, batch.id)
    # A batch's status is its job's, so there is little else to publish.
    with attempt.succeed() as session:
        payload = {"warnings": warnings}
        session.execute(update(Job).filter_by(id=attempt.job.id).values(payload=payload))
