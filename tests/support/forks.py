"""Processes forked from one that has loaded the service, which spares each two seconds of imports.

A fork is a real process, but it cannot show what happens while Python starts and imports. Tests of
that, or of variables that are read then, ask for a fresh interpreter.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload([__name__, "tests.support.warmed"])


class ForkedCommand:
    """`slda ARGUMENTS`, controlled like a `Popen`. `streams` are its three standard files."""

    def __init__(self, arguments, environment, folder, streams):
        self._arguments = arguments
        self._process = FORKS.Process(target=_run, args=(arguments, environment, folder, streams))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self._arguments, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _run(arguments, environment, folder, streams):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    tempfile.tempdir = None  # it remembers TMPDIR
    for descriptor, (path, mode) in enumerate(zip(streams, "raa", strict=True)):
        with path.open(mode) as file:
            os.dup2(file.fileno(), descriptor)
    with open(0, closefd=False) as sys.stdin:
        sys.argv = ["slda", *arguments]
        from app.cli import main  # only now, since its consoles read the environment

        main()
