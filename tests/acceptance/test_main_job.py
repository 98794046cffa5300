"""Upload, train, infer and label, against real server processes."""

from contextlib import ExitStack

import pytest

from tests.support.api import ok
from tests.support.jobs import exported
from tests.support.models import infer, labels, top_topic, topics, words_of
from tests.support.processes import SLDA, finished, server, wait_until
from tests.support.tickets import TICKETS

STORY = (
    "📈 Stock prices fell sharply on Wall Street as investors sold shares, and the Dow Jones "
    "industrial average closed lower in heavy trading. One trader went fishing instead."
)


def train(client, corpus_id, n_topics, **fields):
    body = {"corpus_id": corpus_id, "n_topics": n_topics, **fields}
    model = finished(client, client.post("/v1/models", json=body).headers["location"])
    assert model["status"] == "succeeded", model["error"]
    return model["id"]


def upload_tickets(client):
    return ok(client.post("/v1/corpora", json={"documents": TICKETS}))["id"]


def test_newswire_from_upload_to_labels_and_through_a_restart(start_server, corpora_dir):
    first = start_server()
    client = first.client
    with (corpora_dir / "ap.jsonl.gz").open("rb") as file:
        corpus = ok(client.post("/v1/corpora", files={"file": file}), 201)
    assert corpus["n_documents"] == 2246
    model_id = train(client, corpus["id"], 50)

    metrics = ok(client.get(f"/v1/models/{model_id}/metrics"))
    assert metrics["sparsity"] >= 0.85
    assert metrics["coherence"] >= 0.17
    assert 100 < metrics["perplexity"] < 5000
    assert 0.05 <= metrics["observed_spike_share"] <= 0.4
    table = [" ".join(words_of(topic)).lower() for topic in topics(client, model_id)]
    for theme in (["bush", "dukakis"], ["soviet", "gorbachev"], ["court", "judge"]):
        assert any(all(word in words for word in theme) for words in table), theme

    markets = top_topic(client, model_id, STORY)
    assert "stock" in table[markets]
    [labelled] = labels(client, model_id, STORY, topic=markets)
    assert all(STORY[t["start"] : t["end"]] == t["text"] for t in labelled["tokens"])
    assert "investors" in labelled["slab_words"]
    assert "fishing" in labelled["spike_words"]

    invented = " ".join(f"zq{a}{b}x" for a in "bcdfghjklm" for b in "aeiou")
    story, nonsense = infer(client, model_id, STORY, f"{invented} court")
    assert (story["fit"]["low"], nonsense["fit"]["low"]) == (False, True)

    def answers(client):
        return infer(client, model_id, STORY, top_n=0), labels(client, model_id, STORY)

    before = answers(client)
    first.terminate()
    first.wait(60)
    assert answers(start_server().client) == before


def test_other_threads_and_hash_seeds_give_the_same_model(tmp_path, monkeypatch):
    files = []
    for n in (1, 2):
        monkeypatch.setenv("PYTHONHASHSEED", str(n))
        with server(
            tmp_path, data_dir=tmp_path / str(n), training_threads=n, program=SLDA
        ) as process:
            model_id = train(process.client, upload_tickets(process.client), 3)
            files.append(exported(process.client, f"/v1/models/{model_id}"))
    assert files[0] == files[1]


@pytest.fixture(scope="module")
def numpy_service(tmp_path_factory):
    """Its client, and the folder of the kernels that it has compiled."""
    folder = tmp_path_factory.mktemp("numpy")
    with ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("NUMBA_CACHE_DIR", str(folder / "kernels"))
            client = stack.enter_context(server(folder, backend="numpy", program=SLDA)).client
        # Or the first job would compile the same kernels again.
        wait_until(lambda: client.get("/readyz").is_success, pause=0.3)
        yield client, folder / "kernels"


@pytest.mark.parametrize("method", ["collapsed", "vb"])
def test_the_numpy_back_end_trains_and_serves(numpy_service, method):
    client, kernels = numpy_service
    model_id = train(client, upload_tickets(client), 3, method=method)
    login = topics(client, model_id)[top_topic(client, model_id, "password")]
    assert "login" in words_of(login)
    assert labels(client, model_id, "password")[0]["slab_words"] == ["password"]
    # The setting chooses the model's code. Text and the graph have kernels under either back end.
    compiled = {path.parent.name.rpartition("_")[0] for path in kernels.glob("**/*.nbi")}
    assert compiled == {"clean", "split", "count", "discover", "slda_engine"}
