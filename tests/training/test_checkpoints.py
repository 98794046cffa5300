import numpy as np

from app.training.fitting import JobCheckpoints
from tests.support.models import topics
from tests.support.tickets import TICKETS


def test_a_checkpoint_from_before_an_upgrade_costs_only_a_fresh_start(sqlite_api, monkeypatch):
    corpus = sqlite_api.upload(TICKETS)
    expected = topics(sqlite_api, sqlite_api.train(corpus, 3))
    start = JobCheckpoints.__init__

    def start_with_a_stranger(self, *arguments):
        start(self, *arguments)
        self.save({"fingerprint": np.array([1, 2, 3])})

    monkeypatch.setattr(JobCheckpoints, "__init__", start_with_a_stranger)
    assert topics(sqlite_api, sqlite_api.train(corpus, 3)) == expected
