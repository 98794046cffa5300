"""Training on real Dask processes, on loopback."""

import shutil
import socket
import time
from pathlib import Path

import numpy as np
import pytest
from distributed import Client
from scipy.sparse import csr_array

import slda_engine
from benchmarks.local_cluster import local_cluster
from slda_engine import SparseLDA, TrainingCanceled
from slda_engine.bags import Bags
from slda_engine.lda.cluster import Packed
from slda_engine.lda.collapsed.entries import block_edges
from tests.support.checkpoints import MemoryCheckpoints
from tests.support.planted import plant

COUNTS = plant(900, n_topics=5, n_words=300, length=30).counts


def train(counts=COUNTS, **options):
    return SparseLDA(5, effort=0.1, n_threads=1).fit(counts, **options)


def assert_same_model(ours, theirs):
    assert (ours.beta_ != theirs.beta_).nnz == 0
    np.testing.assert_array_equal(ours.background_, theirs.background_)
    np.testing.assert_array_equal(ours.alpha_, theirs.alpha_)
    assert ours.history_ == theirs.history_


class At:
    """A callback that acts once, when training has come so far."""

    def __init__(self, fraction, action):
        self.fraction, self.action, self.acted = fraction, action, False

    def __call__(self, progress):
        if progress.fraction >= self.fraction and not self.acted:
            self.acted = True
            self.action()


def kill(process):
    process.kill()
    process.wait()


@pytest.fixture(scope="module")
def local_model():
    return train()


@pytest.fixture(scope="module")
def shared_cluster():
    with local_cluster() as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    shared_cluster.ensure_workers(2)
    return shared_cluster


def test_a_cluster_gives_the_local_model(cluster, local_model):
    assert len(block_edges(Bags.from_matrix(COUNTS))) > 3, "both workers must get documents"
    assert_same_model(train(dask_scheduler=cluster.address), local_model)


@pytest.mark.slow
def test_seed_words_on_a_corpus_too_small_to_share(cluster):
    options = {"counts": COUNTS[:40], "seed_words": [[50, 51], [200]]}
    assert_same_model(train(dask_scheduler=cluster.address, **options), train(**options))


@pytest.mark.slow
def test_a_local_checkpoint_resumes_on_the_cluster(cluster, local_model):
    checkpoints = MemoryCheckpoints()
    with pytest.raises(TrainingCanceled):
        train(checkpoints=checkpoints, callback=lambda progress: progress.fraction < 0.5)
    assert_same_model(train(checkpoints=checkpoints, dask_scheduler=cluster.address), local_model)


def test_cancelling_frees_the_workers(cluster):
    with pytest.raises(TrainingCanceled):
        train(dask_scheduler=cluster.address, callback=lambda progress: progress.fraction < 0.1)
    with Client(cluster.address, set_as_default=False) as client:
        deadline = time.monotonic() + 30
        while any(client.has_what().values()):
            assert time.monotonic() < deadline
            time.sleep(0.05)


@pytest.mark.slow
def test_a_killed_worker_costs_only_time(cluster, local_model, caplog, monkeypatch):
    monkeypatch.setattr("slda_engine.lda.cluster.MAX_REPLAY", 6)
    fault = At(0.7, lambda: kill(cluster.workers[0]))
    assert_same_model(train(dask_scheduler=cluster.address, callback=fault), local_model)
    assert "worker was lost" in caplog.text


@pytest.mark.slow
def test_training_waits_when_every_worker_is_replaced(cluster, local_model, caplog):
    def replace_workers():
        for worker in cluster.workers:
            worker.kill()
        cluster.launch_worker()

    model = train(dask_scheduler=cluster.address, callback=At(0.15, replace_workers))
    assert_same_model(model, local_model)
    assert "worker was lost" in caplog.text


@pytest.mark.slow
def test_a_scheduler_without_workers_and_then_without_itself(monkeypatch):
    monkeypatch.setattr("slda_engine.connection.WORKER_SECONDS", 0.2)
    monkeypatch.setattr("slda_engine.connection.CONNECT_SECONDS", 3)
    with local_cluster() as cluster:
        with pytest.raises(ConnectionError, match="has had no workers"):
            train(dask_scheduler=cluster.address)
        cluster.ensure_workers(1)
        with pytest.raises(ConnectionError, match=f"{cluster.address} was lost"):
            train(dask_scheduler=cluster.address, callback=At(0.1, lambda: kill(cluster.scheduler)))


@pytest.mark.slow
@pytest.mark.parametrize("change", ["a changed kernel", "a release with no version"])
def test_a_worker_of_another_version_is_refused(shared_cluster, tmp_path, monkeypatch, change):
    engine = shutil.copytree(Path(slda_engine.__file__).parent, tmp_path / "slda_engine")
    if change == "a changed kernel":
        with (engine / "lda" / "collapsed" / "kernels.py").open("a") as source:
            source.write("CHANGED = True\n")
    else:
        (engine / "connection.py").unlink()
    shared_cluster.ensure_workers(1)
    monkeypatch.chdir(tmp_path)  # where the next worker looks first
    shared_cluster.ensure_workers(n_workers := len(shared_cluster.workers) + 1)
    try:
        with pytest.raises(ConnectionError, match="runs another version of slda"):
            train(dask_scheduler=shared_cluster.address)
    finally:
        kill(shared_cluster.workers[n_workers - 1])


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr("slda_engine.connection.CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=f"Cannot reach the Dask scheduler at {address}"):
            train(dask_scheduler=address)


@pytest.mark.slow
@pytest.mark.parametrize("largest", [0, 255, 256, 2**31 - 1])
def test_counts_survive_packing(largest):
    counts = csr_array(np.array([[0, largest, 0], [0, 0, 0], [largest // 2, 0, 0]], np.int32))
    np.testing.assert_array_equal(Packed.of(counts).matrix().toarray(), counts.toarray())
