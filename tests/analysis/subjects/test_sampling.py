"""More new texts than are searched."""

import pytest

from app.analysis.subjects import search, service
from tests.support.api import ok
from tests.support.exploring import append
from tests.support.months import CRASHES, about, tickets


def test_a_subjects_share_is_of_the_rows_that_were_searched(sqlite_api, monkeypatch):
    api, new = sqlite_api, tickets(10, 11, 12)
    most = len({row["text"] for row in new}) // 2
    monkeypatch.setattr(service, "MAX_TEXTS", most)
    monkeypatch.setattr(search.distinct, "__defaults__", (None, most))
    model_id = api.train(corpus := api.upload(tickets(7, 8, 9)), 8, effort=0.05)
    append(api, corpus, new)
    path = f"/v1/models/{model_id}/new-subjects?from=2025-10"
    ok(api.get(path), 202)
    api.run_jobs()
    reply, crashes = ok(api.get(path), 200), about(CRASHES, new)
    found = [item for item in reply["items"] if crashes.intersection(item["document_ids"])]
    assert sum(item["n_documents"] for item in found) < 0.7 * len(crashes)
    share = sum(item["document_share"] for item in found)
    assert share == pytest.approx(len(crashes) / len(new), rel=0.25)
    assert any("A sample of" in warning for warning in reply["warnings"])
