"""The process that runs one attempt: `python -m app.server.worker.child`.

Its task comes as one line of JSON on standard input, which the worker then holds open. It
answers with lines of JSON on standard output: its progress at intervals, and any error.
"""

import json
import os
import signal
import sys
import threading
import time
from typing import TextIO

import structlog

from app.core.context import Context
from app.core.errors import Problem
from app.core.imports import lasting_imports
from app.core.settings import Settings
from app.core.storage.database import find
from app.core.storage.faults import storage_problem
from app.jobs.queue import Attempt, LeaseLost
from app.jobs.tables import Job
from app.server.monitoring.logs import configure_logs
from app.server.worker.handlers import load_handler

_REPORT_SECONDS = 0.25
_NICENESS = 10


def main() -> None:
    # Signals to the whole process group are the worker's business: it hands the job back.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    channel = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # so that a stray print cannot garble it
    line = sys.stdin.readline()
    if not line:
        return
    task = json.loads(line)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)  # serving comes first; threads started from here inherit it
    settings = Settings.model_validate(task["settings"])
    configure_logs(settings)
    structlog.contextvars.bind_contextvars(job_id=task["job_id"])
    try:
        context = Context(settings)
        with context.db.everywhere().read() as session:
            job = find(session, Job, task["job_id"])
        if job.attempt == task["attempt"]:
            attempt = Attempt(context, job)
            threading.Thread(target=_keep_reporting, args=(attempt, channel), daemon=True).start()
            with lasting_imports():
                run = load_handler(job.kind)
            run(attempt)
    except LeaseLost:
        pass
    except Exception as error:
        details = _as_problem(error).details()
        _send(channel, error=details.model_dump(exclude={"type", "title", "status"}))
    os._exit(0)  # the result is committed, and the threads above would hold up a clean exit


def _as_problem(error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, MemoryError):
        return Problem(
            "out_of_memory", "It ran out of memory. Ask whoever runs the service for more."
        )
    if problem := storage_problem(error):
        return problem
    structlog.get_logger().exception("job failed")
    return Problem("internal_error", f"It failed with {error!r:.500}.")


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the worker is gone, however it ended
    os._exit(1)


def _keep_reporting(attempt: Attempt, channel: TextIO) -> None:
    while True:
        _send(channel, progress=attempt.progress, stage=attempt.stage_name)
        time.sleep(_REPORT_SECONDS)


def _send(channel: TextIO, **message: object) -> None:
    try:
        channel.write(json.dumps(message) + "\n")
    except OSError:
        os._exit(1)


if __name__ == "__main__":
    main()
