"""Takes jobs, runs each in a child process, and keeps its lease alive."""

import json
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import psutil
import structlog

from app.core.context import Context
from app.core.errors import Problem
from app.core.settings import Settings
from app.core.storage.faults import NewerSchema, storage_problem
from app.jobs import queue
from app.jobs.queue import Lease, LeaseLost
from app.jobs.tables import Job
from app.server.worker.sweep import sweep
from app.tagging.job import queue_taggings
from app.watches import deliveries
from app.watches.schedule import queue_checks

# The kernel's count of processes killed for memory: this cgroup's if we can see it, else all.
_OOM_COUNTERS = ("/sys/fs/cgroup/memory.events", "/proc/vmstat")

log = structlog.get_logger()

_POLL_SECONDS = 0.2
_HEARTBEAT_SECONDS = 0.5
_RETRY_SECONDS = 1.0
_SWEEP_SECONDS = 5.0
_WATCH_SECONDS = 1.0
_TAGGING_SECONDS = 2.0

Changes = dict[str, Any]


class JobProcess:
    """The worker's view of the child process that runs an attempt."""

    def __init__(self, settings: Settings, lease: Lease) -> None:
        self.progress = 0.0
        self.stage: str | None = "starting"
        self.error: Problem | None = None
        self.last_report = time.monotonic()
        self._oom_kills = _count_oom_kills()
        # -P keeps the working directory off the path, where an app.py would shadow this package.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "app.server.worker.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        assert self._process.stdin is not None
        self._stdin = self._process.stdin
        self._listener = threading.Thread(target=self._listen, args=(self._process.stdout,))
        self._listener.start()
        task = {
            "settings": settings.model_dump(mode="json"),
            "job_id": lease.job_id,
            "attempt": lease.attempt,
        }
        with suppress(BrokenPipeError):  # it is dead already, as `wait` will tell
            self._stdin.write(json.dumps(task).encode() + b"\n")

    def wait(self, seconds: float) -> bool:
        """Whether it has ended."""
        self._listener.join(seconds)
        return not self._listener.is_alive()

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self._listener.join()
        self._stdin.close()

    def memory_bytes(self) -> int:
        try:
            return psutil.Process(self._process.pid).memory_info().rss
        except psutil.Error:
            return 0

    def was_killed_for_memory(self) -> bool:
        return self._process.wait() == -signal.SIGKILL and _count_oom_kills() > self._oom_kills

    def cause_of_death(self) -> str:
        code = self._process.wait()
        if code < 0:
            return f"its process was killed by signal {-code}"
        return f"its process ended with exit code {code}"

    def _listen(self, channel: IO[bytes]) -> None:
        with channel:
            for line in channel:
                if not line.endswith(b"\n"):  # killed in mid-sentence
                    break
                message = json.loads(line)
                self.last_report = time.monotonic()
                if "error" in message:
                    self.error = Problem(**message["error"])
                else:
                    self.progress, self.stage = message["progress"], message["stage"]


def _count_oom_kills() -> int:
    for path in _OOM_COUNTERS:
        with suppress(OSError, KeyError):
            counters = dict(line.split() for line in Path(path).read_text().splitlines())
            return int(counters["oom_kill"])
    return 0


class Worker:
    def __init__(self, context: Context) -> None:
        self.settings = context.settings
        self.db = context.db.everywhere()
        self.outdated: str | None = None  # why it stopped by itself
        self._stopping = threading.Event()
        self._running: dict[threading.Thread, Job] = {}
        self._context = context
        self._sending: dict[threading.Thread, deliveries.Claim] = {}

    def run(self) -> None:
        """Work until `stop` or a newer schema. An outage of the database only pauses it."""
        chores = [
            threading.Thread(target=self._repeat, args=(chore,), name=chore.__name__)
            for chore in (self._sweep, self._queue_taggings, self._queue_checks, self._deliver)
        ]
        for thread in chores:
            thread.start()
        self._repeat(self._take_job)
        for thread in (*chores, *self._running):
            thread.join()

    def _repeat(self, step: Callable[[], None]) -> None:
        while not self._stopping.is_set():
            with self._surviving_errors():
                step()

    @contextmanager
    def _surviving_errors(self) -> Iterator[None]:
        try:
            yield
        except NewerSchema as error:  # its jobs' leases lapse, and a newer worker takes them
            log.error("worker outdated", cause=str(error))
            self.outdated = str(error)
            self.stop()
        except Exception as error:
            if problem := storage_problem(error):
                log.warning("worker waiting", cause=problem.detail)
            else:
                log.exception("worker error")
            self._stopping.wait(_RETRY_SECONDS)

    def stop(self) -> None:
        """Hand back the current jobs and end `run`. Safe in a signal handler or another thread."""
        self._stopping.set()

    def _sweep(self) -> None:
        sweep(self.db)
        self._stopping.wait(_SWEEP_SECONDS)

    def _queue_taggings(self) -> None:
        queue_taggings(self.db)
        self._stopping.wait(_TAGGING_SECONDS)

    def _queue_checks(self) -> None:
        queue_checks(self.db)
        self._stopping.wait(_WATCH_SECONDS)

    def _deliver(self) -> None:
        """A stop waits for no receiver: what is cut short is sent again."""
        self._sending = {thread: its for thread, its in self._sending.items() if thread.is_alive()}
        if claimed := deliveries.claim(self.db, self._sending.values()):
            deliver = self._surviving_errors()(deliveries.deliver)
            thread = threading.Thread(target=deliver, args=(self._context, claimed), daemon=True)
            thread.start()
            self._sending[thread] = claimed
        else:
            self._stopping.wait(_POLL_SECONDS if self._sending else _WATCH_SECONDS)

    def _take_job(self) -> None:
        self._running = {thread: job for thread, job in self._running.items() if thread.is_alive()}
        if job := queue.claim(self.db, self.settings, list(self._running.values())):
            run_job = self._surviving_errors()(self._run_job)
            thread = threading.Thread(target=run_job, args=(job,), name=job.id)
            thread.start()
            self._running[thread] = job
        else:
            self._stopping.wait(_POLL_SECONDS)

    def _run_job(self, job: Job) -> None:
        fields = {"job_id": job.id, "kind": job.kind, "workspace": job.workspace}
        log.info("job started", **fields, attempt=job.attempt)
        lease = Lease(job.id, job.attempt)
        process = JobProcess(self.settings, lease)
        try:
            try:
                outcome = self._watch(job, lease, process)
            finally:
                process.stop()
            while not self._try_update(lease, outcome) and not self._stopping.wait(_RETRY_SECONDS):
                pass
        except LeaseLost:
            pass  # the child has published its result, or the job was canceled or taken over
        with self.db.read() as session:
            ended = session.get_one(Job, job.id)
        code = ended.error and ended.error["code"]
        log.info("job ended", **fields, status=ended.status, error=code)

    def _watch(self, job: Job, lease: Lease, process: JobProcess) -> Changes:
        """Wait for the attempt's end, and say what becomes of the job if it is still running."""
        settings = self.settings
        while not process.wait(min(_HEARTBEAT_SECONDS, settings.job_lease_seconds / 4)):
            if self._stopping.is_set():
                return {"status": "queued", "stage": None, "hand_backs": Job.hand_backs + 1}
            if settings.job_memory_bytes and process.memory_bytes() > settings.job_memory_bytes:
                cause = f"it passed SLDA_JOB_MEMORY_BYTES, {settings.job_memory_bytes:,}"
                return _out_of_memory(cause)
            if time.monotonic() - process.last_report > settings.job_stall_seconds:
                return self._interrupted(job, "its process stopped answering")
            self._try_update(lease, queue.heartbeat(settings, process.progress, process.stage))
        if process.error and process.error.code == "database_unavailable":
            return self._interrupted(job, "it lost the database")
        if process.error:
            return queue.failure(process.error)
        if process.was_killed_for_memory():
            return _out_of_memory("the kernel killed it")
        return self._interrupted(job, process.cause_of_death())

    def _interrupted(self, job: Job, cause: str) -> Changes:
        if job.attempt - job.hand_backs >= self.settings.job_max_attempts:
            return queue.failure(queue.attempts_exhausted(self.settings, cause))
        return {"status": "queued", "stage": None}

    def _try_update(self, lease: Lease, changes: Changes) -> bool:
        """False during an outage, which need not cost the work done so far."""
        try:
            with self.db.write() as session:
                lease.update(session, **changes)
        except Exception as error:
            if (problem := storage_problem(error)) is None:
                raise
            log.warning("job not updated", job_id=lease.job_id, cause=problem.detail)
            return False
        return True


def _out_of_memory(cause: str) -> Changes:
    remedy = "Use fewer topics or a smaller `max_vocabulary`, or ask whoever runs the service."
    return queue.failure(Problem("out_of_memory", f"It ran out of memory: {cause}. {remedy}"))
