"""Sending files to the service, and following the jobs that result."""

from pathlib import Path
from typing import Any

from app.cli.terminal import progress_bar
from slda_client import Client
from slda_client.replies import Job, Upload

# A gateway would give up on one request that reads more than this, so a job reads it.
_BACKGROUND_BYTES = 10 * 2**20


def send_files(client: Client, paths: list[Path], fields: dict[str, Any]) -> Upload:
    """Returns once the rows are stored."""
    from app.cli.files import as_files  # the readers are slow to import

    with as_files(paths) as files, progress_bar() as bar:
        size = sum(file.stat().st_size for file in files)
        task = bar.add_task("uploading", total=size)
        upload = client.corpora.upload(
            *files,
            background=size > _BACKGROUND_BYTES,
            on_sent=lambda n_bytes: bar.advance(task, n_bytes),
            **fields,
        )
    follow(client, upload.job_id if upload.n_added is None else None)
    return upload


def follow(client: Client, job_id: str | None) -> None:
    """Show the job's progress until it succeeds. Ctrl-C cancels it."""
    if job_id is None:
        return
    with progress_bar() as bar:
        task = bar.add_task("queued", total=1)

        def show(job: Job) -> None:
            bar.update(task, completed=job.progress, description=job.stage or job.status)

        try:
            client.jobs.wait(job_id, on_progress=show)
        except KeyboardInterrupt:
            client.jobs.cancel(job_id)
            raise
