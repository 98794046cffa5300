"""The worker's view of the child process that runs an attempt."""

import json
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from app.core.errors import Problem
from app.core.settings import Settings
from app.jobs.queue import Lease

# The kernel's count of processes killed for memory: this cgroup's if we can see it, else all.
_OOM_COUNTERS = ("/sys/fs/cgroup/memory.events", "/proc/vmstat")


class JobProcess:
    def __init__(self, settings: Settings, lease: Lease) -> None:
        self.progress = 0.0
        self.stage: str | None = "starting"
        self.error: Problem | None = None
        self.last_pulse = time.monotonic()
        self._oom_kills = _count_oom_kills()
        # -P keeps the working directory off the path, where an app.py would shadow this package.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "app.server.worker.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        assert self._process.stdin is not None
        self._orders = self._process.stdin
        self._listener = threading.Thread(target=self._listen, args=(self._process.stdout,))
        self._listener.start()
        orders = {
            "settings": settings.model_dump(mode="json"),
            "job_id": lease.job_id,
            "attempt": lease.attempt,
        }
        with suppress(BrokenPipeError):  # it is dead already, as `wait` will tell
            self._orders.write(json.dumps(orders).encode() + b"\n")

    def wait(self, seconds: float) -> bool:
        """Whether it has ended."""
        self._listener.join(seconds)
        return not self._listener.is_alive()

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self._listener.join()
        self._orders.close()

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
                self.last_pulse = time.monotonic()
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
