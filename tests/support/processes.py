"""Real `slda` processes."""

import faulthandler
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support.api import LocalClient, ok
from tests.support.forks import ForkedCommand

SLDA = str(Path(sys.executable).with_name("slda"))


def wait_until(condition, seconds=180, pause=0.05):
    """The first true value of `condition()`. The limit only catches a hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            faulthandler.dump_traceback(sys.__stderr__)
            pytest.fail(f"still waiting after {seconds} s")
        time.sleep(pause)
    return value


def finished(client, path):
    """The job, model, batch or search at `path`, once it has ended."""

    def ended():
        resource = ok(client.get(path))
        return resource["status"] not in ("queued", "running") and resource

    return wait_until(ended, pause=0.15)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SLDA_")}
    settings = {"embeddings": os.environ["SLDA_EMBEDDINGS"], **settings}
    return inherited | {f"SLDA_{name.upper()}": str(value) for name, value in settings.items()}


def launch(arguments, variables, folder, streams, program=None):
    """A fork of `slda`, or else `program`, such as `SLDA` for a fresh interpreter."""
    arguments = [*map(str, arguments)]
    if program is None:
        return ForkedCommand(arguments, variables, folder, streams)
    with streams[0].open() as stdin, streams[1].open("a") as out, streams[2].open("a") as err:
        command = [program, *arguments]
        return subprocess.Popen(
            command, env=variables, cwd=folder, stdin=stdin, stdout=out, stderr=err
        )


def run(arguments, variables, folder=".", stdin="", program=None):
    """Runs a command to its end, as `subprocess.run` does."""
    with tempfile.TemporaryDirectory() as scratch:
        streams = [Path(scratch, name) for name in ("stdin", "stdout", "stderr")]
        streams[0].write_text(stdin)
        process = launch(arguments, variables, folder, streams, program)
        try:
            code = process.wait(180)
        finally:
            process.kill()
        return subprocess.CompletedProcess(arguments, code, *map(Path.read_text, streams[1:]))


class Process:
    """`slda ARGUMENTS`, with settings as keywords, its output in `log`, and `Popen`'s controls."""

    def __init__(self, folder, *arguments, program=None, **settings):
        self.log = folder / f"{arguments[0]}-{time.monotonic_ns()}.log"
        self.log.touch()
        streams = [Path(os.devnull), self.log, self.log]
        self._process = launch(arguments, environment(**settings), folder, streams, program)

    def __getattr__(self, name):
        return getattr(self._process, name)

    def children(self):
        return psutil.Process(self.pid).children(recursive=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.poll() is None:
            for child in self.children():
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            self.kill()
        self.wait()
        print(self.log.read_text()[-5000:])  # pytest shows it when the test fails


@contextmanager
def server(folder, *arguments, **settings):
    """`slda serve`, listening. Its `client` is an httpx client for its `url`."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with (
        Process(folder, "serve", "--port", port, *arguments, **settings) as process,
        LocalClient(url) as client,
    ):

        def answers():
            assert process.poll() is None, process.log.read_text()
            with suppress(httpx.TransportError):
                return client.get("/healthz")

        wait_until(answers)
        process.url, process.client = url, client
        yield process


@pytest.fixture
def start_server(tmp_path, database_url):
    """`start_server(*flags, **settings)` runs `slda serve` on this test's own database."""
    with ExitStack() as stack:
        yield lambda *flags, **settings: stack.enter_context(
            server(tmp_path, *flags, database_url=database_url, **settings)
        )


@pytest.fixture
def start_worker(tmp_path, database_url):
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(
            Process(tmp_path, "worker", database_url=database_url, **settings)
        )
