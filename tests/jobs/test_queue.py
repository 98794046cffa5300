from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from io import BytesIO

import numpy as np
import pytest
from sqlalchemy import select, update

from app.core.caller import Caller, current_caller
from app.core.storage.blobs import BlobChunk, write_blob
from app.jobs import queue
from app.jobs.queue import Attempt, LeaseLost
from app.jobs.tables import Job
from app.models.erasing.tracking import ErasureCheck
from app.server.worker.sweep import ORPHAN_SECONDS, sweep
from app.training.fitting import JobCheckpoints


def add_jobs(db, n=1, kind="train", key_id=None):
    token = current_caller.set(Caller(key_id))
    with db.write() as session:
        ids = [queue.enqueue(session, kind, f"model-{number}").id for number in range(n)]
    current_caller.reset(token)
    return ids


def take_all(context, running=()):
    """What one worker runs side by side."""
    running = list(running)
    while job := queue.claim(context.db, context.settings, running):
        running.append(job)
    return running


def claim(context):
    return queue.claim(context.db, context.settings)


def expire_leases(db):
    with db.write() as session:
        session.execute(update(Job).values(lease_expires=0))


def stored(db, job_id):
    with db.read() as session:
        return session.get(Job, job_id)


def blob_owners(db):
    with db.read() as session:
        return set(session.scalars(select(BlobChunk.owner_id)))


def test_jobs_are_taken_oldest_first(context):
    ids = add_jobs(context.db, 3)
    assert [claim(context).id for _ in ids] == ids
    assert claim(context) is None


@pytest.mark.slow
def test_a_long_queue_does_not_starve_another_workspace(context):
    add_jobs(context.db.within("busy"), 6)
    for workspace in ("a", "b"):
        add_jobs(context.db.within(workspace), 2)
    served = []
    while job := claim(context):
        attempt = Attempt(context, job)
        with attempt.succeed():
            served.append(attempt.context.workspace)
    assert served == ["busy", "a", "b"] * 2 + ["busy"] * 4


def test_a_free_worker_goes_to_the_workspace_that_has_fewest(context):
    add_jobs(context.db.within("slow"), 3)
    add_jobs(context.db.within("quick"), 3)
    assert claim(context).workspace == "slow"
    for _ in range(3):
        job = claim(context)
        with Attempt(context, job).succeed():
            assert job.workspace == "quick"


def test_the_keys_of_a_workspace_take_turns(context):
    add_jobs(context.db, 4, key_id="busy")
    add_jobs(context.db, 2, key_id="late")
    served = []
    while job := claim(context):
        with Attempt(context, job).succeed():
            served.append(job.key_id)
    assert served == ["busy", "late"] * 2 + ["busy"] * 2


def test_a_job_waits_only_for_its_own_queue(context):
    apart = ["train", "subjects", "edit", "upload", "batch", "tagging"]
    for kind in (*apart, "search", "erase"):
        add_jobs(context.db, 2, kind)
    assert sorted(job.kind for job in take_all(context)) == sorted(apart)


def test_short_jobs_do_not_cost_a_workspace_its_turn_to_train(context):
    for workspace, kind in (("a", "train"), ("b", "train"), ("a", "edit")):
        add_jobs(context.db.within(workspace), 1, kind)
        with Attempt(context, claim(context)).succeed():
            pass
    for workspace in "ba":
        add_jobs(context.db.within(workspace))
    assert claim(context).workspace == "a"


@pytest.mark.slow
def test_a_second_workspace_trains_beside_the_first_unless_a_worker_is_idle(context, monkeypatch):
    for workspace in "abc":
        add_jobs(context.db.within(workspace), 2)
    monkeypatch.setattr(queue, "LEFT_TO_IDLE_WORKERS", timedelta(hours=1))
    [first] = take_all(context)
    monkeypatch.setattr(queue, "LEFT_TO_IDLE_WORKERS", timedelta(0))
    assert [job.workspace for job in take_all(context, [first])] == ["a", "b"]


@pytest.mark.slow
def test_workers_that_race_never_share_a_job(context):
    ids = add_jobs(context.db, 40)

    def drain(_):
        return [job.id for job in iter(lambda: claim(context), None)]

    with ThreadPoolExecutor(6) as pool:
        taken = [job_id for some in pool.map(drain, range(6)) for job_id in some]
    assert sorted(taken) == ids


def test_an_attempt_that_was_taken_over_cannot_write(context):
    [job_id] = add_jobs(context.db)
    stalled = Attempt(context, claim(context))
    expire_leases(context.db)
    assert claim(context).attempt == 2
    with pytest.raises(LeaseLost):
        write_blob(stalled.write, "model-0", "model", BytesIO(b"stale"))
    with pytest.raises(LeaseLost), stalled.succeed():
        pass
    assert stored(context.db, job_id).status == "running"
    assert blob_owners(context.db) == set()


def test_a_canceled_attempt_cannot_succeed(context):
    [job_id] = add_jobs(context.db)
    attempt = Attempt(context, claim(context))
    with context.db.write() as session:
        queue.cancel(session, Job.id == job_id)
    with pytest.raises(LeaseLost), attempt.succeed():
        pass
    assert stored(context.db, job_id).status == "canceled"


def test_a_heartbeat_keeps_the_job_and_progress_never_falls(context):
    [job_id] = add_jobs(context.db)
    attempt = Attempt(context, claim(context))
    expire_leases(context.db)
    for progress in (0.5, 0.2):
        with context.db.write() as session:
            attempt.lease.update(session, **queue.heartbeat(context.settings, progress, "training"))
    assert claim(context) is None
    assert stored(context.db, job_id).progress == 0.5


@pytest.mark.slow
def test_attempts_are_capped(context):
    [job_id] = add_jobs(context.db)
    for _ in range(context.settings.job_max_attempts):
        assert claim(context).id == job_id
        expire_leases(context.db)
    assert claim(context) is None
    job = stored(context.db, job_id)
    assert (job.status, job.error["code"]) == ("failed", "attempts_exhausted")


@pytest.mark.slow
def test_the_next_attempt_loads_the_last_checkpoint(context):
    add_jobs(context.db)
    first = JobCheckpoints(Attempt(context, claim(context)), ErasureCheck(context.db, []))
    assert first.load() is None
    for sweep_number in range(3):
        first.save({"sweep": np.array(sweep_number)})
    expire_leases(context.db)
    second = JobCheckpoints(Attempt(context, claim(context)), ErasureCheck(context.db, []))
    with pytest.raises(LeaseLost):
        first.save({"sweep": np.array(99)})
    assert second.load()["sweep"] == 2


@pytest.mark.slow
def test_the_sweep_removes_only_what_is_dead(context):
    db = context.db
    running, canceled = add_jobs(db, 2)
    claim(context)
    for owner in (running, canceled, "model-1", "old orphan"):
        write_blob(db.write, owner, "blob", BytesIO(b"data"))
    with db.write() as session:
        queue.cancel(session, Job.id == canceled)
        earlier = BlobChunk.written_at - ORPHAN_SECONDS - 1
        session.execute(update(BlobChunk).values(written_at=earlier))
    write_blob(db.write, "import under way", "blob", BytesIO(b"data"))
    sweep(db)
    assert blob_owners(db) == {running, "import under way"}
