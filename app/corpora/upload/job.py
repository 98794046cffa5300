"""An asynchronous upload, as a worker runs it."""

import tempfile

from app.core.storage.blobs import read_chunks
from app.corpora.service import SPOOL_BLOB
from app.corpora.upload.reading import Intake
from app.corpora.upload.receiving import Manifest, Upload
from app.corpora.writer import Writer, wait_for_turn
from app.jobs.attempt import Attempt


def run(attempt: Attempt) -> None:
    context, job = attempt.context, attempt.job
    manifest = Manifest.model_validate(job.payload)
    last = max([*manifest.files, *filter(None, [manifest.vocabulary])], key=lambda p: p.start)
    size = max(last.start + last.size, 1)
    with tempfile.TemporaryFile() as spool:
        report = attempt.stage("fetching the files", 0.0, 0.05)
        for chunk in read_chunks(context.db, job.id, SPOOL_BLOB):
            spool.write(chunk)
            report(spool.tell() / size)
        attempt.stage("waiting for another upload", 0.05, 0.05)
        writer = Writer(
            context.db, job.resource_id, context.settings.job_lease_seconds, attempt.write
        )
        is_dirty = wait_for_turn(writer.take_turn)
        with writer.holding():
            if is_dirty:
                writer.undo()
            report = attempt.stage("reading", 0.05, 0.99)
            intake = Intake(context, writer.corpus(), Upload(manifest, spool))
            intake.write(writer, lambda: report(spool.tell() / size))
            with attempt.succeed() as session:
                intake.publish(writer, session)
