"""The client splits what it is given into requests that the service takes."""

import pytest

from slda_client import ApiError, Client
from tests.support.api import ok, serve
from tests.support.databases import empty_database
from tests.support.tickets import TICKETS

TEXTS = [ticket["text"] for ticket in TICKETS]
DOCUMENTS = [{"id": str(n), "text": text * (1 + n % 3)} for n, text in enumerate([*TEXTS, "", ""])]
LOWER_LIMITS = [
    {"max_batch_documents": 7},
    {"max_batch_probabilities": 20},
    {"max_request_bytes": 1500},
    {"max_json_values": 25},
    {"max_document_chars": 400},
]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with empty_database("sqlite", tmp_path_factory.mktemp("api")) as url:
        yield url


@pytest.fixture(scope="module")
def api(url):
    with serve(url) as api:
        yield api


@pytest.fixture(scope="module")
def model(api):
    return api.train(api.upload(TICKETS), 3)


@pytest.fixture
def client(api):
    with Client(api.url) as client:
        client.sizes = []
        hooks = client._transport.http.event_hooks
        hooks["request"] = [lambda request: client.sizes.append(len(request.content))]
        yield client


def test_more_documents_than_a_request_may_hold(client, model):
    reply = client.infer(model, ({"id": n, "text": "refund"} for n in range(10_500)), top_n=1)
    assert [result.id for result in reply.results] == list(map(str, range(10_500)))
    assert (reply.model_id, len(client.sizes)) == (model, 6)


def test_requests_are_split_by_their_bytes(client, model):
    assert len(client.infer(model, ["退" + " " * 10**6] * 9).results) == 9
    assert len(client.sizes) == 3


@pytest.mark.slow
@pytest.mark.parametrize("limit", LOWER_LIMITS, ids=lambda limit: next(iter(limit)))
def test_a_service_with_lower_limits_gives_the_same_answers(client, model, url, limit):
    with serve(url, **limit) as strict, Client(strict.url) as splitting:
        for ask in (Client.infer, Client.labels):
            assert ask(splitting, model, iter(DOCUMENTS)) == ask(client, model, DOCUMENTS)
        whole = client.evaluate(model, DOCUMENTS).model_dump()
        whole["perplexity"] = pytest.approx(whole["perplexity"])
        assert splitting.evaluate(model, DOCUMENTS).model_dump() == whole


def test_few_documents_take_one_request_as_ever(client, model):
    assert len(client.infer(model, "refund").results) == 1
    assert client.labels(model, []).results == []
    assert len(client.sizes) == 2
    with pytest.raises(ApiError, match="no model"):
        client.infer("nothing", [])


@pytest.mark.parametrize(
    ("bad", "status"),
    [(None, 422), (float("nan"), 422), ("a" * 5_000_001, 413)],
    ids=["None", "NaN", "long"],
)
def test_a_refusal_names_the_place_in_the_callers_list(client, model, bad, status):
    with pytest.raises(ApiError, match=r"documents\[2005\]") as raised:
        client.infer(model, ["fee"] * 2005 + [bad, "fee"])
    assert (raised.value.status, raised.value.problem.field) == (status, "documents[2005]")


def test_an_alias_that_moves_meanwhile_does_not_mix_models(api, client, model):
    other = api.train(api.upload(TICKETS), 2)

    def documents():
        ok(api.put("/v1/aliases/live", json={"model_id": model}))
        yield from ["refund"] * 2001
        ok(api.put("/v1/aliases/live", json={"model_id": other}))
        yield "refund"

    results = client.infer("live", documents()).results
    assert results == results[:1] * 2002
