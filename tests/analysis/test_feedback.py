from dataclasses import replace

import numpy as np
import pytest

from app.models.tags import NEGATIVE, NEUTRAL
from tests.support.api import ok
from tests.support.tags import plant_tags

SUBJECTS = ["the harbour and its ferries", "the railway and its trains", "the airport's runways"]


@pytest.mark.parametrize(
    ("wording", "one_in", "basis"),
    [
        ("A storm has closed {} for the day, the council said in statement {}.", 3, "size"),
        ("I could not use {} for the day, and that was my trip number {}.", 3, "tone"),
        ("Awful staff at {} for the day, on trip number {}.", 1, "tone"),
    ],
)
def test_bad_news_is_no_complaint(sqlite_api, monkeypatch, wording, one_in, basis):
    def toned(table):
        tones = np.where(table.tags.rows % one_in, NEUTRAL, NEGATIVE).astype(np.uint8)
        return replace(table.tags, sentiments=tones)

    corpus = sqlite_api.upload([wording.format(SUBJECTS[n // 10], n) for n in range(30)])
    model = sqlite_api.train(corpus, 3, effort=0.05, preprocessing={"language": "en"})
    plant_tags(monkeypatch, toned)
    path = f"/v1/models/{model}/priorities"
    reply = ok(sqlite_api.get(path))
    assert (reply["basis"], bool(reply["complaints"])) == (basis, basis == "tone")
    assert [w["code"] for w in reply["warning_details"]] == ["not_feedback"] * (basis == "size")
    told = ok(sqlite_api.get(path, params={"feedback": basis == "size"}))
    assert bool(told["complaints"]) == (basis == "size")
