"""Memory stays flat with a large cell beside the text or with many columns, and no file stays."""

import os
import signal
import tempfile
import tracemalloc

import pytest

from app.corpora import rows
from app.exports.scratch import sweep_scratch
from app.exports.workbook import build_workbook
from tests.support.forks import FORKS
from tests.support.tickets import TICKETS

N_LARGE = 150
LARGE = {"cell": {"c0": "x" * 50_000}, "columns": {f"c{n}": "x" * 20 for n in range(1_990)}}


def peak(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", LARGE)
def test_no_batch_is_large_though_the_first_rows_are_small(api, kind):
    """Training, tagging and exports all read these batches."""
    texts = [row["text"] for row in TICKETS]
    large = [{"text": texts[0], "metadata": LARGE[kind]}] * (N_LARGE if kind == "cell" else 40)
    corpus_id = api.upload([*texts * 12, *large])
    batches = list(rows.read_batches(api.context.db, corpus_id, 1))
    assert sum(map(len, batches)) == 12 * len(texts) + len(large)
    assert max(sum(bool(row.metadata) for row in batch.values()) for batch in batches) <= 21


@pytest.mark.slow
def test_large_cells_are_never_held_all_at_once(sqlite_api, monkeypatch):
    api, texts = sqlite_api, [row["text"] for row in TICKETS]
    monkeypatch.setattr(rows, "_BATCH_BYTES", 200_000)
    large = [{"text": texts[0], "metadata": LARGE["cell"]}] * N_LARGE
    model = api.train(api.upload([*texts * 3, *large]), 2)
    half = N_LARGE * 50_000  # a row has the cell twice

    def drain(route):
        with api.stream("GET", f"/v1/models/{model}/{route}") as reply:
            assert sum(map(len, reply.raise_for_status().iter_raw()))

    for route in ("assignments", "assignments?q=refund", "trends?column=c0"):
        assert peak(lambda route=route: drain(route)) < half, route


def export_until_killed(folder):
    def lines():
        yield from [["a private text"]] * 1_000
        sweep_scratch()  # which must leave a running export alone
        os.kill(os.getpid(), signal.SIGKILL)

    tempfile.tempdir = folder
    build_workbook(["text"], lines())


def test_the_files_of_a_killed_export_are_swept(tmp_path, monkeypatch):
    process = FORKS.Process(target=export_until_killed, args=(str(tmp_path),))
    process.start()
    process.join()
    assert any(b"private" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    sweep_scratch()
    assert list(tmp_path.iterdir()) == []
