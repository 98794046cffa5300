"""Real workers and their children, killed, frozen and stopped in the middle of a training."""

import signal

import pytest
from sqlalchemy import select

from app.core.storage.blobs import BlobChunk
from app.jobs.tables import Job
from tests.support.api import ok
from tests.support.jobs import (
    ENDLESS_TRAINING,
    LONG_TRAINING,
    QUICK_TAKEOVER,
    Training,
    is_gone,
    job_process,
)
from tests.support.processes import SLDA, wait_until
from tests.support.tickets import TICKETS


def test_after_a_killed_child_and_a_killed_worker_another_reaches_the_same_model(
    start_api, start_worker, articles, undisturbed_model
):
    training = Training(start_api(), articles, LONG_TRAINING)
    worker = start_worker(**QUICK_TAKEOVER)
    training.wait_for_checkpoint()
    job_process(worker).kill()
    wait_until(lambda: training.job.attempt == 2)

    child = job_process(worker)
    worker.kill()
    wait_until(lambda: is_gone(child))
    assert training.job.status == "running"
    assert training.api.get(f"{training.path}/topics").status_code == 409

    start_worker()
    assert training.file() == undisturbed_model
    assert training.job.attempt == 3


def test_a_frozen_worker_that_wakes_up_changes_nothing(
    start_api, start_worker, articles, undisturbed_model
):
    training = Training(start_api(), articles, LONG_TRAINING)
    db = training.api.context.db
    frozen = start_worker(**QUICK_TAKEOVER)
    training.wait_for_checkpoint()
    child = job_process(frozen)
    with db.write() as session:  # so that neither is frozen with SQLite's one lock in hand
        session.get(Job, training.job_id, with_for_update=True)
        frozen.send_signal(signal.SIGSTOP)
        child.suspend()

    successor = start_worker()
    assert training.file() == undisturbed_model
    successor.terminate()
    successor.wait(60)
    before = training.ended()

    child.resume()  # alone at first, so that its own worker cannot stop it
    wait_until(lambda: is_gone(child))
    frozen.send_signal(signal.SIGCONT)
    wait_until(lambda: "job ended" in frozen.log.read_text())
    assert training.ended() == before
    assert training.file() == undisturbed_model

    def blobs():
        with db.read() as session:
            return set(session.scalars(select(BlobChunk.name)))

    wait_until(lambda: blobs() == {"model", "assignments"})


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_cancel_ends_the_child_and_frees_the_worker(start_api, start_worker, articles):
    api = start_api()
    endless = Training(api, articles, ENDLESS_TRAINING)
    waiting = Training(api, TICKETS, {"n_topics": 3})
    child = job_process(start_worker())
    wait_until(lambda: endless.job.stage == "training")
    assert ok(api.post(f"/v1/jobs/{endless.job_id}/cancel"))["status"] == "canceled"
    assert waiting.ended()["status"] == "succeeded"
    assert is_gone(child)
    assert endless.ended()["status"] == "canceled"


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_clean_stop_costs_no_attempt_but_kills_and_hangs_do(start_api, start_worker, articles):
    training = Training(start_api(), articles, ENDLESS_TRAINING)
    worker = start_worker(job_max_attempts=2)
    child = job_process(worker)
    worker.terminate()
    assert worker.wait(60) == 0
    assert is_gone(child)
    assert training.job.status == "queued"

    worker = start_worker(job_max_attempts=2, job_stall_seconds=3)
    job_process(worker).kill()
    wait_until(lambda: training.job.attempt == 3)
    child = job_process(worker)
    child.suspend()
    error = training.ended()["error"]
    assert error["code"] == "attempts_exhausted"
    assert "stopped answering" in error["detail"]
    assert is_gone(child)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_job_that_runs_out_of_memory_says_so(start_api, start_worker, articles):
    training = Training(start_api(), articles, ENDLESS_TRAINING)
    start_worker(job_memory_bytes=50 * 2**20)
    job = training.ended()
    assert (job["status"], job["error"]["code"], job["attempt"]) == ("failed", "out_of_memory", 1)
    assert "SLDA_JOB_MEMORY_BYTES" in job["error"]["detail"]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_childs_problem_reaches_the_job(start_api, start_worker):
    training = Training(start_api(), ["the", "and"], {"n_topics": 2})
    start_worker(program=SLDA)
    job = training.ended()
    assert (job["error"]["code"], job["attempt"]) == ("unusable_corpus", 1)
