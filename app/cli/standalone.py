"""From files to a report within this process, on a database that is thrown away."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy.exc import DBAPIError

from app.cli.files import as_files
from app.cli.terminal import err, one_line, progress_bar, tell_reading, warn
from app.codebook.codes import Code
from app.codebook.routes import read_codes
from app.core.context import Context
from app.core.notices import Notice
from app.core.storage.faults import storage_problem
from app.corpora.schemas import UploadFields
from app.corpora.service import find_ready_corpus, store_upload
from app.corpora.tables import Corpus
from app.corpora.upload.receiving import Manifest, Part, Upload
from app.exports.report.content import ReportQuery, check_query, gather
from app.exports.report.routes import report_file
from app.exports.report.sentences import headlines
from app.exports.report.wording import counted
from app.http.idempotency import NO_KEY
from app.http.problems import validating
from app.jobs import queue
from app.jobs.queue import Attempt, Report
from app.models.creation import create_model
from app.models.schemas import ModelRequest
from app.server.schema import migrate
from app.server.startup import load_settings
from app.tagging.tagging import Tagging, model_tagging
from app.training import job

# It waits until its input closes, which the system sees to however this process ends.
_JANITOR = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


def make_report(
    paths: Sequence[Path],
    destination: Path,
    reading: dict[str, Any],
    training: dict[str, Any],
    asked: dict[str, Any],
) -> list[str]:
    """Writes the report, and returns its findings."""
    vocabulary = reading.pop("vocabulary", None)
    with validating():
        fields, query = UploadFields(**reading), ReportQuery(**asked)
        request = ModelRequest(corpus_id="", **training)
    with _own_context() as context:
        with _showing("reading"):
            corpus = _read(context, paths, fields, vocabulary)
        check_query(corpus, query)
        tagging = _train(context, request.model_copy(update={"corpus_id": corpus.id}))
        err.print(f"Found {counted(len(tagging.model.codebook), 'topic')}.")
        warn(tagging.model.trained.facts.summary.warnings)
        with _showing("writing"):
            report = gather(tagging, query.resolved(tagging), compute_here=True)
            chunks = report_file(report, query.format)
            with destination.open("wb") as file:
                file.writelines(chunks)
        warn(report.notes)
        return [f"{each.kind}: {each}" for each in headlines(report)]


@contextmanager
def _own_context() -> Iterator[Context]:
    """Every temporary file goes into one folder, which outlives no crash and no kill."""
    folder, usual = tempfile.mkdtemp(prefix="slda-report-"), tempfile.tempdir
    janitor = [sys.executable, "-I", "-S", "-c", _JANITOR, folder]
    with subprocess.Popen(janitor, stdin=subprocess.PIPE, start_new_session=True):
        tempfile.tempdir = folder
        # Whatever service this shell is set up for, the texts stay out of it.
        own = {"data_dir": Path(folder), "database_url": None, "dask_scheduler": None}
        context = Context(
            load_settings(log_level="error", log_format="text").model_copy(update=own)
        )
        try:
            migrate(context.db)
            yield context
        except DBAPIError as error:
            raise storage_problem(error) or error from None
        finally:
            context.db.close()
            tempfile.tempdir = usual


def read_codebook(path: Path, sheet: str | None) -> list[Code]:
    with validating():
        fields = UploadFields(sheet=sheet)
    with _as_upload([path], fields) as upload:
        read = read_codes(upload, load_settings(log_level="error", log_format="text"))
    err.print(f"Codes in {one_line(path.name)}: {len(read.codebook):,}.")
    warn(read.warnings)
    return read.codebook


@contextmanager
def _as_upload(
    paths: Sequence[Path], fields: UploadFields, vocabulary: Path | None = None
) -> Iterator[Upload]:
    with as_files(paths) as files, tempfile.TemporaryFile() as spool:

        def spooled(path: Path) -> Part:
            start = spool.tell()
            with path.open("rb") as file:
                shutil.copyfileobj(file, spool)
            spool.flush()
            return Part(path.name, start, spool.tell() - start)

        manifest = Manifest(fields=fields, is_json=False, files=list(map(spooled, files)))
        manifest.vocabulary = spooled(vocabulary) if vocabulary else None
        yield Upload(manifest, spool)


def _read(
    context: Context, paths: Sequence[Path], fields: UploadFields, vocabulary: Path | None
) -> Corpus:
    with _as_upload(paths, fields, vocabulary) as upload:
        stored = store_upload(context, upload, None, NO_KEY)
    corpus = find_ready_corpus(context, stored.id)
    tell_reading(corpus.n_documents, corpus.read_as or {}, map(Notice.of, corpus.warnings))
    return corpus


def _train(context: Context, request: ModelRequest) -> Tagging:
    model = create_model(context, request)
    claimed = queue.claim(context.db, context.settings)
    assert claimed is not None
    with _showing("starting") as show:

        class Shown(Attempt):
            def stage(self, name: str, start: float, end: float) -> Report:
                report = super().stage(name, start, end)

                def shown(fraction: float) -> None:
                    report(fraction)
                    show(name, self.progress)

                shown(0.0)
                return shown

        job.run(Shown(context, claimed))
    return model_tagging(context, model.id)


@contextmanager
def _showing(name: str) -> Iterator[Callable[[str, float], None]]:
    """A bar. It only pulses until it is told a stage and its progress."""
    with progress_bar() as bar:
        task = bar.add_task(name, total=None)
        yield lambda stage, done: bar.update(task, total=1, completed=done, description=stage)
