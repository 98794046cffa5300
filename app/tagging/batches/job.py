"""The batch job: a model's topics for every document of a corpus."""

from app.core.storage.database import find
from app.jobs.attempt import Attempt
from app.models.store import serve
from app.tagging.assignments.table import save_assignments
from app.tagging.assignments.tagging import tag_corpus
from app.tagging.batches.tables import Batch


def run(attempt: Attempt) -> None:
    context = attempt.context
    with context.db.read() as session:
        batch = find(session, Batch, attempt.job.resource_id)
    analyzer = serve(context, batch.model_id).analyzer
    report = attempt.stage("assigning topics", 0.02, 0.97)
    tagged = tag_corpus(context, analyzer, batch.corpus_id, batch.corpus_version, report)
    attempt.stage("saving", 0.97, 1.0)
    save_assignments(attempt.write, batch.id, tagged.assignments)
    with attempt.succeed():
        pass  # a batch's status is its job's, so there is nothing else to publish
