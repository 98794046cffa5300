import itertools
import sys
from types import SimpleNamespace

import pytest

from benchmarks.memory import watch_peaks
from benchmarks.server import listen
from benchmarks.traffic import post_for


@pytest.mark.slow
def test_traffic_counts_only_good_replies_and_the_server_is_stopped(folder, monkeypatch):
    ticking = SimpleNamespace(perf_counter=itertools.count().__next__)  # a second at each look
    monkeypatch.setattr("benchmarks.traffic.time", ticking)
    command = [sys.executable, "-m", "benchmarks.baseline_app", str(folder / "tickets.jsonl"), "3"]
    bodies = [{"documents": ["refund my invoice"]}, {"documents": None}]
    with listen(command, "/openapi.json", {}) as server, watch_peaks(server.process) as peaks:
        traffic = post_for(60, server.port, "/infer", bodies, n_clients=2)
    assert set(traffic.statuses) == {200, 422}
    assert round(traffic.per_second * traffic.seconds) == (len(traffic.latencies) + 1) // 2
    assert peaks[server.process.pid] > 20
    assert not server.process.is_running()
