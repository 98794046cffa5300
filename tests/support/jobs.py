"""Trainings that last long enough to be disturbed."""

import zipfile
from io import BytesIO

import psutil

from app.jobs.tables import Job
from tests.support.api import ok
from tests.support.processes import finished, wait_until

LONG_TRAINING = {"n_topics": 20, "effort": 3}
ENDLESS_TRAINING = {"n_topics": 500, "effort": 100}
QUICK_TAKEOVER = {"job_lease_seconds": 2, "checkpoint_seconds": 0.05}


class Training:
    def __init__(self, api, documents, options):
        self.api = api
        body = {"corpus_id": api.upload(documents), **options}
        model = ok(api.post("/v1/models", json=body), 202)
        self.path, self.job_id = f"/v1/models/{model['id']}", model["job_id"]

    @property
    def job(self):
        with self.api.context.db.read() as session:
            return session.get(Job, self.job_id)

    def wait_for_checkpoint(self):
        wait_until(lambda: self.job.checkpoint or self.job.finished_at, pause=0.03)
        assert self.job.status == "running", self.job.error

    def ended(self):
        return finished(self.api, f"/v1/jobs/{self.job_id}")

    def file(self):
        job = self.ended()
        assert job["status"] == "succeeded", job["error"]
        return exported(self.api, self.path)


def exported(client, path):
    """The members of a model's file, without its corpus's id, which differs for each upload."""
    with zipfile.ZipFile(BytesIO(client.get(f"{path}/export").content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    corpus_id = ok(client.get(path))["corpus_id"]
    return members | {"labels.json": members["labels.json"].replace(corpus_id.encode(), b"")}


def job_process(parent):
    """The child of `parent` that runs a job, once there is one."""

    def find():
        for child in parent.children():
            if not is_gone(child) and "app.server.worker.child" in child.cmdline():
                return child
        return None

    return wait_until(find, pause=0.01)


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
