"""A real server process on loopback, with a database of its own, for benchmarks to drive."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks.cache import ROOT

START_SECONDS = 300
JOB_SECONDS = 3600


@dataclass(frozen=True)
class Server:
    port: int
    client: httpx.Client
    process: psutil.Process

    def get(self, path: str, **query: Any) -> Any:
        return _json(self.client.get(path, params=query or None))

    def post(self, path: str, body: object) -> Any:
        return _json(self.client.post(path, json=body))

    def upload(self, path: Path, **fields: str) -> str:
        """The id of a new corpus."""
        with path.open("rb") as file:
            reply = self.client.post("/v1/corpora", files={"file": (path.name, file)}, data=fields)
        return str(_json(reply)["id"])

    def train(self, corpus_id: str, n_topics: int | None, **settings: Any) -> str:
        """The id of a new model, once it has succeeded. It reads words only unless told more."""
        settings = {"embedding": None} | settings
        model = self.post("/v1/models", {"corpus_id": corpus_id, "n_topics": n_topics, **settings})
        self.wait(model["job_id"])
        return str(model["id"])

    def wait(self, job_id: str) -> None:
        deadline = time.monotonic() + JOB_SECONDS
        while (job := self.get(f"/v1/jobs/{job_id}"))["status"] != "succeeded":
            if job["status"] not in ("queued", "running") or time.monotonic() > deadline:
                raise RuntimeError(f"The job did not succeed: {job}")
            time.sleep(0.1)


def write_rows(path: Path, rows: Iterable[object]) -> Path:
    """A JSON Lines file to upload."""
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def _json(reply: httpx.Response) -> Any:
    if reply.is_error:
        raise RuntimeError(f"{reply.request.url.path} gave {reply.status_code}: {reply.text}")
    return reply.json()


@contextmanager
def serve(*arguments: str, settings: Mapping[str, str] | None = None) -> Iterator[Server]:
    """`slda serve` with these arguments and SLDA_ settings, on a new SQLite database."""
    with tempfile.TemporaryDirectory() as data:
        command = [str(Path(sys.executable).with_name("slda")), "serve", *arguments]
        with listen(command, "/readyz", {"SLDA_DATA_DIR": data, **(settings or {})}) as server:
            yield server


@contextmanager
def listen(command: Sequence[str], probe: str, settings: Mapping[str, str]) -> Iterator[Server]:
    """Run a command that takes `--port`, from when `probe` answers until the block ends."""
    port = _free_port()
    # The caller's own SLDA_ settings could point the benchmark at a database in use.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SLDA_")}
    with (
        tempfile.NamedTemporaryFile() as log,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}", timeout=JOB_SECONDS, trust_env=False
        ) as client,
        subprocess.Popen(
            [*command, "--port", str(port)],
            env={**inherited, **settings},
            cwd=ROOT,
            stdout=log,
            stderr=log,
        ) as process,
    ):
        try:
            if not _becomes_ready(process, client, probe):
                raise RuntimeError(f"The server did not start:\n{Path(log.name).read_text()}")
            yield Server(port, client, psutil.Process(process.pid))
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
            process.kill()


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def _becomes_ready(process: subprocess.Popen[bytes], client: httpx.Client, probe: str) -> bool:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if client.get(probe, timeout=5).is_success:
                return True
        time.sleep(0.1)
    return False
