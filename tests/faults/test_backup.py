"""The commands of docs/storage.md, run while the service is up."""

import subprocess

from tests.support.api import ok, serve
from tests.support.databases import empty_database
from tests.support.jobs import Training
from tests.support.models import infer
from tests.support.operating import slda
from tests.support.postgres import postgres_program
from tests.support.processes import SLDA
from tests.support.tickets import TICKETS


def backup(database_url, file, **options):
    return slda(file.parent, "backup", file, database_url=database_url, **options)


def test_a_restored_backup_gives_the_same_answers_and_goes_on(start_api, database_url, tmp_path):
    def answers(api):
        rows = api.get("/v1/models/live/assignments").text
        return infer(api, "live", "refund my parcel"), rows, ok(api.get("/v1/corpora"))

    api = start_api()
    ok(api.put("/v1/aliases/live", json={"model_id": api.train(api.upload(TICKETS), 3)}))
    queued = Training(api, TICKETS, {"n_topics": 2})
    (folder := tmp_path / "restored").mkdir()
    kind = "sqlite" if database_url.startswith("sqlite") else "postgres"
    with empty_database(kind, folder) as restored_url:
        if kind == "sqlite":
            assert backup(database_url, folder / "slda.db", program=SLDA).returncode == 0
            assert "exists" in backup(database_url, folder / "slda.db").stderr
        else:
            assert "pg_dump" in backup(database_url, folder / "slda.db").stderr
            dump = folder / "slda.dump"
            for name, *arguments in (
                ["pg_dump", "--format=custom", "--file", dump, database_url],
                ["pg_restore", "--no-owner", "--dbname", restored_url, dump],
            ):
                subprocess.run([postgres_program(name), *arguments], check=True)
        with serve(restored_url) as restored:
            assert answers(restored) == answers(api)
            restored.run_jobs()
            assert ok(restored.get(queued.path))["status"] == "succeeded"
