"""A real worker, with its child processes."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from app.server.worker.loop import Worker
from tests.support.api import ok
from tests.support.jobs import ENDLESS_TRAINING, Training
from tests.support.processes import wait_until
from tests.support.tickets import TICKETS


@pytest.mark.slow
def test_appended_rows_are_tagged_unasked_while_a_training_runs(sqlite_api):
    api = sqlite_api
    api.train(corpus_id := api.upload(TICKETS), 3)
    training = Training(
        api, [f"{t['text']} {n}x" for n in range(10) for t in TICKETS], ENDLESS_TRAINING
    )
    worker = Worker(api.context)
    with ThreadPoolExecutor() as pool:
        pool.submit(worker.run)
        try:
            wait_until(lambda: training.job.status == "running")
            more = {"documents": ["The courier lost my second parcel"]}
            ok(api.post(f"/v1/corpora/{corpus_id}/documents", json=more))
            done = {"kind": "tagging", "status": "succeeded"}
            wait_until(lambda: ok(api.get("/v1/jobs", params=done))["items"])
            assert training.job.status == "running"
        finally:
            worker.stop()
    assert training.job.status == "queued"
