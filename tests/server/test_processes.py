"""`slda serve` as a process: its children, its signals and its end."""

import json
import os
import signal
import socket
from functools import partial

import httpx
import psutil
import pytest

from tests.support.api import ok, serve
from tests.support.jobs import Training, is_gone, job_process
from tests.support.operating import events, raw_request, scrape
from tests.support.processes import SLDA, server, wait_until
from tests.support.tickets import TICKETS

# Enough to outlast the test by far.
ENDLESS = {"n_topics": 40, "effort": 100, "method": "vb"}
DOCUMENTS = [f"{a['text']} {b['text']}" for a in TICKETS for b in TICKETS[::2]]

fresh_server = partial(server, program=SLDA)


@pytest.fixture
def api(tmp_path):
    """A second replica, through which the test looks at the database."""
    with serve(f"sqlite:///{tmp_path}/slda-data/slda.db", backend="numpy") as client:
        yield client


def refuses_connections(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", httpx.URL(url).port)) != 0


def wait_for_a_niced_job(process):
    job, serving = job_process(process), psutil.Process(process.pid).nice()
    wait_until(lambda: job.nice() == min(serving + 10, 19))


@pytest.mark.slow
@pytest.mark.parametrize(("stop", "n_workers"), [(signal.SIGTERM, 2), (signal.SIGINT, 1)])
def test_a_stop_drains_requests_and_hands_the_job_back(tmp_path, api, stop, n_workers):
    body = json.dumps({"documents": ["late, but not lost"]}).encode()
    training = Training(api, DOCUMENTS, ENDLESS)
    with (
        fresh_server(
            tmp_path, "--workers", n_workers, backend="numpy", drain_seconds=180
        ) as process,
        raw_request(process.url, "POST", "/v1/corpora", len(body)) as upload,
    ):
        upload.send(body[:5])
        wait_until(lambda: scrape(process.client)("slda_http_open_requests", lane="upload"))
        wait_for_a_niced_job(process)

        children = process.children()
        for target in [process, *(children if stop == signal.SIGINT else [])]:  # as Ctrl-C does
            os.kill(target.pid, stop)
        wait_until(lambda: refuses_connections(process.url))
        wait_until(lambda: training.job.status == "queued")
        upload.send(body[5:])
        assert ok(upload.reply(), 201)["n_documents"] == 1

        assert process.wait(120) == 0
        wait_until(lambda: all(map(is_gone, children)))
    assert training.job.hand_backs == 1
    assert "error" not in [event["level"] for event in events(process)]


def test_a_request_that_never_ends_does_not_hold_up_a_stop(tmp_path):
    with (
        fresh_server(tmp_path, "--no-worker", backend="numpy", drain_seconds=1) as process,
        raw_request(process.url, "POST", "/v1/corpora", 100),
    ):
        wait_until(lambda: scrape(process.client)("slda_http_open_requests", lane="upload"))
        process.terminate()
        assert process.wait(50) == 0
    [serving] = [event for event in events(process) if event["event"] == "serving"]
    assert serving["pages"] == f"{process.url}/"
    assert serving["database"] == str(tmp_path / "slda-data" / "slda.db")


def api_processes(process):
    return [
        child
        for child in process.children()
        if not is_gone(child) and "--multiprocessing-fork" in child.cmdline()
    ]


@pytest.mark.slow
def test_several_workers_share_their_metrics_and_die_with_their_parent(tmp_path, api, monkeypatch):
    for name in ("app.py", "random.py"):
        (tmp_path / name).write_text("raise SystemExit('the working directory is on the path')")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    with fresh_server(tmp_path, "--workers", 2, backend="numpy") as process:
        first, second = api_processes(process)
        for resting in (first, second):  # so that each answers some
            resting.suspend()
            for _ in range(5):
                ok(httpx.get(f"{process.url}/v1/jobs", trust_env=False, timeout=120))
            resting.resume()
        process.client.headers["Connection"] = "close"

        def n_counted():
            return scrape(process.client)("slda_http_requests_total", route="/v1/jobs")

        wait_until(lambda: n_counted() == 10, 30)
        first.kill()
        wait_until(lambda: len({*api_processes(process)} - {first}) == 2)
        assert httpx.get(f"{process.url}/healthz", trust_env=False, timeout=120).is_success
        assert n_counted() == 10

        Training(api, DOCUMENTS, ENDLESS)
        wait_for_a_niced_job(process)
        children = process.children()
        process.kill()
        wait_until(lambda: all(map(is_gone, children)))
    assert refuses_connections(process.url)
    assert not list(tmp_path.glob("tmp/slda-metrics-*"))
