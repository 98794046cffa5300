"""Runs an operation in a process that is killed with SIGKILL just before its Nth commit.

Only commits change what other processes see, so trying every N tries every point of a crash.
"""

import itertools
import os
import signal

from sqlalchemy import event

from tests.support.api import serve
from tests.support.forks import FORKS


def crashes(database_url, operation, *arguments):
    """Runs `operation(api, *arguments)` until it survives, and yields after each crash."""
    for commit in itertools.count(1):
        process = FORKS.Process(target=_run, args=(database_url, commit, operation, arguments))
        process.start()
        process.join()
        if process.exitcode == 0:
            return
        assert process.exitcode == -signal.SIGKILL
        yield commit


def _run(database_url, fatal_commit, operation, arguments):
    with serve(database_url, job_max_attempts=1000) as api:
        commits = itertools.count(1)

        @event.listens_for(api.context.db.writer, "commit")
        def crash(_):
            if next(commits) == fatal_commit:
                os.kill(os.getpid(), signal.SIGKILL)

        operation(api, *arguments)


def send(api, method, path, options):
    assert api.request(method, path, **options).is_success


def run_jobs(api):
    api.run_jobs()


def delete_newest(api, kind):
    newest = api.get(f"/v1/{kind}").json()["items"][0]
    send(api, "DELETE", f"/v1/{kind}/{newest['id']}", {})
