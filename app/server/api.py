"""Runs the API under uvicorn, in this process or in several."""

import multiprocessing
import os
import shutil
import socket
import tempfile
import threading
from collections.abc import Callable
from functools import partial
from multiprocessing.process import BaseProcess
from types import FrameType

import structlog
import uvicorn
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from app.core.imports import lasting_imports
from app.core.settings import Settings
from app.server.monitoring.logs import configure_logs
from app.server.startup import fail

log = structlog.get_logger()

_BACKLOG = 2048
# Longer than gateways keep an idle connection, so that we never close one as they reuse it.
_KEEP_ALIVE_SECONDS = 75
# A busy machine must not be taken for a hung process.
_HUNG_SECONDS = 60


def listen(settings: Settings) -> socket.socket:
    host = settings.host.strip("[]")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server(
            (host, settings.port), family=family, backlog=_BACKLOG, dualstack_ipv6=host == "::"
        )
    except (OSError, ValueError, TypeError) as error:
        cause = (getattr(error, "strerror", None) or str(error)).partition(" (while")[0]
        fail(
            f"Cannot listen on {host}, port {settings.port} ({cause}). "
            "Choose another --port or --host."
        )


def run_api(settings: Settings, listener: socket.socket, on_stop: Callable[[], None]) -> None:
    """Serve until SIGTERM or Ctrl-C. Then call `on_stop`, and finish the requests in progress."""
    config = uvicorn.Config(
        partial(_load_app, settings),
        factory=True,
        workers=settings.workers,
        root_path=settings.root_path,
        lifespan="on",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,  # the guard must see the real peer
        backlog=_BACKLOG,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=settings.drain_seconds,
        timeout_worker_healthcheck=_HUNG_SECONDS,
    )
    if settings.workers == 1:
        _Server(config, on_stop).run([listener])
        return
    with tempfile.TemporaryDirectory(prefix="slda-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        os.environ["PYTHONSAFEPATH"] = "1"  # keeps the working directory off the children's path
        supervisor = _Supervisor(config, listener, on_stop)
        supervisor.run()
    if any(process.exitcode == STARTUP_FAILURE for process in supervisor.processes):
        fail("An API process could not start. The log above has the cause.")


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_stop: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_stop = on_stop

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._on_stop()
        super().handle_exit(sig, frame)


class _Supervisor(Multiprocess):
    def __init__(
        self, config: uvicorn.Config, listener: socket.socket, on_stop: Callable[[], None]
    ) -> None:
        super().__init__(config, [listener])
        self._on_stop = on_stop

    def terminate_all(self) -> None:
        self._on_stop()
        self.sockets[0].close()  # or new connections would wait for a reply that never comes
        super().terminate_all()


def _load_app(settings: Settings) -> ASGIApp:
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
        configure_logs(settings)
    try:
        with lasting_imports():
            from app.server.main import create_app  # a supervisor has no use for it

            return create_app(settings)
    except Exception:
        log.exception("the API cannot start")
        raise SystemExit(STARTUP_FAILURE) from None  # or the supervisor would try for ever


def _exit_with(parent: BaseProcess) -> None:
    parent.join()  # returns however the parent ended
    shutil.rmtree(os.environ["PROMETHEUS_MULTIPROC_DIR"], ignore_errors=True)
    os._exit(1)
