"""A real worker, with its child processes."""

import pytest

from tests.support.api import ok
from tests.support.jobs import ENDLESS_TRAINING, Training
from tests.support.processes import wait_until
from tests.support.tickets import TICKETS


@pytest.mark.slow
def test_new_rows_are_read_and_tagged_while_a_training_runs(start_api, start_worker):
    api = start_api()
    model_id = api.train(corpus_id := api.upload(TICKETS), 3)
    training = Training(
        api, [f"{t['text']} {n}x" for n in range(10) for t in TICKETS], ENDLESS_TRAINING
    )
    start_worker()
    wait_until(lambda: training.job.stage == "training")

    more = {"documents": ["The courier lost my second parcel"]}
    later = {"Prefer": "respond-async"}
    ok(api.post(f"/v1/corpora/{corpus_id}/documents", json=more, headers=later), 202)
    ok(api.post(f"/v1/models/{model_id}/batches", json={"corpus_id": api.upload(TICKETS)}), 202)

    def done():
        jobs = ok(api.get("/v1/jobs", params={"status": "succeeded"}))["items"]
        return {job["kind"] for job in jobs}

    wait_until(lambda: done() >= {"upload", "batch", "tagging"}, pause=0.2)
    assert training.job.status == "running"
