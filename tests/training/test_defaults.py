"""A request with nothing but a corpus gets the best model, in the API and the client alike."""

import pytest

from slda_client import Client
from tests.support.api import ok, serve
from tests.support.models import topics
from tests.support.tickets import TICKETS


@pytest.fixture(scope="module")
def api(tiny_encoder, tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('defaults')}/slda.db"
    with serve(url, embeddings=[str(tiny_encoder)]) as api:
        yield api


def test_the_encoder_and_the_number_of_topics_are_chosen(api):
    queued = ok(api.post("/v1/models", json={"corpus_id": api.upload(TICKETS)}), 202)
    assert (queued["n_topics"], queued["embedding"]) == (None, "auto")
    api.run_jobs()
    model = ok(api.get(f"/v1/models/{queued['id']}"))
    assert model["embedding"] == "tiny"
    assert 2 <= model["n_topics"] == len(topics(api, model["id"])) <= 8


def test_seeds_or_a_single_label_leave_a_topic_for_the_other_rows(api):
    rows = [t | {"metadata": {"code": "Billing" * (n < 5)}} for n, t in enumerate(TICKETS)]
    words = ["password", "parcel", "courier", "login", "refund", "card", "driver", "account"]
    seeds = [{"name": word, "words": [word]} for word in words]
    corpus = api.upload(rows)
    assert len(topics(api, api.train(corpus, None, seed_words=seeds))) == len(words) + 1
    first, *others = topics(api, api.train(corpus, None, label_column="code"))
    assert first["name"] == "Billing"
    assert sum(topic["n_documents"] for topic in others) >= 30


def test_the_client_can_still_ask_for_words_only(api):
    corpus = api.upload(TICKETS)
    with Client(api.url) as client:
        for create in (client.models.create, client.searches.create):
            for options, asked in [({}, "auto"), ({"embedding": None}, None)]:
                made = create(corpus, **options)
                client.jobs.cancel(made.job_id)
                assert made.embedding == asked
