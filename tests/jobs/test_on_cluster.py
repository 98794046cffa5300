"""Encoding and tagging on real Dask processes, on loopback."""

import socket
from itertools import count

import pytest

from app.encoders.encoder import Encoder
from app.jobs.cluster import Cluster
from app.models.analyzer import Analyzer
from benchmarks.local_cluster import local_cluster
from tests.support.api import ok, serve
from tests.support.jobs import exported
from tests.training.test_passages import reviews

pytestmark = pytest.mark.slow

ROWS = [
    {"id": str(n), "text": text, "metadata": {"guest": "Ada"}}
    for n, text in enumerate(reviews(330, 3))
]
OLD, NEW = ROWS[:120], ROWS[120:]
TRAINING = {"embedding": "tiny", "tags_per_row": "several", "effort": 0.1}


@pytest.fixture(scope="module")
def api(tmp_path_factory, tiny_encoder):
    url = f"sqlite:///{tmp_path_factory.mktemp('api') / 'slda.db'}"
    with serve(url, embeddings=[str(tiny_encoder)]) as api, pytest.MonkeyPatch.context() as patch:
        patch.setattr("app.corpora.rows._BATCH_BYTES", 8000)  # so that there are several batches
        yield api


def rows_of(api, path):
    return api.get(f"{path}/assignments", params={"format": "jsonl"}).raise_for_status().text


def batch(api, model):
    made = ok(api.post(f"/v1/models/{model}/batches", json={"corpus_id": api.upload(NEW)}), 202)
    api.run_jobs()
    assert ok(api.get(f"/v1/jobs/{made['job_id']}"))["status"] == "succeeded"
    return f"/v1/batches/{made['id']}"


@pytest.fixture(scope="module")
def alone(api):
    """A model and its batch, from one machine."""
    model = api.train(api.upload(OLD), 5, **TRAINING)
    return model, batch(api, model)


def use(api, scheduler, monkeypatch):
    monkeypatch.setitem(vars(api.context.settings), "dask_scheduler", scheduler)


def spy(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda self, *a: calls.append(a) or real(self, *a))
    return calls


def test_workers_give_the_same_tags_though_one_dies(api, alone, monkeypatch):
    model, expected = alone
    analyzed, encoded = spy(monkeypatch, Analyzer, "analyze"), spy(monkeypatch, Encoder, "encode")
    with local_cluster() as cluster:
        cluster.ensure_workers(2)
        use(api, cluster.address, monkeypatch)
        spread = api.train(api.upload(OLD), 5, **TRAINING)
        numbers, submit = count(), Cluster.submit

        def kill_at_the_fifth(self, make_tool, function):
            assert "Ada" not in repr(function), "only the text may leave"
            if next(numbers) == 4:
                cluster.workers[0].kill()
            return submit(self, make_tool, function)

        monkeypatch.setattr(Cluster, "submit", kill_at_the_fifth)
        found = batch(api, spread)
        assert cluster.workers[0].poll() is not None

    assert not analyzed
    assert not any(" had " in text for texts, *_ in encoded for text in texts)
    paths = [f"/v1/models/{each}" for each in (spread, model)]
    assert exported(api, paths[0]) == exported(api, paths[1])
    assert rows_of(api, paths[0]) == rows_of(api, paths[1])
    assert rows_of(api, found) == rows_of(api, expected)


def test_without_its_scheduler_a_training_fails_but_new_rows_are_tagged(api, alone, monkeypatch):
    monkeypatch.setattr("slda_engine.connection.CONNECT_SECONDS", 0.1)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # ours, and not listening
        use(api, f"tcp://127.0.0.1:{reserved.getsockname()[1]}", monkeypatch)
        body = {"corpus_id": api.upload(OLD), "n_topics": 5, **TRAINING}
        failing = ok(api.post("/v1/models", json=body), 202)
        found = batch(api, alone[0])
    assert rows_of(api, found) == rows_of(api, alone[1])
    assert ok(api.get(f"/v1/models/{failing['id']}"))["error"]["code"] == "cluster_unavailable"
