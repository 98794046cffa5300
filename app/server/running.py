"""The life of `slda serve` and `slda worker`, from start-up to a clean stop."""

import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import structlog

from app.core.settings import Settings
from app.exports.scratch import sweep_scratch
from app.server.api import listen, run_api
from app.server.gateway.guard import is_private
from app.server.keys.service import has_keys
from app.server.startup import describe_database, fail, make_temporary_folder, open_database
from app.server.worker.loop import Worker

log = structlog.get_logger()

_SIGNAL_SECONDS = 0.2


def serve(settings: Settings, *, with_worker: bool, with_demo: bool) -> None:
    # uvicorn has handlers of its own while it serves, and calls this one once it has drained.
    _on_stop_signals(sys.exit)
    make_temporary_folder()
    sweep_scratch()  # a worker does so too, but may be on another machine
    with listen(settings) as listener, open_database(settings) as context:
        if with_demo:
            from app.server.demo import add_demo

            if add_demo(context):
                log.info("training the example corpus", alias="demo")
        _announce(settings, listener, has_keys(context.db))
        worker = Worker(context)
        if not with_worker:
            worker.stop()
        with _running(worker):
            run_api(settings, listener, worker.stop)


def work(settings: Settings) -> None:
    _on_stop_signals(sys.exit)
    make_temporary_folder()
    with open_database(settings) as context:
        worker = Worker(context)
        _on_stop_signals(worker.stop)
        log.info("waiting for jobs", database=describe_database(settings))
        with _running(worker) as thread:
            # A signal that lands on another thread would not wake an endless wait to handle it.
            while thread.is_alive():
                thread.join(_SIGNAL_SECONDS)
        if worker.outdated:
            fail(worker.outdated)


@contextmanager
def _running(worker: Worker) -> Iterator[threading.Thread]:
    thread = threading.Thread(target=worker.run, name="worker")
    thread.start()
    try:
        yield thread
    finally:
        _on_stop_signals(lambda: None)  # a second Ctrl-C must not cost the job its hand-back
        worker.stop()
        thread.join()
        log.info("stopped")


def _on_stop_signals(action: Callable[[], object]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: action())


def _announce(settings: Settings, listener: socket.socket, keys_exist: bool) -> None:
    address, port, *_ = listener.getsockname()
    host = "localhost" if address in ("0.0.0.0", "::") else address
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    log.info("serving", pages=f"{url}/", docs=f"{url}/docs", database=describe_database(settings))
    if settings.root_path:
        log.info("expecting a gateway that strips the prefix", root_path=settings.root_path)
    if settings.auth == "none" and not is_private(settings):
        log.warning("SLDA_AUTH is none: whoever reaches this port can read and delete everything")
    elif settings.auth != "none" and (settings.auth or keys_exist or not is_private(settings)):
        log.info("requests need an API key: make one with `slda keys create`")
