"""A service whose data folder is a small file system of its own."""

import os
import random
import subprocess
from contextlib import suppress

import httpx
import pytest

from tests.erasure.support import erase
from tests.support.api import LocalClient, ok, problem
from tests.support.processes import SLDA, Process, free_port, wait_until
from tests.support.tickets import TICKETS

ON_A_SMALL_DISK = 'mount -t tmpfs -o size=40m none "$SLDA_DATA_DIR" && exec "$@"'


@pytest.fixture
def service(tmp_path):
    if subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("processes cannot have mounts of their own here")
    (data := tmp_path / "data").mkdir()
    port = free_port()
    command = [
        "-rm",
        "sh",
        "-c",
        ON_A_SMALL_DISK,
        "sh",
        SLDA,
        "serve",
        "--no-worker",
        "--port",
        port,
    ]
    with (
        Process(tmp_path, *command, program="unshare", data_dir=data) as process,
        LocalClient(f"http://127.0.0.1:{port}") as client,
    ):

        def answers():
            assert process.poll() is None
            with suppress(httpx.TransportError):
                return client.get("/healthz")

        wait_until(answers)
        yield client, f"/proc/{process.pid}/root{data}"


def fill_up(folder):
    with suppress(OSError), open(f"{folder}/other", "ab", buffering=0) as file:  # noqa: PTH123
        for _ in range(11_000):
            file.write(bytes(4096))
    assert os.statvfs(folder).f_bavail == 0


@pytest.mark.slow
def test_erasing_and_deleting_work_on_a_full_disk_and_make_room(service):
    client, folder = service
    draw = random.Random(0)
    rows = {"documents": [draw.randbytes(1500).hex(" ", 3) for _ in range(600)]}

    def upload():
        return client.post("/v1/corpora", json=rows)

    first, second = ok(upload())["id"], ok(upload())["id"]
    ok(erase(client, first, "doc-1"))  # which leaves no room in the log either
    fill_up(folder)
    problem(upload(), 503, "storage_full")
    assert ok(erase(client, first, "doc-2"))["n_erased"] == 1
    fill_up(folder)
    problem(upload(), 503, "storage_full")
    for corpus_id in (first, second):
        assert client.delete(f"/v1/corpora/{corpus_id}").status_code == 204
    ok(client.post("/v1/corpora", json={"documents": rows["documents"][:200]}))


@pytest.mark.slow
def test_a_model_and_all_that_holds_it_can_be_deleted_on_a_full_disk(service, sqlite_api):
    client, folder = service
    trained = sqlite_api.train(sqlite_api.upload(TICKETS), 3)
    file = sqlite_api.get(f"/v1/models/{trained}/export").content
    model = ok(client.post("/v1/models/import", files={"file": file}))["id"]
    rows = {"documents": TICKETS}
    corpus = {"corpus_id": ok(client.post("/v1/corpora", json=rows))["id"]}
    ok(client.put("/v1/aliases/live", json={"model_id": model}))
    batch = ok(client.post(f"/v1/models/{model}/batches", json=corpus))["id"]
    search = ok(client.post("/v1/searches", json=corpus | {"n_topics": [2, 3]}))["id"]
    ok(erase(client, corpus["corpus_id"], "login-1"))  # which leaves no room in the log either
    for path in ("aliases/live", f"batches/{batch}", f"searches/{search}", f"models/{model}"):
        fill_up(folder)
        problem(client.post("/v1/corpora", json=rows), 503, "storage_full")
        assert client.delete(f"/v1/{path}").status_code == 204, path
