from pathlib import Path

from slda_client import Client
from tests.support.examples import run_examples


def test_the_clients_example_runs(sqlite_api, monkeypatch):
    wait = Client.wait

    def work_then_wait(client, resource):  # this service has no worker
        sqlite_api.run_jobs()
        return wait(client, resource)

    monkeypatch.setattr(Client, "wait", work_then_wait)
    monkeypatch.setenv("SLDA_URL", sqlite_api.url)
    monkeypatch.chdir(Path(__file__).parents[2])
    run_examples(Client, Client=Client)
