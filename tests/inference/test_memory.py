"""A large reply takes memory in proportion to its bytes."""

import pytest

from tests.support.memory import size_of_reply, traced
from tests.support.models import infer, labels
from tests.support.tickets import TICKETS

TEXTS = [ticket["text"] for ticket in TICKETS]
LONG_TEXT = " ".join(TEXTS) * 60


@pytest.fixture(scope="module")
def model(sqlite_api):
    model_id = sqlite_api.train(sqlite_api.upload(TICKETS), 200, effort=0.05)
    labels(sqlite_api, model_id, *TEXTS)
    return model_id


def peak_over_reply(api, path, **body):
    size, peak = traced(lambda: size_of_reply(api, "POST", path, json=body))
    return peak / size


def test_every_topic_of_many_documents(sqlite_api, model):
    path = f"/v1/models/{model}/infer"
    assert peak_over_reply(sqlite_api, path, documents=TEXTS * 25, top_n=0) < 3.5


def test_the_labels_of_a_long_text(sqlite_api, model):
    assert peak_over_reply(sqlite_api, f"/v1/models/{model}/labels", documents=[LONG_TEXT]) < 3.5


def test_the_preview_of_a_long_text(sqlite_api):
    sqlite_api.post("/v1/preview", json={"documents": TEXTS})
    # The reply has about 4 bytes for each written word, and an object for each would have 200.
    assert peak_over_reply(sqlite_api, "/v1/preview", documents=[LONG_TEXT]) < 35


def test_a_reply_that_is_written_in_steps_has_every_document_in_order(sqlite_api, model):
    for ask in (infer, labels):
        assert ask(sqlite_api, model, *TEXTS * 6) == ask(sqlite_api, model, *TEXTS) * 6
    [once], [often] = (
        labels(sqlite_api, model, text * n) for text, n in [("fee. ", 1), ("fee. ", 4001)]
    )
    assert [token["start"] for token in often["tokens"]] == list(range(0, 5 * 4001, 5))
    assert often["slab_words"] + often["spike_words"] == once["slab_words"] + once["spike_words"]
