"""Making, growing and reading corpora."""

import json
import tempfile
from collections.abc import Iterable
from io import BytesIO
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.core.context import Context
from app.core.documents import Document
from app.core.errors import Problem, quoted
from app.core.storage.blobs import read_chunks, write_blob
from app.core.storage.columns import new_id
from app.corpora.rows import find_corpus, in_version, to_document
from app.corpora.schemas import CorpusReply, DocumentReply, DryRunReply, UploadFields, UploadReply
from app.corpora.tables import Corpus, DocumentRow
from app.corpora.upload.reading import Intake, default_name
from app.corpora.upload.receiving import Manifest, Part, Upload
from app.corpora.writer import Writer, wait_for_turn
from app.http.idempotency import NO_KEY, IdempotencyKey
from app.jobs import queue
from app.jobs.queue import Attempt
from app.jobs.tables import Job
from app.readers.options import ReadAs

SPOOL_BLOB = "upload"


class _Repeated(Exception):
    """A request with the same idempotency key finished first."""


def create_corpus(
    context: Context, documents: Iterable[Document], *, name: str, corpus_id: str, read_as: ReadAs
) -> UploadReply:
    """Upload the cells of documents that this program made. `read_as` says what they hold."""
    data = json.dumps([document.cells for document in documents]).encode()
    roles = read_as.model_dump(include={"text_columns", "id_column", "date_column"})
    files = [Part(f"{name}.json", 0, len(data))]
    manifest = Manifest(fields=UploadFields(name=name, **roles), is_json=False, files=files)
    return store_upload(context, Upload(manifest, BytesIO(data)), None, NO_KEY, corpus_id)


def try_upload(context: Context, upload: Upload, corpus_id: str | None) -> DryRunReply:
    corpus = find_ready_corpus(context, corpus_id) if corpus_id else None
    return Intake(context, corpus, upload).dry_run()


def store_upload(
    context: Context, upload: Upload, corpus_id: str | None, key: IdempotencyKey, own_id: str = ""
) -> UploadReply:
    """Makes a corpus, or appends to the one named. Raises `Busy` if that has another writer.

    A new corpus gets `own_id`, if one is given.
    """
    if repeated := _earlier_reply(context, upload, key):
        return repeated
    target = corpus_id or own_id or new_id("cor")
    writer = Writer(context.db, target, context.settings.job_lease_seconds)
    if corpus_id is None:
        writer.create()
    else:
        writer.take_turn()
    try:
        with writer.holding():
            intake = Intake(context, writer.corpus(), upload)
            intake.write(writer)
            with context.db.write() as session:
                if key.earlier(session, upload.fingerprint):
                    raise _Repeated
                outcome = f"{writer.corpus_id} {intake.counts.model_dump_json()}"
                key.record(session, upload.fingerprint, outcome)
                return intake.publish(writer, session)
    except (_Repeated, Problem):
        # A retry that waited behind the first try finds that one's ids in its way.
        if repeated := _earlier_reply(context, upload, key):
            return repeated
        raise


def queue_upload(
    context: Context, upload: Upload, corpus_id: str | None, key: IdempotencyKey
) -> UploadReply:
    """Queue a job, and put the files into the database, which is all that a worker can reach."""
    if repeated := _earlier_reply(context, upload, key):
        return repeated
    job_id = new_id("job")
    upload.spool.seek(0)
    write_blob(context.db.write, job_id, SPOOL_BLOB, upload.spool)
    with context.db.write() as session:
        if earlier := key.earlier(session, upload.fingerprint):
            return _reply_for(session, earlier)
        target = find_corpus(session, corpus_id, lock=True).id if corpus_id else new_id("cor")
        payload = upload.manifest.model_dump()
        queue.enqueue(session, "upload", target, corpus_id=target, payload=payload, job_id=job_id)
        if corpus_id is None:
            session.add(Corpus(id=target, name=default_name(upload), job_id=job_id))
        key.record(session, upload.fingerprint, job_id)
        session.flush()
        return _reply_for(session, job_id)


def find_ready_corpus(context: Context, corpus_id: str) -> Corpus:
    with context.db.read() as session:
        corpus = find_corpus(session, corpus_id)
    queue.require_success(corpus, "corpus", corpus_id)
    return corpus


def get_document(context: Context, corpus_id: str, document_id: str) -> dict[str, Any]:
    corpus = find_ready_corpus(context, corpus_id)
    query = select(DocumentRow).where(in_version(corpus_id, corpus.version))
    with context.db.read() as session:
        row = session.scalar(query.where(DocumentRow.document_id == document_id))
    if row is None:
        raise Problem("not_found", f"The corpus has no document {quoted(document_id)}.")
    return DocumentReply.fields_of(to_document(row))


def _earlier_reply(context: Context, upload: Upload, key: IdempotencyKey) -> UploadReply | None:
    if key.digest is None:
        return None
    with context.db.write() as session:
        earlier = key.earlier(session, upload.fingerprint)
        return _reply_for(session, earlier) if earlier else None


def _reply_for(session: Session, outcome: str) -> UploadReply:
    """`outcome` is a corpus's id and the upload's counts, or the id of an upload's job."""
    resource_id, _, counts = outcome.partition(" ")
    job = session.get(Job, resource_id)
    corpus = CorpusReply.model_validate(
        find_corpus(session, job.resource_id if job else resource_id)
    )
    of_job = {"job_id": job.id, "status": job.status, "error": job.error} if job else {}
    return UploadReply(**corpus.model_dump() | of_job | json.loads(counts or "{}"))


def run(attempt: Attempt) -> None:
    """The job that reads an upload which `queue_upload` stored."""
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
        wait_for_turn(writer.take_turn)
        with writer.holding():
            report = attempt.stage("reading", 0.05, 0.99)
            intake = Intake(context, writer.corpus(), Upload(manifest, spool))
            intake.write(writer, lambda: report(spool.tell() / size))
            with attempt.succeed() as session:
                intake.publish(writer, session)
